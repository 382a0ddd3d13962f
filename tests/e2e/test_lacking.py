"""Drivers that lack a function, a kind of queue or large groups: each cure equals a full driver."""

import signal
import subprocess
from pathlib import Path

import pytest
from curing import assert_cured, suggest
from drivers import VARIABLES
from harness import APPS, PYTHON, at, places, shim_lines
from test_old_drivers import NULL_ICD
from test_suggest import active

APP = APPS / "newer_calls"
OLD_BOARD = "coral,version=11"
OUT_OF_ORDER, PROFILING = 1, 2
NEW_QUEUE = "clCreateCommandQueueWithProperties"


def unrestricted(user, *arguments):
    return user.run(APP, *arguments, shim=False, SIMBOARD="pocl,unrestricted=1").stdout


def finding(user, kind):
    (found,) = (one for one in user.report()["findings"] if one["type"] == kind)
    return found


def use_library_without(user, *names):
    """As a vendor's library of an older version: the ICD Loader, with those symbols renamed."""
    path = subprocess.check_output(["cc", "-print-file-name=libOpenCL.so.1"], text=True).strip()
    library = Path(path).read_bytes()
    for name in names:
        library = library.replace(f"{name}\0".encode(), f"xx{name[2:]}\0".encode())
    return {"LD_LIBRARY_PATH": user.write("old/libOpenCL.so.1", library).parent}


@pytest.mark.parametrize("flags", [PROFILING, OUT_OF_ORDER])
def test_empty_slots_are_emulated_by_default(user, flags):
    user.run(APP, "everything", flags, SIMBOARD=OLD_BOARD, shim=False, status=-signal.SIGSEGV)
    expected = unrestricted(user, "everything", flags)
    assert user.run(APP, "everything", flags, SIMBOARD=OLD_BOARD).stdout == expected
    emulated = {one["text"] for one in finding(user, "emulated-call")["evidence"]}
    assert len(emulated) == 12 and NEW_QUEUE in emulated
    assert user.report()["leaks"] == []


def test_a_barrier_holds_up_what_follows(user):
    assert user.run(APP, "barrier", SIMBOARD=OLD_BOARD).stdout == unrestricted(user, "barrier")


def test_what_cannot_be_emulated_fails_and_is_explained(user):
    result = user.run(APP, "impossible", SIMBOARD=OLD_BOARD)
    assert result.stdout.split()[2::3] == ["-59", "-59", "-35"]
    errors = {error["call"]: error for error in user.report()["errors"]}
    for call in ("clSVMAlloc", "clCreatePipe", "clCreateImage"):
        assert errors[call]["explanation"].startswith("The driver lacks this function")
    assert places(errors["clCreatePipe"])[0] == at("newer_calls.c", "pipe")
    assert active(suggest(user)) == []


def test_the_end_of_a_short_table_is_not_called_but_a_later_function_that_exists_is(user):
    user.env["OCL_ICD_VENDORS"] = str(NULL_ICD)
    assert user.run(APP, "partitions", NULLCL_VERSION="OpenCL 1.1").stdout.endswith("= -59\n")
    user.run(APP, "links", NULLCL_VERSION="OpenCL 1.2")
    assert "emulated-call" not in [one["type"] for one in user.report()["findings"]]


@pytest.mark.parametrize("how", ["links", "looks_up"])
def test_a_missing_symbol_is_offered_by_rule(user, how):
    old = use_library_without(user, NEW_QUEUE)
    rules = assert_cured(user, APP, how, reference=unrestricted(user, how), **old)
    assert f"program = newer_calls\noffer-functions = {NEW_QUEUE}\n" in rules
    assert user.report()["leaks"] == []
    assert active(suggest(user)) == [line for line in rules.splitlines() if line[:1] not in "#"]


def test_a_program_that_looks_up_everything_before_its_first_call(user):
    script = f"""import ctypes
library = ctypes.CDLL("libOpenCL.so.1")
library.{NEW_QUEUE}, library.clSVMAlloc
print(library.clSVMAlloc(None, 0, 64, 0))
"""
    old = use_library_without(user, NEW_QUEUE, "clSVMAlloc")
    app = user.write("app.py", script)
    rules = assert_cured(user, PYTHON, app, reference="0\n", rounds=2, **old)
    assert "command = *app.py*" in rules


def test_programs_that_probe_behave_as_before_and_get_no_rule(user):
    variables = {**use_library_without(user, NEW_QUEUE), "SIMBOARD": "coral,in_order=1"}
    for probe in (("looks_up", 1), ("out_of_order", 3)):
        before = user.run(APP, *probe, shim=False, **variables).stdout
        assert user.run(APP, *probe, **variables).stdout == before
        assert before.splitlines()[0].endswith(" = 0")
        assert active(suggest(user)) == []


@pytest.mark.parametrize("call, timing", [(0, "off"), (1, "on")])
def test_an_in_order_queue_by_rule(user, call, timing):
    board = {"SIMBOARD": "coral,in_order=1", "GPUSHIM_TIMING": timing}
    user.run(APP, "out_of_order", call, status=3, **board)
    assert "shimreport rules suggest" in user.report()["findings"][0]["advice"]
    rules = assert_cured(user, APP, "out_of_order", call, **board)
    assert "GC7000L.6214.0000\nprogram = newer_calls\nin-order-queues = yes\n" in rules


def test_user_events_make_an_in_order_queue_unsafe(user):
    user.env["SIMBOARD"] = "coral,in_order=1"
    user.run(APP, "out_of_order", 2, status=3)
    result = user.run(APP, "out_of_order", 2, GPUSHIM_RULES=suggest(user))
    assert any("user events" in line and "hang" in line for line in shim_lines(result))
    evidence = finding(user, "in-order-with-user-events")["evidence"][0]
    assert evidence["place"] == "{}:{}".format(*at("newer_calls.c", "user event"))
    assert "not proven safe" in suggest(user).read_text()


@pytest.mark.parametrize("board, group", [("videocore", 256), ("coral,silent=1", 1024)])
def test_larger_limits_by_rule(user, board, group):
    """The second board would take the large launch and not run it."""
    reference = unrestricted_work(user, group)
    rules = assert_cured(user, APP, "asks_first", group, reference=reference, SIMBOARD=board)
    assert "report-work-group = 1024\n" in rules
    assert [repair["strategy"] for repair in user.report()["repairs"]] == ["fold"]
    again = active(suggest(user))
    assert again == [line for line in rules.splitlines() if line[:1] not in "#"]

    variables = {"GPUSHIM_RULES": suggest(user), "GPUSHIM_REPAIR": "off", "SIMBOARD": board}
    user.run(APP, "asks_first", group, status=3, **variables)
    assert [error["code"] for error in user.report()["errors"]] == [-54]


def unrestricted_work(user, group):
    return user.run(APP, "asks_first", group, shim=False, SIMBOARD="pocl,limit=4096").stdout


def test_a_program_that_is_content_with_its_limit_gets_no_rule(user):
    user.run(APP, "asks_first", 8, SIMBOARD="videocore")
    assert active(suggest(user)) == []


@pytest.mark.other_drivers
def test_what_rusticl_really_lacks(user):
    rusticl = VARIABLES["rusticl"]
    user.run(APP, "barrier", 1, shim=False, status=-signal.SIGSEGV, **rusticl)
    assert user.run(APP, "barrier", 1, **rusticl).stdout.endswith("= 4596\n")
    user.run(APP, "partitions", shim=False, status=-signal.SIGSEGV, **rusticl)
    assert user.run(APP, "partitions", **rusticl).stdout.endswith("= -59\n")
    # It refuses the flag only in the older call.
    reference = unrestricted(user, "out_of_order")
    assert_cured(user, APP, "out_of_order", reference=reference, **rusticl)
    assert_cured(user, APP, "asks_first", 256, reference=unrestricted_work(user, 256), **rusticl)
