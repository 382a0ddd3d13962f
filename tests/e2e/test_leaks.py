"""What is reported as held, and what the report makes of it."""

import re

import pytest
from harness import APPS, at, places, shim_lines, unwrapped

OBJECTS = APPS / "objects"
ON_NULL = APPS / "objects-null"


def held(report):
    return sorted(
        (leak["kind"], leak["count"], leak["bytes"], places(leak)[0]) for leak in report["leaks"]
    )


def here(mark):
    return at("objects.c", mark)


def types(report):
    return [finding["type"] for finding in report["findings"]]


def test_a_leaked_buffer_has_its_bytes_file_and_line(user):
    user.run(APPS / "leaky")
    (leak,) = user.report()["leaks"]
    assert (leak["api"], leak["kind"], leak["count"], leak["bytes"]) == (
        "opencl",
        "buffer",
        12,
        3686400,
    )
    assert places(leak)[:2] == [at("leaky.c", "scratch"), at("leaky.c", "loop")]
    assert [frame["function"] for frame in leak["stack"][:2]] == ["process_frame", "main"]
    summary = user.shimreport("--fail-on", "leaks", status=1).stdout
    assert "12 buffers (3.5 MiB) were never released" in summary
    assert f"process_frame (leaky.c:{at('leaky.c', 'scratch')[1]})" in summary

    user.run(APPS / "leaky", "corrected")
    assert "Nothing is wrong" in user.shimreport("--fail-on", "leaks,errors").stdout


def test_events_leaked_from_csharp(user):
    mono = {"MONO_ENV_OPTIONS": "--jitmap", "MONO_DEBUG": "disable_omit_fp"}
    assert user.run("mono", APPS / "EventLeak.exe", **mono).stdout == "1680\n"
    report = user.report()
    assert sorted((leak["kind"], leak["call"], leak["count"]) for leak in report["leaks"]) == [
        ("event", "clEnqueueNDRangeKernel", 20),
        ("event", "clEnqueueReadBuffer", 20),
        ("event", "clEnqueueWriteBuffer", 160),
    ]
    for leak in report["leaks"]:
        assert leak["stack"][1]["function"].startswith("EventLeak:Compute")
    summary = unwrapped(user.shimreport().stdout)
    assert "1. 200 events were never released" in summary
    assert "All 180 buffers were released; the events were not" in summary
    assert "The same program is compiled 20 times" in summary


def test_one_of_each_kind(user):
    user.run(OBJECTS, "one_of_each", SIMBOARD="pocl")
    without_bytes = [
        "context",
        "event",
        "kernel",
        "mapping",
        "program",
        "queue",
        "sampler",
        "sub-device",
    ]
    assert held(user.report()) == sorted(
        [(kind, 1, 0, here(kind)) for kind in without_bytes]
        + [
            ("buffer", 1, 4096, here("buffer")),
            ("buffer", 1, 0, here("sub")),
            ("image", 1, 512, here("image")),
            ("image", 1, 0, here("view")),
            ("svm", 1, 1000, here("svm")),
        ]
    )
    assert "1 mapping was never unmapped" in user.shimreport().stdout


def test_pipes_and_imports(user):
    user.run(ON_NULL, "imports")
    assert held(user.report()) == [
        ("buffer", 1, 0, here("gl")),
        ("buffer", 1, 64, here("extension")),
        ("image", 1, 256, here("nested")),
        ("image", 1, 4096, here("egl")),
        ("pipe", 1, 1600, here("pipe")),
    ]


def test_a_tidy_program_has_no_findings(user):
    user.run(OBJECTS, "all_released", SIMBOARD="pocl")
    assert user.report()["findings"] == []


def test_an_unmatched_retain_is_reported_where_it_was_made(user):
    user.run(OBJECTS, "unmatched_retain")
    report = user.report()
    assert held(report) == [("buffer", 1, 512, here("retain"))]
    assert places(report["leaks"][0], "made_at")[0] == here("retained")


def test_an_object_met_through_a_query(user):
    user.run(OBJECTS, "met_through_query")
    report = user.report()
    assert held(report) == [("program", 1, 0, here("queried"))]
    assert report["misuse"] == []


def test_misuse(user):
    result = user.run(ON_NULL, "misuse")
    assert sum("already released buffer" in line for line in shim_lines(result)) == 2
    report = user.report()
    assert [
        (one["type"], places(one)[0], places(one["object"])[0]) for one in report["misuse"]
    ] == [
        ("use-after-release", here("use"), here("misused")),
        ("double-release", here("double"), here("misused")),
    ]
    assert report["leaks"] == []


@pytest.mark.parametrize("times, findings", [(2, []), (9, ["repeated-build"])])
def test_repeated_builds(user, times, findings):
    user.run(ON_NULL, "recompile", times)
    assert types(user.report()) == [*findings, "nothing-launched"]


def test_a_failing_build_has_its_log(user):
    user.run(OBJECTS, "bad_source", 6)
    (error,) = user.report()["errors"]
    assert (error["name"], error["count"], places(error)[0]) == (
        "CL_BUILD_PROGRAM_FAILURE",
        6,
        here("build"),
    )
    summary = unwrapped(user.shimreport("--fail-on", "errors", status=1).stdout)
    assert "no_such_name" in summary
    assert "compiled 6 times, and fails every time" in summary
    assert types(user.report()) == ["failed-call"]


def test_growing_events_outrank_a_large_buffer(user):
    user.run(ON_NULL, "events_and_a_table", 100)
    report = user.report()
    assert [(leak["kind"], leak["growth"]) for leak in report["leaks"]] == [
        ("event", "growing"),
        ("buffer", "once"),
    ]
    assert types(report) == ["growing-leak", "leak"]


def test_events_that_keep_released_buffers_alive(user):
    user.run(ON_NULL, "events_and_a_table", 100, NULLCL_PIN=1)
    (unfreed,) = user.report()["unfreed"]
    assert (unfreed["count"], unfreed["bytes"]) == (100, 102400)
    assert (places(unfreed["object"])[0], places(unfreed["holder"])[0]) == (
        here("pinned"),
        here("pin"),
    )
    assert "still referred to by events" in unwrapped(user.shimreport().stdout)


def test_a_sub_buffer_that_keeps_its_parent_alive(user):
    user.run(OBJECTS, "parent_of_a_leak")
    (unfreed,) = user.report()["unfreed"]
    assert (unfreed["bytes"], places(unfreed["holder"])[0]) == (8192, here("child"))


def test_a_steady_leak_has_a_rate(user):
    user.run(ON_NULL, "steady_leak", 100)
    report = user.report()
    (leak,) = report["leaks"]
    seconds = report["processes"][0]["seconds"]
    assert leak["growth"] == "growing"
    assert leak["per_second"] == pytest.approx(100 / seconds, rel=0.3)
    assert leak["seconds_until_full"] == pytest.approx((4096 - 100) / leak["per_second"], rel=0.01)
    assert "the device is full in" in unwrapped(user.shimreport().stdout)


def test_a_pool_made_at_the_start_is_not_growing(user):
    user.run(ON_NULL, "pool_then_work", 100)
    assert [(leak["count"], leak["growth"]) for leak in user.report()["leaks"]] == [(20, "once")]


@pytest.mark.parametrize("lost, findings", [(0, []), (1 << 19, ["hidden-growth"])])
def test_growth_although_counts_balance(user, lost, findings):
    user.run(ON_NULL, "balanced", 200, NULLCL_LEAK=lost)
    assert types(user.report()) == findings


def test_the_peak_and_who_held_it(user):
    user.run(ON_NULL, "peak")
    report = user.report()
    assert report["processes"][0]["peak_bytes"] == 51000
    assert [holder["bytes"] for holder in report["peak_holders"]] == [50000, 1000]
    assert places(report["peak_holders"][0])[0] == here("peak")


def test_holders_are_printed_when_an_allocation_fails(user):
    assert re.search(
        r"clCreateBuffer failed with CL_MEM_OBJECT_ALLOCATION_FAILURE.*\n"
        r"(gpushim: .*\n)*gpushim: the largest holders.*\n"
        r".*16 buffers \(256 MiB\) from clCreateBuffer at objects\+0x.*\nthe program goes on",
        user.run(OBJECTS, "exhaust").stderr,
    )


CLEAN_OPENCV = """import cv2, numpy as np, os
image = np.arange(64 * 64, dtype=np.uint8).reshape(64, 64)
kept = []
for _ in range(20):
    result = cv2.blur(cv2.UMat(image), (3, 3))
    result.get()
"""
CLEAN_PYOPENCL = """import lab, numpy as np, os, pyopencl.array as array
kept = []
for _ in range(20):
    result = array.to_device(lab.queue, np.ones(100, np.float32)) * 2
    assert array.sum(result).get() == 200
"""


@pytest.mark.parametrize("script", [CLEAN_OPENCV, CLEAN_PYOPENCL], ids=["opencv", "pyopencl"])
def test_fail_on_leaks_knows_the_libraries(user, script):
    user.python(script, OPENCV_OPENCL_BUFFERPOOL_LIMIT="16MB")
    user.shimreport("--fail-on", "leaks,errors")

    user.python(script + "    kept.append(result)\nos._exit(0)\n")
    user.shimreport("--fail-on", "leaks", status=1)
    worst = next(leak for leak in user.report()["leaks"] if leak["kind"] == "buffer")
    assert worst["count"] == 20
    assert ("app.py", script.count("\n") - 1) in places(worst)


@pytest.mark.parametrize(
    "conditions, is_suppressed",
    [
        ("function = process_*", True),
        ("kind = buffer\nfile = leaky.c\nmax-count = 12", True),
        ("module = leaky\ncall = clCreateBuffer\nwhen = exit", True),
        ("kind = event\nfile = leaky.c", False),
        ("file = leaky.c\nmax-bytes = 1000", False),
        ("error = *", False),
    ],
)
def test_suppression_files(user, conditions, is_suppressed):
    user.run(APPS / "leaky")
    file = user.write("known.suppress", f"[mine]\n{conditions}\n")
    user.shimreport("--suppress", file, "--fail-on", "leaks", status=0 if is_suppressed else 1)
    suppressed = user.report("--suppress", file)["suppressed"]
    assert [leak["suppressed_by"] for leak in suppressed] == ["mine"] * is_suppressed
