"""A program that never repeats itself leaves the shim bounded, and its report right."""

import json
import os

import pytest
from harness import (
    APPS,
    FAKE_CUDA,
    NULL_DRIVER,
    PYTHON,
    SANITIZE,
    SOURCES,
    at,
    places,
    shim_lines,
    unwrapped,
)
from test_repair import play, repairs

LONG_RUN = APPS / "long_run-null"
LIMIT = 10_000
MIB = 1 << 20


def long_run(user, *arguments, **options):
    result = user.run(LONG_RUN, *arguments, LD_LIBRARY_PATH=FAKE_CUDA, **options)
    return json.loads(result.stdout), shim_lines(result)


def assert_bounded(user, cost, trace_mib):
    """The limits are reached in the first half of each run."""
    (trace,) = user.traces()
    assert trace.stat().st_size <= trace_mib * MIB
    # A sanitizer holds on to memory that is freed.
    assert SANITIZE or (cost["kib"] < 16 * 1024 and cost["second_half_kib"] < 256), cost


def total(entries, field="count"):
    return sum(entry[field] for entry in entries)


def assert_merged(report, *limits):
    for limit in limits:
        (warning,) = (warning for warning in report["warnings"] if f"keeps {limit}." in warning)
        assert "merged" in warning and "Totals are right" in warning


def assert_late_faults_are_seen(report):
    (leak,) = report["leaks"]
    assert (leak["count"], leak["bytes"]) == (100, 100_000)
    assert at("long_run.c", "late_leak") in places(leak)
    (query,) = (error for error in report["errors"] if error["call"] == "clGetDeviceInfo")
    assert at("long_run.c", "late_call") in places(query)
    assert "refused-launch" in {finding["type"] for finding in report["findings"]}


def test_sources(user):
    cost, _ = long_run(user, "sources", 21_000, "faults")
    assert_bounded(user, cost, 3)
    report = user.report()
    assert (total(report["repairs"]), total(report["refusals"])) == (21_000, 1)
    assert {(each["strategy"], each["reason"]) for each in report["repairs"]} == {("resize", None)}
    (merged,) = (each for each in report["repairs"] if each["count"] > 1)
    assert (merged["kernel"], merged["requested"], merged["count"]) == ("k0", [], 21_000 - LIMIT)
    assert_merged(report, "10,000 different builds", "10,000 kinds of repaired or refused launch")
    assert_late_faults_are_seen(report)
    assert "repeated-build" not in {finding["type"] for finding in report["findings"]}


@pytest.mark.unsanitized  # a sanitizer keeps freed memory, which is reported as growth
def test_options_and_each_view_of_merging(user):
    cost, _ = long_run(user, "options", 70_000)
    assert_bounded(user, cost, 3)
    report = user.report()
    assert report["findings"] == [] and total(report["kernels"], "launches") == 70_000
    assert_merged(report, "10,000 different builds", "2 MiB of build options")
    summary = unwrapped(user.shimreport("--fail-on", "leaks,errors", "--html", "page.html").stdout)
    summary += unwrapped(user.shimreport().stdout)
    assert all(warning in summary for warning in report["warnings"])
    assert "10,000 different builds" in (user.folder / "page.html").read_text()


@pytest.mark.parametrize("scenario", ["names", "cuda_names"])
def test_kernel_names(user, scenario):
    cost, _ = long_run(user, scenario, 90_000, "faults")
    assert_bounded(user, cost, 4)
    report = user.report()
    launches = {kernel["name"]: kernel["launches"] for kernel in report["kernels"]}
    assert launches == {"(merged)": 90_000 - LIMIT, **{f"k{n}": 1 for n in range(LIMIT)}}
    assert_merged(report, "10,000 kernels")
    assert_late_faults_are_seen(report)


@pytest.mark.parametrize(
    "scenario, outcome", [("resized_sizes", "repairs"), ("refused_sizes", "refusals")]
)
def test_sizes(user, scenario, outcome):
    cost, lines = long_run(user, scenario, 21_000)
    assert_bounded(user, cost, 2)
    assert cost["refused"] == (21_000 if outcome == "refusals" else 0)
    report = user.report()
    assert (total(report[outcome]), len(report[outcome])) == (21_000, LIMIT + 1)
    assert sum("asks for groups" in line for line in lines) == 100
    assert sum("some are left out" in line for line in lines) == 1


def test_failures_of_different_kernels(user):
    cost, lines = long_run(user, "failures", 14_000, "faults")
    assert cost["refused"] == 14_001 and len(lines) < 110
    report = user.report()
    assert total(report["refusals"]) == 14_001 and report["repairs"] == []
    assert total(error for error in report["errors"] if error["code"] == -54) == 14_001
    assert len(report["errors"]) == LIMIT + 3 and len(report["refusals"]) == LIMIT * 5 // 4 + 1
    assert_merged(report, "10,000 kinds of failure")
    assert_late_faults_are_seen(report)


def test_one_kind_of_line_does_not_silence_another(user):
    _, lines = long_run(user, "resized_sizes", 300, "faults")
    assert sum("Not repaired" in line for line in lines) == 1
    _, lines = long_run(user, "resized_sizes", 300, GPUSHIM_LOG="verbose")
    assert sum("Repaired: resize" in line for line in lines) == 300


def test_variants_go_with_their_decisions(user):
    cost, _ = long_run(user, "virtualised_sizes", 1500)
    assert_bounded(user, cost, 1)
    assert cost["refused"] == 0


@pytest.mark.threads
def test_threads_that_evict_what_others_use(user):
    cost, _ = long_run(user, "shared_sizes", 1)
    assert cost["refused"] == 0 and total(user.report()["repairs"]) == 4 * 600


def test_short_lived_threads(user):
    cost, _ = long_run(user, "threads", 3000)
    assert_bounded(user, cost, 1 / 16)
    assert user.report()["totals"]["buffer"]["made"] == 3000


def test_python_files(user):
    result = user.run(PYTHON, SOURCES / "generated_files.py", NULL_DRIVER, 20_000)
    assert_bounded(user, json.loads(result.stdout), 6)
    report = user.report()
    assert report["totals"]["buffer"]["made"] == 20_100
    assert_merged(report, "1 MiB of names of Python files and functions")
    (leak,) = report["leaks"]
    assert leak["count"] == 100 and at("generated_files.py", "late_leak") in places(leak)


def test_an_evicted_decision_is_made_again_with_the_same_result(user):
    script = """
        k = kernel(IDS, options="-cl-uniform-work-group-size")
        assert_repaired(k)
        for size in range(300, 600):
            assert_refused(k, [size + 1], [size])
        assert_repaired(k)
    """
    play(user, script, SIMBOARD="pocl")
    assert len(user.report()["refusals"]) == 300
    assert repairs(user) == [("virtualise", [256], 2)]


def test_kernels_that_share_an_analysis_each_get_their_own_repair(user):
    script = '''
        source = """
            #ifdef __OPENCL_VERSION__
            uint place(void) { return get_local_id(0); }
            #else
            uint place(void) { return 0; }
            #endif
            void meet(void) { barrier(CLK_LOCAL_MEM_FENCE); }
            #pragma OPENCL FP_CONTRACT OFF
            constant uint one = 1;
            kernel void blind(global uint *o) { o[get_global_id(0)] = get_global_id(0) % 1024; }
            kernel void ids(global uint *o) { o[get_global_id(0)] = place() * one; }
            kernel void more_ids(global uint *o) { o[get_global_id(0)] = place(); }
            kernel void unknown(global uint *o) { o[get_global_id(0)] = __builtin_abs(1); }
            kernel void peers(global uint *o) {
                local uint t[1024];
                t[1023 - place()] = 1023 - place() * one;
                meet();
                o[get_global_id(0)] = t[place()];
            }"""
        program = build(source)
        assert_refused(cl.Kernel(program, "unknown"))
        for name in ("peers", "blind", "ids", "more_ids"):
            assert_repaired(cl.Kernel(program, name))
    '''
    # With no cache on disk, a second probe or a second variant would have to be built.
    lines = shim_lines(play(user, script, GPUSHIM_FOLD="", GPUSHIM_CACHE_SIZE=1))
    assert sum("building a probe" in line for line in lines) == 1
    assert sum("building a repair" in line for line in lines) == 2
    assert {each["kernel"]: each["strategy"] for each in user.report()["repairs"]} == {
        "blind": "resize", "ids": "virtualise", "more_ids": "virtualise", "peers": "fold",
    }  # fmt: skip


def test_the_fold_tool_gets_only_what_its_kernel_reaches(user):
    tool = user.write("tool", '#!/bin/sh\ncat > "$0.$1"\necho "declined: it is a test"\n')
    tool.chmod(0o755)
    long_run(user, "folded_kernels", 3, GPUSHIM_FOLD=tool)
    for number in range(3):
        code = (user.folder / f"tool.k{number}").read_text()
        assert (
            code.count("kernel void") == 1 and f"#line {number + 1}\nkernel void k{number}(" in code
        )


@pytest.mark.unsanitized
def test_the_largest_source_is_analysed_in_memory_that_is_given_back(user):
    cost, _ = long_run(user, "bytes", 8 * MIB)
    assert repairs(user) == [("virtualise", [256, 1], 1)]
    # While the program lives, the shim has three copies of its source.
    assert cost["kib"] < 4 * 8 * 1024 and cost["released_kib"] < 4 * 1024, cost


def test_a_larger_source_is_refused_without_being_read(user):
    cost, lines = long_run(user, "bytes", 8 * MIB + 1)
    assert cost["refused"] == 1 and (SANITIZE or cost["peak_kib"] < 4 * 8 * 1024)
    assert "its source is larger than 8 MiB" in lines[0] and "A rule can force resize" in lines[0]
    rule = user.write("forced.rules", "[large]\nkernel = k0\nforce = resize\n")
    assert long_run(user, "bytes", 8 * MIB + 1, GPUSHIM_RULES=rule)[0]["refused"] == 0


def test_the_cache_evicts_the_least_recently_used_but_no_mark(user):
    tool = user.write("tool", '#!/bin/sh\necho "$1" >> "$0.log"\necho "declined: it is a test"\n')
    tool.chmod(0o755)
    folder = user.home / "cache/gpushim"

    def folded_afresh(kernels):
        log = user.write("tool.log", "")
        long_run(user, "folded_kernels", kernels, GPUSHIM_FOLD=tool, GPUSHIM_CACHE_SIZE="32K")
        assert len(list(folder.glob("fold-*"))) <= 8
        return log.read_text().split()

    assert len(folded_afresh(6)) == 6
    kept = [folder / "building-0123456789abcdef-AbCdEf", folder / "notes.txt"]
    for path in kept:
        path.write_text("x" * 100_000)
    for path in folder.iterdir():
        os.utime(path, (0, 0))
    assert folded_afresh(2) == []
    for number in range(2):
        (folder / f"binary-{number:016x}").write_text("x")
    abandoned = folder / "binary-0123456789abcdef.AbCdEf"
    abandoned.write_text("x")
    os.utime(abandoned, (0, 0))
    long_run(user, "folded_programs", 4, GPUSHIM_FOLD=tool, GPUSHIM_CACHE_SIZE="32K")
    assert all(path.exists() for path in kept) and not abandoned.exists()
    assert folded_afresh(3) == ["k2"]
