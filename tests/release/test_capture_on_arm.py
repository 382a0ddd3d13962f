"""A capture from a 32-bit program under qemu-user, verified by the shimreport of this machine."""

from captures import saved, words
from replaying import OCLGRIND, verify
from test_hosts_on_arm import Board


def test_a_capture_from_armhf_verifies_here(user):
    board = Board(user, "armhf")
    board.build("captured")
    rewriting = user.write("rewrite.rules", "[rewrite]\nkernel = add\nforbid = resize\n")

    for strategy, rules in (("resize", ""), ("virtualise", rewriting)):
        board.run("captured", "adds", GPUSHIM_CAPTURE="repairs", GPUSHIM_RULES=rules)
        (entry,) = verify(user, "--strict", **OCLGRIND)["captures"]
        assert entry["strategy"] == strategy
        assert (entry["repair"]["verdict"], entry["board"]["verdict"]) == ("same", "same")
    for one in saved(user):
        assert one.origin.pointer_size == 4
        assert words(one.memory[0].after) == list(range(7, 1031))
