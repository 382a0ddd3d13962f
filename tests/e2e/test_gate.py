"""--fail-on passes only what it saw whole, and no trace is lost to another."""

import json
import os
import random
import struct

import pytest
from harness import APPS, SHIMREPORT

GROWTH = APPS / "growth-null"
LEAK, CLEAN = f"{GROWTH} load=3", f"{GROWTH} serve=1"


def run(user, *arguments, status):
    result = user.shimreport("run", "--json", "--fail-on=leaks", *arguments, status=status)
    return json.loads(result.stdout)


def buffers(report):
    return report["totals"]["buffer"]["held"]


NAMES = ["x", "x.trace", "a.b/x", "%e.trace", "x.%p", "%h-%r%%", "out/", "%e/%h.trace", "[x]* {,}"]


@pytest.mark.parametrize("name", NAMES)
def test_no_process_of_a_run_replaces_anothers_trace(runner, name):
    report = run(runner, "--trace", name, "sh", "-c", f"{LEAK}; {CLEAN}; {LEAK}; {CLEAN}", status=1)
    assert (len(report["processes"]), buffers(report)) == (4, 6)
    assert report["findings"][0]["title"] == "6 buffers (6 KiB) were never released"
    # What that run left behind is no part of the next.
    assert (
        len(run(runner, "--trace", name, "sh", "-c", f"{CLEAN}; {CLEAN}", status=0)["processes"])
        == 2
    )


@pytest.mark.unsanitized  # the children exit with their parent's memory
def test_three_hundred_forked_workers(runner):
    report = run(runner, "--trace=x", GROWTH, "workers=300", status=1)
    assert report["findings"][0]["title"] == "300 buffers (300 KiB) were never released"


def test_an_exec_and_a_name_that_the_command_chose(runner):
    script = f"{APPS}/lifetimes-null executes; mkdir d; cd d; GPUSHIM_TRACE=own {LEAK}"
    assert buffers(run(runner, "--trace=x", "sh", "-c", script, status=1)) == 7 + 7 + 3


def test_two_runs_at_once_with_one_name(runner):
    command = ("run", "--json", "--trace=x", "--fail-on=leaks", "sh", "-c", f"{LEAK}; echo; read _")
    with runner.start(SHIMREPORT, *command, shim=False) as first:
        first.stdout.readline()
        assert buffers(run(runner, "--trace=x", *CLEAN.split(), status=0)) == 0
        report = json.loads(first.communicate("\n")[0])
    assert (first.returncode, len(report["processes"]), buffers(report)) == (1, 1, 3)


@pytest.mark.parametrize("name", ["", "out/", "x.%p.trace"])
def test_a_pid_that_repeats_replaces_nothing(user, name):
    """As in containers. Each shell finds the names for its pid taken, and becomes the program."""
    user.run(*LEAK.split(), GPUSHIM_TRACE="earlier")
    stem = "x.$$" if "%p" in name else f"{name}gpushim.growth-null.$$"
    suffixes = " ".join(["''", ".$$", *(f".$$-{number}" for number in range(2, 110))])
    copies = (
        f"mkdir out; tee $(for s in {suffixes}; do echo {stem}$s.trace; done) <earlier >/dev/null"
    )
    user.run("sh", "-c", f"{copies}; exec {CLEAN}", GPUSHIM_TRACE=name)
    report = user.report("out" if name == "out/" else ".")
    assert (len(report["processes"]), buffers(report)) == (111, 330)


@pytest.mark.parametrize(
    "name, cause",
    [
        ("off", "traces are off"),
        ("/proc/x", "no trace can be written in /proc"),
        ("notes.txt", "notes.txt exists and is not a trace"),
    ],
)
def test_a_gate_with_nowhere_to_write(runner, name, cause):
    notes = runner.write("notes.txt", "precious")
    result = runner.shimreport("run", "--trace", name, "--fail-on=leaks", *LEAK.split(), status=2)
    assert cause in result.stderr
    assert notes.read_text() == "precious"


def test_a_cut_or_damaged_trace_never_passes(user):
    user.run(*CLEAN.split(), GPUSHIM_TRACE="whole")
    user.shimreport("--fail-on=leaks,errors", "whole")
    whole = (user.folder / "whole").read_bytes()
    (end,) = struct.unpack_from("<I", whole, 16)
    lengths = [0, 7, 87, 88, 89, 700, end - 8, end - 1, end + 1, len(whole) - 1]
    cut = [whole[:length] for length in lengths + random.Random(1).sample(range(end), 40)]
    for contents in [*cut, whole[:88] + bytes(600) + whole[688:]]:
        user.write("part", contents)
        assert "part" in user.shimreport("--fail-on=leaks", "part", status=2).stderr
    result = user.shimreport("--fail-on=errors", "whole", "part", status=2)
    assert "cannot judge this run, because part is cut, damaged or missing" in result.stderr


@pytest.mark.parametrize("length", [0, 40, 700])
def test_a_trace_that_is_cut_during_the_run(runner, length):
    script = f"{CLEAN}; {CLEAN}; truncate -s {length} x"
    runner.shimreport("run", "--trace=x", "--fail-on=leaks", "sh", "-c", script, status=2)


@pytest.mark.parametrize(
    "script, loss",
    [
        (f"GPUSHIM_TRACE=y {LEAK}; rm y", "/y was removed, or cannot be read"),
        (f"GPUSHIM_TRACE=no/such/y {LEAK}", "no/such/y could not be written"),
    ],
    ids=["removed", "never written"],
)
def test_a_lost_trace_never_passes(runner, script, loss):
    title = run(runner, "sh", "-c", f"{CLEAN}; {script}", status=2)["findings"][0]["title"]
    assert title.startswith("The run was not seen whole: the trace") and title.endswith(loss)
    assert loss in runner.shimreport("run", "--fail-on=leaks", "sh", "-c", script, status=2).stderr


def test_fail_on_unseen(runner):
    runner.env["TMPDIR"] = str(runner.folder)  # to see that run leaves nothing there
    runner.shimreport("run", "--fail-on=leaks,errors", "true")
    result = runner.shimreport("run", "--fail-on=unseen", "true", status=1)
    assert "no GPU call was seen" in result.stderr + result.stdout
    runner.shimreport("run", "--fail-on=unseen", "sh", "-c", "exit 7", status=7)
    runner.shimreport("run", "--fail-on=Unseen, errors", *LEAK.split())
    runner.shimreport("run", "--fail-on=unseen", "true", status=1)
    assert len(os.listdir(runner.folder)) == 1
