"""Growth in time: what --fail-on leaks fails, what it lets pass, and windows of time."""

import json
import re

import pytest
from harness import APPS, PYTHON, ROOT, at, unwrapped
from test_views import in_chromium

GROWTH = APPS / "growth-null"
KEPT = "{}:{}".format(*at("growth.c", "kept"))


def play(user, phases, **variables):
    user.run(GROWTH, *phases.split(), GPUSHIM_TRACE="a.trace", **variables)


def gate(user, *options, status):
    return json.loads(user.shimreport("--json", "--fail-on=leaks", *options, status=status).stdout)


@pytest.mark.parametrize(
    "phases, count",
    [
        ("pace=3000 leak=100", 100),
        ("leak=40", 40),
        ("load=20 serve=60 " * 5, 100),
        ("load=1 serve=200 " * 12, 12),
        ("serve=600 leak=200", 200),
        ("idle=200 leak=100 idle=300 serve=1 idle=100", 100),
        ("leak=20 ring=20 " * 10, 201),
    ],
    ids=["steady", "very short", "stepwise", "slow", "late", "idle ends", "with turnover"],
)
def test_a_site_that_grew_until_teardown_fails(user, phases, count):
    play(user, phases + " free")
    report = gate(user, status=1)
    finding = report["findings"][0]
    assert (finding["type"], finding["severity"]) == ("growing-leak", "fault")
    assert finding["title"] == (
        f"{count} buffers ({count} KiB) piled up: their number kept growing, "
        "and they were released only at the end"
    )
    assert finding["evidence"][-1]["place"] == KEPT
    (leak,) = report["leaks"]
    assert (leak["count"], leak["growth"], leak["freed_late"]) == (count, "growing", True)
    assert report["totals"]["buffer"]["held"] == 0
    assert finding["title"] in unwrapped(user.shimreport().stdout)


HEALTHY = {
    "warm-up": "pace=1000 leak=50 serve=200",
    "ring": "pace=1000 leak=60 ring=200",
    "burst": "serve=20 load=30 serve=400",
    "last burst": "serve=400 load=30",
    "sawtooth": "leak=50 free " * 4 + "leak=45",
    "table": "load=12",
    "batch": "load=100 idle=20 " * 5 + "serve=3",
}


@pytest.mark.parametrize("name", HEALTHY)
def test_a_healthy_shape_passes(user, name):
    play(user, HEALTHY[name] + " free")
    report = gate(user, status=0)
    assert report["findings"] == report["leaks"] == []
    assert [(one["place"], one["growing"]) for one in report["histories"]] == [(KEPT, False)]

    play(user, HEALTHY[name])
    report = gate(user, status=1)
    assert [finding["type"] for finding in report["findings"]] == ["leak"]
    assert [leak["growth"] for leak in report["leaks"]] == ["once"]


def test_what_a_running_process_has_freed_is_not_growing(user):
    with user.start(GROWTH, "leak=50", "pause", "free", "pause") as service:
        service.stdout.readline()
        assert "their number keeps growing" in user.report()["findings"][0]["title"]
        watched = user.shimreport("watch", "--count=1").stdout
        # It has a rate only if the machine was slow enough to measure one.
        assert re.search(r"50 buffers.* (growing|\+\d+\.\d) ", watched), watched
        print(file=service.stdin, flush=True)
        service.stdout.readline()
        assert {leak["kind"] for leak in user.report()["leaks"]} == {"context", "queue"}


def test_a_suppression_covers_a_site_that_grew(user):
    play(user, "leak=50 free")
    for most, status in ((50, 0), (49, 1)):
        file = user.write("known", f"[results]\nfunction = play*\nmax-count = {most}\n")
        gate(user, "--suppress", file, status=status)


MANUAL = """import collections, cv2, numpy, sys
history = collections.deque(maxlen=int(sys.argv[1]))
for _ in range(60):
    scratch = cv2.UMat(numpy.zeros((32, 32), numpy.uint8))
    history.append(cv2.UMat(32, 32, cv2.CV_8U))
"""


def test_a_python_list_that_grew_and_the_advice_to_limit_it(user):
    user.python(MANUAL, 1000)
    finding = gate(user, status=1)["findings"][0]
    assert finding["title"].startswith("60 buffers (240 KiB) piled up")
    assert finding["evidence"][-1]["place"] == "app.py:5"
    assert "give it a limit" in finding["advice"]
    user.python(MANUAL, 20)
    gate(user, status=0)


POOL = """import cv2, time
for turn in range(1, 13):
    batch = [cv2.UMat(5, 5, cv2.CV_8U) for _ in range(20 * turn)]
    del batch
    time.sleep(0.02)
"""


def test_opencvs_pool_is_named_and_its_advice_works(user):
    user.python(POOL, OPENCV_OPENCL_BUFFERPOOL_LIMIT="128MB")
    finding = gate(user, status=1)["findings"][0]
    assert finding["title"] == "OpenCV's buffer pool keeps growing, and holds 240 buffers (960 KiB)"
    assert finding["evidence"][-1]["place"] == "app.py:3"
    variable, value = re.search(r"Set (\w+)=(\w+)", finding["advice"]).groups()
    user.python(POOL, **{variable: value})
    assert gate(user, status=0)["leaks"] == []


WORKER = """import multiprocessing
def start():
    global lab, table
    import lab
    table = [lab.cl.Buffer(lab.context, 1, 1024) for _ in range(12)]
def job(_):
    lab.cl.Buffer(lab.context, 1, 64)
pool = multiprocessing.Pool(1, start)
pool.map(job, range(50))
pool.close()
pool.join()
"""


@pytest.mark.unsanitized  # a sanitizer hooks _exit(), so the shim leaves it alone
def test_a_workers_table_is_made_once(user):
    user.run(PYTHON, user.write("app.py", WORKER))
    report = gate(user, status=0)
    assert {finding["severity"] for finding in report["findings"]} == {"note"}
    assert report["verdict"] == (
        "12 buffers (12 KiB) were made once, and held until the worker left normally"
    )
    assert {leak["growth"] for leak in report["leaks"]} == {"once"}


def moments(user):
    """When the site began to change, and when it reached its height, however slow the machine."""
    spans = user.report()["histories"][0]["spans"]
    top = max(spans, key=lambda span: span["high"] or 0)
    return spans[0]["first"]["seconds"], top["last"]["seconds"]


def test_a_window_finds_growth_that_stopped(user):
    play(user, "pace=4000 serve=10 leak=60 serve=200 free")
    began, stopped = moments(user)
    gate(user, status=0)
    report = gate(user, f"--since={began * 1000:.0f}ms", f"--until={stopped:.3f} s", status=1)
    assert report["findings"][0]["title"].endswith("released only after the window")
    assert report["histories"][0]["window"]["until"] == pytest.approx(stopped, abs=1e-3)


def test_a_window_leaves_out_the_warm_up(user):
    play(user, "pace=2000 leak=50 idle=200 serve=50")
    since = moments(user)[1] + 0.1
    last = user.report()["processes"][0]["seconds"] - since
    gate(user, status=1)
    for window in (f"--since={since / 60:.6f}m", f"--last={last / 3600:.8f}h"):
        report = gate(user, window, status=0)
        assert [leak["suppressed_by"] for leak in report["suppressed"]] == ["outside the window"]
        assert report["warnings"][0].startswith("Leaks were judged only over the")
        assert "50 buffers" not in user.shimreport("watch", window).stdout
    assert "50 buffers" in user.shimreport("watch", "--last=1d").stdout


@pytest.mark.parametrize(
    "typed, meant",
    [
        ("90", "90 s"),
        ("30s", "30 s"),
        (" 5 Min ", "5.0 min"),
        ("'5m'", "5.0 min"),
        ("1.5h", "90 min"),
        ("1h 30m", "90 min"),
        ("３\u00a0days", "3.0 days"),
    ],
)
def test_a_window_after_the_run_is_no_pass(user, typed, meant):
    play(user, "leak=50")
    result = user.shimreport("--fail-on=leaks", "--since", typed, status=2)
    assert f"The window begins at {meant}, but the last GPU work was at" in result.stderr


@pytest.mark.parametrize(
    "options, cause",
    [
        *(
            (
                [f"--since={typed}"],
                f'--since takes a time such as 30s, 5m, 1.5h or 1h30m, not "{typed}"',
            )
            for typed in ("", "soon", "-5s", "1,5h", "1:30", "1h30", "5 parsecs", "1e9", "nan")
        ),
        (["--last=99999d"], "more than ten years"),
        (["--last=0"], "must be more than 0"),
        (["--since=5m", "--until=30s"], "--until must be later than --since"),
        (["run", "--since=5m", "--last=30s", "true"], "cannot be used with"),
    ],
)
def test_a_bad_window(user, options, cause):
    assert cause in user.shimreport(*options, status=2).stderr


def test_a_released_trace_is_judged_by_its_counters(user):
    sample = ROOT / "tests/samples/format-1.trace"
    report = gate(user, sample, status=1)
    assert (report["leaks"][0]["growth"], report["histories"]) == ("growing", [])
    assert "kept no history" in gate(user, sample, "--last=1h", status=1)["warnings"][0]


def test_the_page_draws_each_sites_growth(user):
    play(user, "sites=2 leak=100 free")
    script = """document.title = JSON.stringify([...document.querySelectorAll("figure")].map(
        (one) => [one.querySelector("code").textContent, one.querySelector("b").textContent,
                  one.querySelector("path").getBBox().height]))"""
    drawn = json.loads(re.search("<title>(.*)</title>", in_chromium(user, script))[1])
    assert [verdict.split(" by")[0] for _, verdict, _ in drawn] == ["Growing"] + ["Not growing"] * 2
    assert (drawn[0][0], drawn[0][2]) == (KEPT, 92)


def test_many_sites_keep_the_trace_small_and_a_late_leak_is_still_seen(user):
    play(user, "sites=6000 leak=20000 free")
    histories_at_most = 2100 * 1768
    size = (user.folder / "a.trace").stat().st_size
    assert size < 6000 * 600 + histories_at_most
    assert [(leak["place"], leak["count"]) for leak in gate(user, status=1)["leaks"]] == [
        (KEPT, 20000)
    ]


def test_one_forgotten_retain_among_thousands_is_named(user):
    play(user, "sharers=3000")
    (leak,) = user.report()["leaks"]
    assert (leak["place"], leak["references"]) == ("{}:{}".format(*at("growth.c", "forgotten")), 1)


@pytest.mark.unsanitized  # a sanitizer changes what memory costs
def test_the_log_of_calls_is_not_the_programs_growth(user):
    play(user, "pace=2000 churn=500", GPUSHIM_CALLS=4_000_000)
    assert (user.folder / "a.trace").stat().st_size > 30 << 20
    report = gate(user, status=0)
    assert report["findings"] == []
    resident = [sample["resident_bytes"] for sample in report["processes"][0]["timeline"]]
    assert len(resident) >= 16 and max(resident) - min(resident) < 4 << 20
