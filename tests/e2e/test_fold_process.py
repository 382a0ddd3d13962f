"""The fold tool's process: the host cannot tell that it is there, and nothing of it is left."""

import errno
import os
import select
import signal
import time
from pathlib import Path

import pytest
from harness import APPS, BUILD, shim_lines
from test_fold import stand_in_tool

HOST = APPS / "fold_host-null"
# The null driver runs nothing, so most of these tests need no libclang.
ANSWER = "cat; echo '/* end of the folded kernel */'"
PATIENCE = 60
REAPERS = pytest.mark.parametrize("reaper", [[], ["adopt_orphans"]], ids=["plain", "reaper"])


def statuses(user, *habits, **options):
    options.setdefault("GPUSHIM_FOLD", stand_in_tool(user, ANSWER))
    return [int(word) for word in user.run(HOST, *habits, **options).stdout.split()]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def is_running(process):
    try:
        return "zombie" not in Path(f"/proc/{process}/status").read_text()
    except OSError:
        return False


def children_of(process):
    lists = Path(f"/proc/{process}/task").glob("*/children")
    return [int(word) for each in lists for word in each.read_text().split()]


class Folding:
    """A host that is waiting for a tool, which has a child of its own and waits for `finish`."""

    def __init__(self, user, *habits, launcher=(HOST,), **options):
        self.gate, ids = user.folder / "gate", user.folder / "ids"
        os.mkfifo(self.gate)
        script = f"cat {self.gate} & echo $$ $! > {ids}.new; mv {ids}.new {ids}; wait; {ANSWER}"
        tool = stand_in_tool(user, script)
        self.host = user.start(
            *launcher, *habits, GPUSHIM_FOLD=tool, GPUSHIM_FOLD_SECONDS=2 * PATIENCE, **options
        )
        wait_until(ids.exists)
        self.processes = [int(word) for word in ids.read_text().split()]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.host.kill()
        self.host.communicate()

    def next_line(self):
        assert select.select([self.host.stdout], [], [], PATIENCE)[0]
        return self.host.stdout.readline()

    def finish(self):
        self.gate.write_text("")
        assert self.next_line() == "0\n"
        assert self.host.wait(PATIENCE) == 0

    def await_the_end_of_the_tool(self):
        wait_until(lambda: not any(map(is_running, self.processes)))


@REAPERS
@pytest.mark.parametrize("container", [[], ["forbid_close_range"]], ids=["new", "old"])
def test_it_holds_nothing_of_the_hosts(user, reaper, container):
    with Folding(user, *reaper, *container, "hold_files", "launch") as folding:
        go_betweens = children_of(folding.host.pid) if reaper else []
        # Only a go-between shares the host's memory, and only a host that would adopt has one.
        wait_until(lambda: len(children_of(folding.host.pid)) == len(reaper))
        hosts = {os.readlink(f"/proc/{folding.host.pid}/fd/1"), str(user.folder / "held")}
        for process in folding.processes[:1] + go_betweens:
            held = {os.path.realpath(link) for link in Path(f"/proc/{process}/fd").iterdir()}
            assert held and not any(name.endswith(each) for name in held for each in hosts)
        folding.finish()


@REAPERS
@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGKILL, signal.SIGUSR2])
def test_it_dies_with_the_host_or_at_exec(user, reaper, end):
    with Folding(user, *reaper, "handle_signals", "launch") as folding:
        folding.processes += children_of(folding.host.pid)
        folding.host.send_signal(end)
        folding.await_the_end_of_the_tool()
        if end != signal.SIGUSR2:
            assert folding.host.wait(PATIENCE) == -end


@REAPERS
def test_a_handler_runs_during_the_wait_and_the_fold_goes_on(user, reaper):
    with Folding(user, *reaper, "handle_signals", "launch") as folding:
        for _ in range(20):
            folding.host.send_signal(signal.SIGUSR1)
            assert folding.next_line() == "handled\n"
        folding.finish()


@pytest.mark.threads
@REAPERS
@pytest.mark.parametrize("children", ["count_children", "ignore_children"])
def test_no_signal_and_no_child(user, reaper, children):
    habits = [*reaper, children, *["launch_on_threads"] * 3, "have_no_child"]
    assert statuses(user, *habits) == [0] * 24


@REAPERS
def test_the_hosts_own_child_is_not_reaped(user, reaper):
    assert statuses(user, *reaper, "leave_a_zombie", "launch", "reap_the_zombie") == [0]


@pytest.mark.unsanitized  # their allocators are not safe in a fork
def test_workers_that_are_forked_meanwhile_do_not_hold_it_up(user):
    habits = ["adopt_orphans", "keep_forking", "launch_on_threads"]
    assert statuses(user, *habits, GPUSHIM_FOLD_SECONDS=0) == [0] * 8


@pytest.mark.unsanitized  # they need descriptors of their own
@pytest.mark.parametrize("tool", ["", BUILD / "gpushim-fold"], ids=["found", "named"])
def test_a_lack_of_descriptors_at_any_step_is_named_and_passes(user, tool):
    habits = [each for limit in range(3, 20) for each in (f"limit_descriptors={limit}", "launch")]
    results = statuses(user, *habits, GPUSHIM_FOLD=tool)
    assert results == sorted(results) and (results[0], results[-1]) == (-54, 0)
    report = user.report()
    (refusal,) = report["refusals"]
    assert "gpushim-fold could not be started (EMFILE, Too many open files)" in refusal["reason"]
    assert refusal["count"] == results.count(-54)
    assert [repair["strategy"] for repair in report["repairs"]] == ["fold"]


@pytest.mark.parametrize("name", ["EAGAIN", "ENOMEM"])
def test_a_lack_of_processes_or_memory_is_named_and_passes(user, name):
    assert statuses(user, f"launch_while_clone_fails={getattr(errno, name)}", "launch") == [-54, 0]
    (refusal,) = user.report()["refusals"]
    assert f"({name}, " in refusal["reason"]


def fold_ahead(user, result):
    """Follows the advice, and returns the variables that it asks for."""
    (line,) = (line for line in shim_lines(result) if "Not repaired" in line)
    assert "shimreport fold on this trace" in line and "GPUSHIM_RULES" in line
    user.shimreport("fold", "-o", "folded")
    return {"GPUSHIM_RULES": user.folder / "folded"}


@pytest.mark.unsanitized  # LeakSanitizer starts a process
@pytest.mark.parametrize("habit", ["forbid_processes", "die_of_exec"])
def test_a_filter_that_stops_the_tool(user, habit):
    result = user.run(HOST, habit, "launch")
    assert result.stdout == "-54\n"
    assert user.run(HOST, habit, "launch", **fold_ahead(user, result)).stdout == "0\n"


@pytest.mark.unsanitized
def test_a_filter_that_kills_the_host_does_so_once(user):
    deadly = (HOST, "die_of_processes", "launch")
    user.run(*deadly, status=-signal.SIGSYS)
    result = user.run(*deadly)
    assert result.stdout == "-54\n"
    assert "seccomp" in result.stderr
    rules = fold_ahead(user, result)
    assert user.run(*deadly, **rules).stdout == "0\n"

    # Without the filter the same program still folds.
    assert statuses(user, "launch") == [0]
    (mark,) = (word.rstrip(".") for word in result.stderr.split() if "/cache/gpushim/" in word)
    os.unlink(mark)
    user.run(*deadly, status=-signal.SIGSYS)


def test_a_host_that_is_killed_during_the_wait_leaves_no_mark(user):
    with Folding(user, "forbid_close_range", "launch") as folding:
        folding.host.send_signal(signal.SIGTERM)
        folding.host.wait(PATIENCE)
    assert statuses(user, "forbid_close_range", "launch") == [0]


def test_a_folded_file_that_cannot_be_opened_is_tried_again(user):
    user.run(HOST, "launch", GPUSHIM_FOLD="off")
    user.shimreport("fold", "-o", "folded")
    habits = ["limit_descriptors=3", "launch", "limit_descriptors=100", "launch"]
    assert statuses(user, *habits, GPUSHIM_FOLD="off", GPUSHIM_RULES="folded") == [-54, 0]
