"""A launch that trips the simulated watchdog is split by rule, and the program cannot tell."""

import pytest
from curing import assert_cured, suggest
from drivers import Driver
from harness import APPS
from test_repair import repairs
from test_uneven import outcomes, strategies

LONG_LAUNCH = APPS / "long_launch"
SHARED_QUEUE = APPS / "shared_queue"


def split_rule(user, more=""):
    return user.write("split.rules", f"[shorter]\nkernel = *\nsplit = 8\n{more}")


def test_eight_parts_are_suggested_and_then_more(user):
    rules = assert_cured(user, LONG_LAUNCH, SIMBOARD="coral,watchdog=100", rounds=2)
    assert "even in 8 parts" in rules and "split = 64\n" in rules and "split = 8\n" not in rules
    assert user.witnessed("ran") == ["slow"] * 3 * 64
    assert repairs(user) == [("split", [16], 3)]
    report = user.report()
    assert (report["findings"], report["leaks"]) == ([], [])


def test_on_an_out_of_order_queue_with_timing(user):
    variables = {"SIMBOARD": "pocl,watchdog=512", "GPUSHIM_TIMING": "on"}
    assert "split = 8\n" in assert_cured(user, LONG_LAUNCH, "out-of-order", **variables)
    assert user.witnessed("ran") == ["slow"] * 3 * 8


def test_parts_are_not_suggested_beyond_single_groups(user):
    rules = user.write("most.rules", "[most]\nsplit = 256\n")
    user.run(LONG_LAUNCH, SIMBOARD="coral,watchdog=8", GPUSHIM_RULES=rules, status=3)
    suggested = suggest(user).read_text()
    assert "Give each group less work" in " ".join(suggested.replace("#", "").split())
    assert suggested.count("split =") == 1


def test_every_id_is_that_of_the_whole_launch(user):
    """Alone, on top of each other repair, and with sizes and offsets that change."""
    launches = ["ids:64:4", "ids:80:4:5", "ids:80:4:6", "ids:6x6x4:2x1x2:3x0x11", "ids:9x5:4x2",
                "mirror:6x10:2x2:1x2", "sum:160:16:7", "sum:14x7:8x4", "sum:4:4"]  # fmt: skip
    oclgrind = Driver("oclgrind", user)
    rules = split_rule(user, "max-work-group = 7\ncheck-before-launch = yes\n")
    results = outcomes(user, "-cl-std=CL2.0", launches, **oclgrind.variables, GPUSHIM_RULES=rules)
    assert results == ["right"] * len(launches)
    assert oclgrind.complaints() == ""
    assert {(it["kernel"], it["strategy"], it["problem"]) for it in user.report()["repairs"]} == {
        ("ids", "split", "a rule splits it into 8 parts"),
        ("ids", "virtualise", "the kernel allows 7, and a rule splits it into 8 parts"),
        ("mirror", "split", "a rule splits it into 8 parts"),
        ("sum", "fold", "the kernel allows 7, and a rule splits it into 8 parts"),
    }


@pytest.mark.other_drivers
def test_on_rusticl(user):
    launches = ["mirror:6x10:2x2:1x2", "sum:103:16:7"]
    variables = {**Driver("rusticl", user).variables, "GPUSHIM_RULES": split_rule(user)}
    assert outcomes(user, "", launches, **variables) == ["right"] * 2
    assert strategies(user) == {"mirror": "split", "sum": "fold"}


def test_a_split_launch_is_captured_and_verified(user):
    variables = {"SIMBOARD": "coral,watchdog=16", "GPUSHIM_RULES": split_rule(user)}
    assert outcomes(user, "", ["ids:80:4:5"], **variables, GPUSHIM_CAPTURE="repairs") == ["right"]
    verdict = user.shimreport("verify", **Driver("oclgrind", user).variables).stdout
    assert "Verified: each repair kept its result" in verdict


def test_a_launch_that_cannot_be_split_goes_whole_and_is_explained(user):
    script = """
from lab import *
k = kernel("__kernel void k(__global uint *o) { while (atomic_add(o, 0) == 7); }")
k.set_arg(0, out := words(64))
launch(k, [64], [4])
queue.finish()
"""
    user.python(script, SIMBOARD="coral,watchdog=8", GPUSHIM_RULES=split_rule(user), status=1)
    titles = [finding["title"] for finding in user.report()["findings"]]
    why = "it has a loop that may wait for other groups"
    assert f"k was not split as a rule asks, because {why}" in titles
    assert "# force = split\n" in suggest(user).read_text()


def test_another_threads_read_never_sees_half_a_launch(user):
    variables = {"SIMBOARD": "coral,watchdog=8", "GPUSHIM_RULES": split_rule(user)}
    assert user.run(SHARED_QUEUE, "reader", **variables).stdout == "16\n"


def test_a_read_that_waits_for_the_launching_thread_is_no_deadlock(user):
    result = user.run(SHARED_QUEUE, "blocked_reader", GPUSHIM_RULES=split_rule(user))
    assert result.stdout == "1\n"
    is_whole = user.witnessed("ran") == ["count"]
    assert is_whole == ("another call on its queue has not returned" in result.stderr)


def test_half_a_launch_cannot_be_repeated_or_read(user):
    variables = {"SIMBOARD": "coral,refused_launch=3", "GPUSHIM_RULES": split_rule(user)}
    result = user.run(SHARED_QUEUE, "retry", **variables)
    assert result.stdout.split() == ["-5", "-59", "-59"]
    assert "the driver took only some of its parts" in result.stderr
    assert user.witnessed("ran") == ["count"] * 2


def test_a_driver_whose_flush_waits_does_not_hang_on_a_user_event(user):
    variables = {**Driver("oclgrind", user).variables, "GPUSHIM_RULES": split_rule(user)}
    assert user.run(SHARED_QUEUE, "gated", **variables).stdout == "1\n"
    assert strategies(user) == {"count": "split"}
