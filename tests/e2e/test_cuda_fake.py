"""CUDA on the fake driver and runtime."""

import pytest
from harness import APPS, FAKE_CUDA, at, places, shim_lines, unwrapped

DRIVER_APP = APPS / "cuda_driver"
SHARED = APPS / "cuda_runtime-shared"


@pytest.fixture(autouse=True)
def fake_cuda(user):
    user.env["LD_LIBRARY_PATH"] = str(FAKE_CUDA)


@pytest.fixture(params=["shared", "static"])
def app(request):
    return APPS / f"cuda_runtime-{request.param}"


def held(report, file):
    return sorted(
        (leak["kind"], leak["count"], leak["bytes"], next(p for p in places(leak) if p[0] == file))
        for leak in report["leaks"]
    )


def test_each_kind_counts_once(user, app):
    assert user.run(app, "one_of_each").stdout == "0 " * 12
    expected = [
        ("device", 100, "device"), ("device", 512, "pitched"), ("device", 1536, "3d"),
        ("managed", 200, "managed"), ("host", 250, "host"), ("registered", 300, "registered"),
        ("array", 160, "array"), ("event", 0, "event"), ("stream", 0, "stream"),
        ("device", 400, "async"),
    ]  # fmt: skip
    report = user.report()
    assert held(report, "cuda_runtime.c") == sorted(
        (kind, 1, size, at("cuda_runtime.c", mark)) for kind, size, mark in expected
    )
    assert {(leak["api"], leak["device"]) for leak in report["leaks"]} == {("cuda", 0)}
    assert report["errors"] == []


def test_a_reset_frees_one_devices_memory_but_not_async(user, app):
    user.run(app, "resets", FAKECUDA="devices=2")
    assert sorted((leak["device"], leak["bytes"]) for leak in user.report()["leaks"]) == [
        (0, 1),
        (1, 400),
    ]


@pytest.mark.parametrize("releases", [1, 2])
def test_contexts_take_their_objects_with_them(user, releases):
    user.run(DRIVER_APP, "contexts", releases)
    expected = [("pool", 0, "pool"), ("device", 2, "pooled")]
    if releases == 1:
        expected += [("device", 4, "primary"), ("module", 0, "module")]
    assert held(user.report(), "cuda_driver.c") == sorted(
        (kind, 1, size, at("cuda_driver.c", mark)) for kind, size, mark in expected
    )


def test_virtual_memory_lasts_while_it_is_mapped(user):
    user.run(DRIVER_APP, "virtual_memory", 1)
    assert held(user.report(), "cuda_driver.c") == [
        ("reservation", 1, 0, at("cuda_driver.c", "reservation")),
        ("virtual", 2, 2000, at("cuda_driver.c", "physical")),
    ]
    user.run(DRIVER_APP, "virtual_memory", 3, GPUSHIM_MEMORY_BUDGET=3000)
    assert user.report()["leaks"] == []
    user.run(DRIVER_APP, "virtual_memory", 3, GPUSHIM_MEMORY_BUDGET=2999, status=3)


def test_lookups_give_the_right_variant(user):
    assert user.run(DRIVER_APP, "lookups").stdout.splitlines()[:5] == [
        "cuMemAlloc 2000 libcuda.so.1",
        "cuMemAlloc 3020 libgpushim.so",
        "cuMemAlloc 50000 libgpushim.so",
        "cuMemAlloc 99000 libcuda.so.1",
        "cuNoSuchThing 12000 null",
    ]
    report = user.report()
    assert sorted(leak["bytes"] for leak in report["leaks"]) == [2, 4, 32, 64, 128]
    assert report["errors"] == []


def test_a_runtimes_routine_refusals_are_no_failures(user):
    result = user.run(DRIVER_APP, "outlives_the_driver", FAKECUDA="exits_first=1")
    assert "failed with" not in result.stderr and "Failed calls: 1." in result.stderr
    report = user.report("--fail-on", "leaks,errors")
    assert [(error["call"], error["name"]) for error in report["suppressed_errors"]] == [
        ("cuMemcpyDtoH", "CUDA_ERROR_DEINITIALIZED")
    ]


def test_a_capture_is_not_disturbed_and_not_ready_is_no_failure(user, app):
    settings = {"GPUSHIM_MEMORY_BUDGET": 1, "GPUSHIM_SPILL": "1M", "GPUSHIM_CHECKSUMS": 9}
    assert user.run(app, "captures", **settings).stdout == "0 0 600 "
    assert user.report()["findings"] == []


@pytest.mark.parametrize("pending", [0, 101])
def test_pitched_memory_on_zluda(user, app, pending):
    capable = user.run(app, "gpu_mat", pending, shim=False).stdout
    assert capable == f"0 0 0 0 0 abcdefghijkl 0 {pending}"
    user.env["FAKECUDA"] = "zluda=1"
    assert user.run(app, "gpu_mat", pending, shim=False).stdout.startswith("801 ")
    assert user.run(app, "gpu_mat", pending, GPUSHIM_REPAIR="off").stdout.startswith("801 ")

    assert user.run(app, "gpu_mat", pending).stdout == capable
    report = user.report()
    assert report["leaks"] == []
    assert [(w["name"], w["count"]) for w in report["workarounds"]] == [
        ("linear-for-pitched", 2),
        ("row-by-row", 3),
    ]


def test_a_budget_forces_out_of_memory(user, app):
    result = user.run(app, "fills", GPUSHIM_MEMORY_BUDGET="5MiB")
    assert result.stdout == "0 0 0 0 0 2 2 2 | 0 5 2 | 1 0 "
    assert any("5 device allocations (5 MiB) from" in line for line in shim_lines(result))
    report = user.report()
    first, *later = report["errors"]
    assert (first["code"], first["count"], first["follows"]) == (2, 3, None)
    assert at("cuda_runtime.c", "fill") in places(first)
    assert "asked for 1 MiB. GPUSHIM_MEMORY_BUDGET allows 5 MiB" in first["explanation"]
    assert {error["follows"] for error in later} == {first["call"]}
    assert len(report["findings"]) == 1


@pytest.mark.parametrize("limit", [{"GPUSHIM_MEMORY_BUDGET": "5M"}, {"FAKECUDA": "memory=5242880"}])
def test_spilling(user, app, limit):
    assert user.run(app, "fills", GPUSHIM_SPILL="2M", **limit).stdout.startswith("0 " * 7 + "2 ")
    assert user.run(app, "fills", GPUSHIM_SPILL="3M", **limit).stdout == "0 " * 8 + "| 0 5 0 | 0 0 "
    report = user.report()
    assert report["workarounds"] == [{"name": "spill", "count": 3, "bytes": 3 << 20}]
    assert report["errors"] == report["leaks"] == []


def test_the_budget_and_spilling_in_opencl(user):
    script = """from lab import *
def fill():
    kept = []
    try:
        while True:
            kept.append(words(1 << 18))
    except cl.MemoryError:
        assert all((read(buffer) == UNTOUCHED).all() for buffer in kept)
        return len(kept)
print(device.global_mem_size >> 20, device.max_mem_alloc_size >> 20, fill(), fill())
try:
    cl.Image(context, 1, cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.FLOAT), (1024, 1024))
except cl.MemoryError:
    print("no image")
"""
    user.env["GPUSHIM_MEMORY_BUDGET"] = "5M"
    assert user.python(script).stdout == "5 5 5 5\nno image\n"
    assert user.python(script, GPUSHIM_SPILL="2M").stdout == "5 5 7 7\nno image\n"
    assert "4 allocations (4 MiB in all) went to system" in unwrapped(user.shimreport().stdout)


@pytest.mark.parametrize(
    "variables, explanation",
    [
        (
            {"FAKECUDA": "version=11040"},
            "too old: it goes up to CUDA 11.4, and the program was built with 12.0",
        ),
        ({"FAKECUDA": "devices=0"}, "found no device"),
        ({"LD_LIBRARY_PATH": FAKE_CUDA / "runtime"}, "No NVIDIA driver is installed"),
    ],
)
def test_start_up_failures(user, variables, explanation):
    without = user.run(SHARED, "one_of_each", shim=False, **variables).stdout
    assert user.run(SHARED, "one_of_each", **variables).stdout == without
    (finding,) = user.report()["findings"]
    assert explanation in finding["title"]


def test_a_module_for_another_gpu(user):
    user.run(DRIVER_APP, "loads_ptx", FAKECUDA="capability=53")
    (error,) = user.report()["errors"]
    assert (
        "The module holds compute_90a. The device has compute capability 5.3"
        in error["explanation"]
    )
    assert "code=sm_53, using CUDA 7.0 to 12.9" in error["advice"]


def test_two_runtimes_keep_their_own_callers(user):
    source = user.write(
        "version.c",
        "int cudaRuntimeGetVersion(int *); "
        "int ask(void) { int v; cudaRuntimeGetVersion(&v); return v; }",
    )
    for major in (11, 12):
        runtime = FAKE_CUDA / f"runtime/libcudart.so.{major}"
        user.run(
            "cc",
            "-shared",
            "-fPIC",
            source,
            runtime,
            f"-Wl,-rpath,{runtime.parent}",
            "-o",
            f"{major}.so",
            shim=False,
        )
    script = """import ctypes
print([ctypes.CDLL(f"./{major}.so", ctypes.RTLD_GLOBAL).ask() for major in (11, 12, 11)])"""
    assert (
        user.python(script, shim=False).stdout
        == user.python(script).stdout
        == "[11000, 12000, 11000]\n"
    )


def test_hip_shares_the_tables(user):
    library = """#include <stdlib.h>
        int hipMalloc(void **p, size_t n) { return n > 999 ? 2 : !(*p = malloc(n)); }
        int hipHostMalloc(void **p, size_t n) { return !(*p = malloc(n)); }
        int hipFree(void *p) { return 0; }
        int hipDeviceReset(void) { return 0; }"""
    user.run("cc", "-shared", "-fPIC", user.write("hip.c", library), "-o", "hip.so", shim=False)
    script = """from ctypes import *
hip, p = CDLL("./hip.so"), c_void_p()
hip.hipMalloc(byref(p), c_size_t(1)); hip.hipDeviceReset()
hip.hipMalloc(byref(p), c_size_t(2)); hip.hipFree(p)
hip.hipMalloc(byref(p), c_size_t(4)); hip.hipHostMalloc(byref(p), c_size_t(8))
hip.hipMalloc(byref(p), c_size_t(1000))"""
    user.python(script)
    report = user.report()
    assert [(leak["api"], leak["kind"], leak["bytes"]) for leak in report["leaks"]] == [
        ("hip", "host", 8),
        ("hip", "device", 4),
    ]
    assert [(error["api"], error["code"], error["place"]) for error in report["errors"]] == [
        ("hip", 2, "app.py:6")
    ]


def test_the_real_hip_library_on_its_error_path(user):
    script = """from ctypes import *
hip, p, n = CDLL("libamdhip64.so.5"), c_void_p(), c_int()
print(hip.hipGetDeviceCount(byref(n)), hip.hipMalloc(byref(p), c_size_t(8)), p.value)
print(hip.hipPeekAtLastError(), hip.hipGetLastError(), hip.hipGetLastError())"""
    without = user.python(script, shim=False).stdout
    assert user.python(script).stdout == without
    first = user.report()["errors"][0]
    assert (first["api"], first["call"], first["place"]) == ("hip", "hipGetDeviceCount", "app.py:3")
    assert first["code"] == int(without.split()[0]) != 0
    assert first["name"].startswith("hipError")
