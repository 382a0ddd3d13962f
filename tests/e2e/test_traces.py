"""Where the trace goes, and that it is exact however the process ends."""

import re
import signal

import pytest
from harness import APPS, ROOT, at, places, shim_lines, unwrapped

LIFETIMES = APPS / "lifetimes-null"


def buffers(report):
    return [(leak["count"], leak["bytes"]) for leak in report["leaks"] if leak["kind"] == "buffer"]


def assert_exact(report, state):
    assert buffers(report) == [(7, 7000)]
    assert report["totals"]["buffer"]["made"] == 21
    assert places(report["leaks"][0])[0] == at("lifetimes.c", "work")
    assert (report["complete"], report["processes"][0]["state"]) == (False, state)


@pytest.mark.parametrize("program", [LIFETIMES, APPS / "lifetimes"], ids=["null", "pocl"])
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSEGV])
def test_a_fatal_signal(user, program, number):
    user.run(program, "signalled", int(number), status=-number)
    assert_exact(user.report(), "stopped-short")


def test_underscore_exit(user):
    user.run(LIFETIMES, "skips_handlers")
    assert_exact(user.report(), "stopped-short")


def test_exec_keeps_the_first_trace(user):
    user.run(LIFETIMES, "executes", GPUSHIM_TRACE="one.trace")
    assert len(user.traces()) == 2
    for trace in user.traces():
        assert_exact(user.report(trace), "stopped-short")
    assert user.report(".")["totals"]["buffer"]["held"] == 14


def test_a_live_process_keeps_its_trace(user):
    with user.start(LIFETIMES, "waits", GPUSHIM_TRACE="one.trace") as service:
        assert service.stdout.readline() == "ready\n"
        user.run(APPS / "leaky", GPUSHIM_TRACE="one.trace")
        assert_exact(user.report("one.trace"), "running")
    assert user.report("one.trace")["complete"]
    user.run(APPS / "leaky", GPUSHIM_TRACE="one.trace")
    assert user.report("one.trace")["processes"][0]["program"] == "leaky"
    assert len(user.traces()) == 2


def test_a_forked_child_has_its_own(user):
    user.run(LIFETIMES, "forks")
    assert sorted(buffers(user.report(trace)) for trace in user.traces()) == [
        [(1, 55)],
        [(7, 7000)],
    ]


@pytest.mark.unsanitized  # a sanitizer installs handlers of its own
def test_no_signal_handler_is_installed(user):
    assert user.run(LIFETIMES, "no_handlers").stdout == ""


def test_exit_handlers_and_destructors_count(user):
    result = user.run(LIFETIMES, "releases_at_exit")
    assert "still held" not in result.stderr
    assert user.report()["leaks"] == []


def test_names(user):
    user.run(APPS / "leaky", GPUSHIM_TRACE="off")
    assert user.traces() == []
    user.run(APPS / "leaky")
    (default,) = user.traces()
    assert re.fullmatch(r"gpushim\.leaky\.\d+\.trace", default.name)
    assert default.stat().st_mode & 0o077 == 0
    user.run(APPS / "leaky", GPUSHIM_TRACE="%e-%r%%", SLURM_PROCID=3)
    assert user.report("leaky-3%")["complete"]
    user.run(APPS / "leaky", GPUSHIM_TRACE="folder/")
    assert user.report("folder")["complete"]


@pytest.mark.parametrize("path", ["/no/such/folder/x.trace", "/proc/x.trace", "notes.txt"])
def test_a_path_that_cannot_be_written(user, path):
    notes = user.write("notes.txt", "precious")
    result = user.run(APPS / "leaky", GPUSHIM_TRACE=path)
    (warning,) = (line for line in shim_lines(result) if path in line)
    assert warning.startswith("gpushim: cannot write the trace")
    assert "12 buffers" in result.stderr
    assert notes.read_text() == "precious"


def test_the_limit_on_sites(user):
    user.run(LIFETIMES, "many_sites", 300, GPUSHIM_MAX_SITES=102)
    report = user.report()
    assert sorted(buffers(report)) == [(1, 10)] * 100 + [(200, 2000)]
    assert "200 objects, with 200 still held" in unwrapped(user.shimreport().stdout)


@pytest.mark.unsanitized  # a sanitizer changes what memory costs
def test_ten_million_pairs_leave_memory_and_the_trace_flat(user):
    early, late = map(int, user.run(LIFETIMES, "churn", 10_000_000).stdout.split())
    assert late - early < 1 << 20
    assert user.traces()[0].stat().st_size == 64 << 10
    assert user.report()["totals"]["buffer"] == dict(made=10_000_000, held=0, bytes=0, suppressed=0)


@pytest.mark.unsanitized  # a sanitizer changes what memory costs
def test_a_live_object_costs_at_most_192_bytes(user):
    def growth(shim):
        before, after = user.run(LIFETIMES, "hoard", 1_000_000, shim=shim).stdout.split()
        return int(after) - int(before)

    cost = (growth(shim=True) - growth(shim=False)) / 1_000_000
    print("bytes for each object:", cost)
    assert cost <= 192
    assert buffers(user.report()) == [(1_000_000, 64_000_000)]


@pytest.mark.threads
@pytest.mark.parametrize("seed", range(5))
def test_the_ledger_agrees_with_a_model(user, seed):
    made, objects, references, size = map(int, user.run(APPS / "model-null", seed).stdout.split())
    report = user.report()
    assert sum(report["totals"][kind]["made"] for kind in ("buffer", "pipe")) == made
    held = [
        sum(leak[field] for leak in report["leaks"]) for field in ("count", "references", "bytes")
    ]
    assert held == [objects, references, size]
    assert report["misuse"] == report["errors"] == report["unfreed"] == []


def test_the_sample_of_format_1(user):
    report = user.report(ROOT / "tests/samples/format-1.trace")
    assert [(r["kernel"], r["strategy"], r["count"]) for r in report["repairs"]] == [
        ("k", "resize", 3)
    ]
    assert buffers(report) == [(10, 40960)]
    assert ("sample.py", 9) in places(report["leaks"][0])
    assert [(error["name"], error["count"]) for error in report["errors"]] == [
        ("CL_INVALID_KERNEL_NAME", 1)
    ]
    assert report["devices"][0]["vendor"] == "Vivante Corporation"
    assert (
        user.shimreport("rules", "check", ROOT / "tests/samples/format-1.rules").stdout
        == "4 sound rules\n"
    )
