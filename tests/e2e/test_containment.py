"""Containment keeps a leaking program alive, and changes none of its answers."""

import os
import re
from pathlib import Path

import pytest
from curing import assert_cured, suggest
from harness import APPS, at, places, shim_lines, unwrapped

LEAKING = APPS / "leaking"
ON_REUSER = APPS / "leaking-reuser"
BOTH = {"GPUSHIM_CONTAIN": "events,buffers"}
POCL = {"OCL_ICD_VENDORS": "libpocl.so.2"}
MIB = 2**20


def total(report, kind, field):
    return sum(site[field] for site in report["containment"]["sites"] if site["kind"] == kind)


@pytest.fixture(autouse=True)
def leak_check_that_sees_packed_pointers(user):
    """A slot has 12 bytes, so the pointer in every second one is not aligned."""
    user.env["LSAN_OPTIONS"] = "use_unaligned=1"


def left_alone(report):
    return {
        why: count
        for site in report["containment"]["sites"]
        for why, count in site["left_alone"].items()
    }


def summary(user):
    return unwrapped(user.shimreport("--all").stdout)


def assert_late_uses_are_served(user, command, **variables):
    uncontained = user.run(*command, shim=False, **variables).stdout
    assert user.run(*command, **BOTH, **variables).stdout == uncontained
    report = user.report()
    for kind in ("event", "buffer"):
        assert total(report, kind, "times") > 300
        assert total(report, kind, "late_uses") > 300
        assert total(report, kind, "count") == 0
    assert report["misuse"] == []
    assert report["processes"][0]["objects"] == report["processes"][0]["bytes"] == 0
    assert list((user.home / "tmp").iterdir()) == []


@pytest.mark.threads
@pytest.mark.parametrize("seed", [1, 2])
def test_late_uses_on_a_driver_that_reuses_addresses(user, seed):
    assert_late_uses_are_served(user, [APPS / "late_uses-reuser", seed, 2500, "exact"])


@pytest.mark.unsanitized
def test_late_uses_on_pocl(user):
    assert_late_uses_are_served(user, [APPS / "late_uses", 3, 1200], **POCL)


@pytest.mark.long
@pytest.mark.parametrize("seed", range(10, 30))
def test_late_uses_with_more_seeds(user, seed):
    assert_late_uses_are_served(user, [APPS / "late_uses-reuser", seed, 10000, "exact"])


@pytest.mark.parametrize(
    "memory",
    [
        pytest.param(2 * MIB, marks=pytest.mark.engine("oclgrind")),
        pytest.param(256 * MIB, marks=pytest.mark.long),
    ],
)
def test_a_service_on_a_board_runs_twenty_times_as_long(user, memory):
    board = {"SIMBOARD": f"coral,memory={memory}", "FRAME": memory // 32}
    command = [LEAKING, "service", 20 * 32]
    assert user.run(*command, status=1, **board).stdout == "out of memory after 32 frames\n"
    reference = user.run(*command, shim=False, FIXED=1, **board).stdout
    assert "contain = buffers" in assert_cured(user, *command, reference=reference, **board)
    report = user.report()
    (leak,) = (leak for leak in report["leaks"] if leak["kind"] == "buffer")
    assert (leak["count"], leak["bytes"], leak["growth"]) == (640, 20 * memory, "growing")
    assert places(leak)[0] == at("leaking.c", "frame")
    assert leak["seconds_until_full"] is None
    assert total(report, "buffer", "bytes") > 19 * memory
    late_uses = total(report, "buffer", "late_uses")
    assert late_uses > 50
    assert report["errors"] == []
    assert f"buffers, and served {late_uses} late uses" in summary(user)
    user.shimreport("--html", "page.html")
    assert f"served {late_uses} late uses" in (user.folder / "page.html").read_text()


@pytest.mark.parametrize(
    "device",
    [
        {"REUSER_MEMORY": 3 * 4096},
        {"REUSER_MEMORY": 3 * 4096, "REUSER_LAZY": 1},
        {"GPUSHIM_MEMORY_BUDGET": 3 * 4096},
    ],
)
def test_room_is_made_before_an_allocation_fails(user, device):
    command = [ON_REUSER, "service", 100]
    user.run(*command, status=1, **device)
    cured = user.run(*command, GPUSHIM_CONTAIN="buffers", **device)
    assert cured.stdout == user.run(*command, shim=False).stdout
    assert user.report()["errors"] == []


@pytest.mark.parametrize(("frames_that_fit", "age"), [(4, 2), (20, 5), (1000, 16)])
def test_large_buffers_go_before_the_device_is_full(user, frames_that_fit, age):
    user.run(ON_REUSER, "forgets_events", 50, KEEP=1, REUSER_SIZE=frames_that_fit * 4096, **BOTH)
    assert total(user.report(), "buffer", "count") == 50 - 1 - age


def test_a_buffer_that_the_host_may_not_read_leaves_a_nearly_full_device(user):
    user.run(ON_REUSER, "hides_its_frames", REUSER_MEMORY=3 * 4096 + 1500, **BOTH)


def test_a_refusal_takes_no_profiling_times_for_nothing(user):
    user.run(ON_REUSER, "profiles_and_asks_too_much", REUSER_MEMORY=4096, **BOTH)


@pytest.mark.parametrize(("kinds", "status"), [("buffers", 1), ("events,buffers", 0)])
def test_a_contained_buffer_that_an_event_keeps_alive_still_counts(user, kinds, status):
    variables = {"KEEP": 1, "STAY": 1, "REUSER_PIN": 1, "GPUSHIM_CONTAIN": kinds}
    with user.start(ON_REUSER, "forgets_events", 400, **variables) as service:
        service.stdout.readline()
        user.shimreport("watch", "--count", 1, "--until", "1M", status=status)
    if status:
        assert "the driver has not freed 383 buffers" in summary(user)


@pytest.mark.parametrize(("frames_that_fit", "queue"), [(30, {}), (100, {}), (30, {"PROFILE": 1})])
def test_events_that_keep_buffers_alive(user, frames_that_fit, queue):
    command = [ON_REUSER, "forgets_events", 1000]
    device = {"REUSER_PIN": 1, "REUSER_MEMORY": frames_that_fit * 4096, **queue}
    reference = user.run(*command, shim=False).stdout
    rules = assert_cured(user, *command, reference=reference, **device)
    assert "contain = events" in rules
    assert "contain = buffers" not in rules
    assert [leak["count"] for leak in user.report()["leaks"] if leak["kind"] == "event"] == [1000]


@pytest.mark.unsanitized  # it measures the C library's heap
def test_a_contained_event_costs_at_most_16_bytes(user):
    lines = user.run(ON_REUSER, "cost_of_events", 6144, **BOTH).stdout.splitlines()
    costs = {way: float(cost) for way, cost in map(str.split, lines)}
    print(costs)
    assert len(costs) == 4
    assert max(costs.values()) <= 16
    assert costs["plain"] < 2


def test_a_leak_by_a_retain(user):
    user.run(ON_REUSER, "leaks_by_retaining", **BOTH)
    report = user.report()
    assert [(places(leak)[0], leak["count"]) for leak in report["leaks"]] == [
        (at("leaking.c", "keep"), 400)
    ]
    assert total(report, "event", "count") > 300


@pytest.mark.unsanitized
def test_only_the_first_lap_of_a_long_ring_loses_its_times(user):
    assert user.run(LEAKING, "profiled_ring", 200, **BOTH, **POCL).stdout == "0\n"
    assert user.run(LEAKING, "profiled_ring", 400, **BOTH, **POCL).stdout == f"{400 - 256}\n"
    assert "has lost its profiling times" in summary(user)


@pytest.mark.unsanitized
def test_failed_and_unfinished_events_stay(user):
    command = [LEAKING, "unfinished_events"]
    assert (
        user.run(*command, shim=False, **POCL).stdout == user.run(*command, **BOTH, **POCL).stdout
    )
    assert left_alone(user.report()) == {"failed": 1, "in-use": 1}


@pytest.mark.unsanitized
@pytest.mark.parametrize("is_out_of_order", [0, 1])
def test_what_cannot_be_moved_is_left_alone_and_named(user, is_out_of_order):
    results = user.run(LEAKING, "unmovable", is_out_of_order, **BOTH, **POCL).stdout
    assert results == "10 111 12 1013 2014 15 1016 18 18 19 "
    report = user.report()
    reasons = ["host-memory", "mapped", "parent", "in-use", "argument", "callback"]
    assert left_alone(report) == dict.fromkeys(reasons, 1)
    assert total(report, "buffer", "times") > 350
    assert "Left alone, as over host memory: 1 buffer from clCreateBuffer" in summary(user)


def test_a_leak_in_callbacks_is_left_alone_and_named(user):
    user.run(ON_REUSER, "leaks_in_callbacks", **BOTH)
    assert left_alone(user.report())["in-callback"] > 300


@pytest.mark.threads
def test_a_use_in_the_moment_of_leaving_is_kept(user):
    assert user.run(ON_REUSER, "used_while_leaving", **BOTH).stdout == "in in in 400 35\n"
    report = user.report()
    assert [report["totals"][kind]["held"] for kind in ("event", "buffer")] == [399, 399]
    assert report["misuse"] == []


@pytest.mark.threads
def test_threads_share_the_room_that_is_made(user):
    user.run(ON_REUSER, "threads", REUSER_MEMORY=10 * 4096, **BOTH)
    assert total(user.report(), "buffer", "count") >= 800 - 10


@pytest.mark.long  # the shim waits for ten seconds
def test_a_driver_that_is_held_up_in_a_callback_hangs_nothing(user):
    user.run(LEAKING, "holds_up_the_driver", POCL_MAX_PTHREAD_COUNT=1, **BOTH, **POCL)
    assert left_alone(user.report()) == {"unreadable": 1}


@pytest.mark.unsanitized  # the sanitizers refuse RTLD_DEEPBIND
@pytest.mark.parametrize("when", [os.RTLD_LAZY, os.RTLD_NOW])
@pytest.mark.parametrize(("how", "obstacle"), [(0, None), (os.RTLD_DEEPBIND, "clWaitForEvents")])
def test_a_plugin_that_goes_round_the_shim_keeps_containment_off(user, when, how, obstacle):
    user.run(ON_REUSER, "has_a_plugin", when | how, PLUGIN=APPS / "waiting_plugin.so", **BOTH)
    report = user.report()
    assert report["containment"]["stopped_by"] == obstacle
    assert total(report, "event", "late_uses") == (obstacle is None)


def test_an_unknown_function_keeps_containment_off(user):
    result = user.run(ON_REUSER, "unknown_function", 0, **BOTH)
    assert "leaks are not contained: the program can call clEnqueuePeekACME" in result.stderr
    assert user.report()["containment"] == {
        "events": True,
        "buffers": True,
        "stopped_by": "clEnqueuePeekACME",
        "sites": [],
    }
    assert "Containment is off: the program can call clEnqueuePeekACME" in summary(user)

    user.run(ON_REUSER, "service", 200, LOOK_UP="clEnqueuePeekACME")
    rules = suggest(user).read_text()
    assert "cannot be contained" in rules
    assert "contain =" not in rules


def test_an_unknown_function_that_comes_late_is_served(user):
    user.run(ON_REUSER, "unknown_function", 300, **BOTH)
    report = user.report()
    assert total(report, "event", "times") == 300 - 4 - 64
    assert total(report, "buffer", "late_uses") == 300 - 1 - 16


def test_the_files_have_no_descriptor_and_a_child_cannot_touch_them(user):
    user.run(ON_REUSER, "closes_and_forks", **BOTH)
    assert total(user.report(*user.traces()), "buffer", "times") > 700


@pytest.mark.parametrize(
    ("limit", "words", "most"),
    [
        ({"GPUSHIM_CONTAIN_SIZE": "100K"}, "they may take only 100 KiB", 25),
        ({"GPUSHIM_CONTAIN_FOLDER": "/no/such"}, "in /no/such: No such file or directory", 0),
    ],
)
def test_without_room_on_disk_nothing_is_lost(user, limit, words, most):
    command = [ON_REUSER, "service", 200]
    result = user.run(*command, **BOTH, **limit)
    assert result.stdout == user.run(*command, shim=False).stdout
    assert sum(words in line for line in shim_lines(result)) == 1
    report = user.report()
    assert most - 2 <= total(report, "buffer", "count") <= most
    assert left_alone(report)["no-room"] > 100


def test_a_buffer_that_the_disk_has_changed_is_never_given_back(user):
    assert user.run(ON_REUSER, "bad_disk", **BOTH).stdout == "1: -38\n"
    assert "contained on disk, and could not be brought back" in summary(user)


def test_late_uses_leave_nothing_of_the_files_resident(user):
    with user.start(ON_REUSER, "service", 2000, STAY=1, **BOTH) as service:
        service.stdout.readline()
        maps = Path(f"/proc/{service.pid}/smaps").read_text()
    assert re.findall(r"gpushim-contained.*?^Rss: +(\d+)", maps, re.M | re.S) == ["0"]


def test_a_limit_on_the_size_of_files_raises_no_signal(user):
    user.run("prlimit", "--fsize=131072", ON_REUSER, "service", 200, **BOTH)
    assert total(user.report(), "buffer", "count") > 150


def test_a_second_release_of_a_contained_event_is_named(user):
    user.run(ON_REUSER, "releases_twice", **BOTH)
    (misuse,) = user.report()["misuse"]
    assert (misuse["type"], places(misuse)[0]) == ("double-release", at("leaking.c", "twice"))


@pytest.mark.parametrize(
    ("value", "kinds"),
    [
        ("", None),
        ("off", None),
        (" Buffers, events ", 2),
        ("on", 2),
        ("events", 1),
        ("evnts", None),
    ],
)
def test_the_setting_as_people_type_it(user, value, kinds):
    result = user.run(ON_REUSER, "service", 30, GPUSHIM_CONTAIN=value)
    containment = user.report()["containment"]
    assert kinds == (containment and containment["events"] + containment["buffers"])
    assert ("did you mean events?" in result.stderr) == (value == "evnts")
    assert ("go to disk" in result.stderr) == (kinds == 2)


def test_watch_counts_only_what_is_on_the_device(user):
    with user.start(ON_REUSER, "service", 400, STAY=1, **BOTH) as service:
        service.stdout.readline()
        for threshold, status in {"1M": 0, "300 objects": 0, "50K": 1, "10 objects": 1}.items():
            user.shimreport("watch", "--count", 1, "--until", threshold, status=status)
        for threshold, status in {"50%": 0, "full within 10 minutes": 0, "2%": 1}.items():
            options = "--count", 1, "--capacity", "2M", "--until", threshold
            user.shimreport("watch", *options, status=status)
        user.shimreport("watch", "--count", 1, "--prometheus", "metrics")
        shown = user.shimreport("watch", "--count", 1).stdout
    metrics = (user.folder / "metrics").read_text()
    on_disk = total(user.report(), "buffer", "bytes")
    assert on_disk > MIB
    assert f"Contained, of those: {on_disk // 4096} objects, 1.5 MiB" in shown
    assert re.findall(r"^gpushim_contained_bytes.* (\d+)$", metrics, re.M) == [str(on_disk)]


@pytest.mark.parametrize("how", [{}, {"RETAIN": 1}])
def test_watch_foresees_the_end_of_the_room_on_disk(user, how):
    variables = {"STAY": 1, "GPUSHIM_CONTAIN_SIZE": "100M", **BOTH, **how}
    options = "watch", "--count=1", "--capacity=1M", "--until"
    with user.start(ON_REUSER, "drips", 400, **variables) as service:
        service.stdout.readline()
        user.shimreport(*options, "50%", "--until", "full within 10s", status=0)
        result = user.shimreport(*options, "full within 25 hours", status=1)
    assert "once contained buffers have filled their 100 MiB of disk" in result.stderr


def test_a_suggestion_says_what_would_stay_on_the_device(user):
    user.run(ON_REUSER, "drips", 200, HOST=1)
    rules = suggest(user).read_text()
    assert "cannot be contained: they are over host memory" in rules
    assert "contain =" not in rules
    user.run(ON_REUSER, "drips", 200, VIEW=1)
    assert "sub-buffers" in suggest(user).read_text()


def test_a_rule_for_another_device_contains_nothing(user):
    rules = user.write("my.rules", "[mine]\ndevice = Mali*\ncontain = events, buffers\n")
    user.run(ON_REUSER, "service", 100, GPUSHIM_RULES=rules)
    assert user.report()["containment"]["sites"] == []
