"""shimreport's command line."""

import json
import signal

import pytest
from harness import APPS, SHIM, SHIMREPORT

LEAKY = APPS / "leaky"


@pytest.mark.parametrize(
    "contents, cause",
    [
        (None, "No such file or directory"),
        (b"", "the file is empty"),
        (b"\x7fELF" * 100, "not a gpushim trace"),
        (b"GPUSHIM\x1a\x01", "the trace is cut off inside its header"),
        (b"GPUSHIM\x1a\x07" + bytes(200), "the trace has format 7"),
    ],
)
def test_input_that_is_no_trace(user, contents, cause):
    if contents is not None:
        user.write("input", contents)
    result = user.shimreport("input", status=2)
    assert result.stdout == ""
    assert result.stderr.startswith(f"shimreport: input: {cause}")
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    "arguments, cause",
    [
        ([], "no trace in this folder"),
        (["--bogus"], "Unknown option --bogus"),
        (["--fail-on", "leeks"], 'not "leeks"'),
        (["--suppress", "missing"], "missing: No such file"),
        (["--sysroot", "missing"], "not a folder"),
        (["run"], "needs a command"),
        (["run", "--repair=of", "true"], "did you mean off?"),
        (["rules", "show"], 'not "show"'),
    ],
)
def test_bad_usage(user, arguments, cause):
    assert cause in user.shimreport(*arguments, status=2).stderr


def test_no_argument_means_the_newest_trace(user):
    user.run(LEAKY, GPUSHIM_TRACE="z.trace")
    user.run(LEAKY, "corrected", GPUSHIM_TRACE="a.trace")
    assert user.report()["leaks"] == []


def test_run_reports_on_its_own_processes(runner):
    runner.run(LEAKY)
    result = runner.shimreport(
        "run", "--json", "--", "sh", "-c", f"{LEAKY}; {LEAKY}; exit 7", status=7
    )
    report = json.loads(result.stdout)
    assert len(report["processes"]) == 2
    assert [leak["count"] for leak in report["leaks"]] == [24]


def test_run_with_fail_on_and_a_named_trace(runner):
    runner.shimreport("run", "--trace", "x.trace", "--fail-on=leaks", LEAKY, status=1)
    runner.shimreport("run", "--trace", "x.trace", "--fail-on=leaks", LEAKY, "corrected")
    assert [trace.name for trace in runner.traces()] == ["x.trace"]


def test_run_keeps_an_existing_preload_and_says_when_nothing_was_seen(runner):
    existing = runner.env.get("LD_PRELOAD", "libm.so.6")
    result = runner.shimreport("run", "printenv", "LD_PRELOAD", LD_PRELOAD=existing)
    assert result.stdout == f"{existing}:{SHIM}\n"
    assert "no GPU call was seen" in result.stderr
    assert "cannot run no-such" in runner.shimreport("run", "no-such", status=127).stderr


def test_run_passes_on_a_signal_and_still_reports(runner):
    with runner.start(SHIMREPORT, "run", APPS / "lifetimes-null", "waits", shim=False) as process:
        assert process.stdout.readline() == "ready\n"
        process.terminate()
        assert "7 buffers" in process.stdout.read()
    assert process.returncode == -signal.SIGTERM
