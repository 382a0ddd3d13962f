"""The rules in shim/runtime/host.h, in builds, captures, recoveries and histories."""

import shutil

import captures
import pytest
from harness import APPS, NULL_DRIVER
from test_interruptions import play

APP = APPS / "cut_short-null"
# The programs release nothing, and a jump loses memory by design.
pytestmark = pytest.mark.unsanitized


def rule(user, line):
    return user.write("a.rules", f"[a]\n{line}\n")


def test_a_builds_callback_is_no_cancellation_point(user):
    """The shim reads the headers again there."""
    user.write("a.h", "\n")
    play(user, "builds_while_cancelled", app=APP)


def test_supplying_a_library_is_no_cancellation_point(user):
    rules = rule(user, "supply-library = *")
    assert "in place of" in play(user, "opens_while_cancelled", app=APP, GPUSHIM_RULES=rules).stderr


def test_a_jump_from_an_adapted_builds_callback(user):
    rules = rule(user, "adapt-builds = yes")
    result = play(user, "jumps_from_a_builds_callback", app=APP, GPUSHIM_RULES=rules)
    assert "adapted a build" in result.stderr


@pytest.mark.parametrize("adapts, status", [(False, -43), (True, 0)])
def test_a_refused_build_on_a_small_stack(user, adapts, status):
    for number in range(31):
        user.write(f"{number}.h", f'#include "{number + 1}.h"\n')
    user.write("31.h", f"#define I(x) x\nconstant int deep = {'I(' * 60}1{')' * 60};\n")
    rules = {"GPUSHIM_RULES": rule(user, "adapt-builds = yes")} if adapts else {}
    assert play(user, "is_refused_on_a_small_stack", app=APP, **rules).stdout == f"{status}\n"


@pytest.mark.parametrize("scenario", ["jumps_out_of_captures", "forks_in_a_capture"])
def test_only_whole_captures_are_left(user, scenario):
    play(user, scenario, app=APP, GPUSHIM_CAPTURE="k,failures")
    (capture,) = captures.saved(user)
    assert (capture.outcome.status, len(capture.memory)) == (0, 1)
    (folder,) = user.folder.glob("*.captures")
    assert {path.name for path in folder.iterdir()} == {capture.path.name, "README.txt"}


def test_a_jump_out_of_the_wait_for_tinygrads_reader(user):
    python = shutil.copy(APP, user.folder / "python")
    user.env["LD_LIBRARY_PATH"] = str(NULL_DRIVER.parent)
    play(user, "jumps_out_of_a_recovery", app=python, CACHEDB=user.write("cache.db", ""))


def test_a_history_goes_on_after_jumps(user):
    play(user, "leaks_after_jumps", 500, app=APP)
    (leak,) = (leak for leak in user.report()["leaks"] if leak["references"] >= 20_000)
    (history,) = user.report()["histories"]
    assert history["spans"][-1]["high"] >= 20_000 and leak["growth"] == "growing"
