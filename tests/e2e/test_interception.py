"""Calls are seen once, however they arrive, and a process with no GPU calls notices nothing."""

import re
import subprocess

import pytest
from harness import APPS, NULL_DRIVER, PRELOAD, PYTHON, ROOT, SANITIZE, SHIM, places, shim_lines

TABLE = re.findall(r"^API\((\w+), (\w+)", (ROOT / "shim/opencl/driver/api.def").read_text(), re.M)


def exported(library):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return {line.split()[2].split("@")[0] for line in listing.splitlines() if " T " in line}


def test_the_exports_are_the_loaders_api():
    loader = subprocess.check_output(["cc", "-print-file-name=libOpenCL.so"], text=True).strip()
    opencl = {name for name in exported(SHIM) if name.startswith("cl")}
    layer = {"clGetLayerInfo", "clInitLayer", "clInitLayerWithProperties"}
    assert opencl == {name for name, linkage in TABLE if linkage == "CORE"} | layer
    assert exported(loader) <= opencl
    others = {
        name
        for name in exported(SHIM)
        if not re.match(r"cl[A-Z]|cu[A-Z]|_*cuda|(__|_Z\d+)?hip|nvrtc", name)
    }
    assert others == {"dlsym", "dlopen", "dlclose", "__asan_default_options", "gpushim_join_loader"}


def test_every_released_export_is_still_there():
    released = set((ROOT / "tests/samples/exports-1.txt").read_text().split())
    assert len(released) > 1000
    assert released <= exported(SHIM)


@pytest.mark.parametrize("route", ["handle", "default", "extension"])
def test_every_failing_call_is_recorded_once(user, route):
    command = (APPS / "every_call", NULL_DRIVER, route)
    failed = user.run(*command, NULLCL_FAIL=1, shim=False).stdout.split()
    assert len(failed) > 130
    assert user.run(*command, NULLCL_FAIL=1).stdout.split() == failed
    recorded = [(error["call"], error["count"]) for error in user.report()["errors"]]
    assert sorted(recorded) == sorted(
        (name, 1) for name in [*failed, "clSVMAlloc", "clSVMAllocARM"]
    )


def test_a_vendor_library_opened_by_path(user):
    script = f"""import ctypes
vendor = ctypes.CDLL({str(NULL_DRIVER)!r}, ctypes.RTLD_LOCAL)
size = ctypes.c_size_t
vendor.clCreateImage2D(None, size(0), None, size(8), size(4), size(0), None, None)
print(hasattr(vendor, "clNoSuchFunction"), hasattr(ctypes.CDLL(None), "clCreateBuffer"))
"""
    assert user.python(script).stdout == "False False\n"
    (leak,) = user.report()["leaks"]
    assert (leak["call"], leak["count"], leak["bytes"]) == ("clCreateImage2D", 1, 128)
    assert ("app.py", 4) in places(leak)


def test_two_libraries_in_one_process(user):
    script = f"""import ctypes, lab
vendor = ctypes.CDLL({str(NULL_DRIVER)!r})
vendor.clCreateBuffer(None, ctypes.c_size_t(0), ctypes.c_size_t(11), None, None)
print(lab.read(lab.words(1)))
"""
    assert user.python(script).stdout == f"[{0xDEADBEEF}]\n"
    report = user.report()
    assert report["totals"]["buffer"]["made"] == 2
    assert [leak["bytes"] for leak in report["leaks"]] == [11]


def test_many_libraries_in_one_process(user):
    script = f"""import ctypes, shutil
for size in range(1, 9):
    vendor = ctypes.CDLL(shutil.copy({str(NULL_DRIVER)!r}, f"./vendor{{size}}.so"))
    vendor.clCreateBuffer(None, ctypes.c_size_t(0), ctypes.c_size_t(size), None, None)
"""
    user.python(script)
    assert [(leak["count"], leak["bytes"]) for leak in user.report()["leaks"]] == [(8, 36)]


def compiled(user, name, source, *flags):
    user.run("cc", "-w", user.write(f"{name}.c", source), *flags, "-o", name, shim=False)
    return user.folder / name


def test_a_function_that_nothing_defines_fails_politely(user):
    source = """int clFinish(void *) __attribute__((weak));
        void *clCreateUserEvent(void *, int *) __attribute__((weak));
        int cuInit(unsigned) __attribute__((weak));
        int printf(const char *, ...);
        int main(void) {
            int code = 0;
            void *event = clCreateUserEvent(0, &code);
            printf("%d %p %d %d", clFinish(0), event, code, cuInit(0));
        }"""
    assert user.run(compiled(user, "weak", source, "-fPIE", "-pie")).stdout == "-59 (nil) -59 801"
    failed = {error["call"] for error in user.report()["errors"]}
    assert failed == {"clFinish", "clCreateUserEvent"}


def test_words_and_reals_reach_a_cuda_function_unchanged(user):
    words = [f"w{n}" for n in range(16)]
    head = f"(float low, {', '.join(f'long {word}' for word in words)}, double high)"
    body = f"""{{ printf("%g {"%ld " * 16}%g\\n", low, {", ".join(words)}, high); return 0; }}"""
    library = f"#include <stdio.h>\nint cuInit{head} {body}"
    driver = compiled(user, "libcuda.so", library, "-shared", "-fPIC")
    arguments = f"(0.5f, {', '.join(map(str, range(16)))}, 2.25)"
    program = f"""#include <dlfcn.h>
        int cuInit{head};
        int main(void) {{
            cuInit{arguments};
            ((__typeof__(&cuInit))dlsym(dlopen("{driver}", RTLD_NOW), "cuInit")){arguments};
        }}"""
    result = user.run(compiled(user, "app", program, driver, "-ldl"), GPUSHIM_CALLS=9)
    assert result.stdout == f"0.5 {' '.join(map(str, range(16)))} 2.25\n" * 2
    assert user.shimreport("calls").stdout.count("cuInit") == 2


def test_a_flood_of_lookups_leaves_stubs_for_what_matters(user):
    functions = "".join(f"int cuExtra{n}(void) {{ return 0; }}" for n in range(2100))
    library = f"""{functions} int cuInit(unsigned flags) {{ return 0; }}
        int cuMemAlloc_v2(void **made, long size) {{ *made = (void *)64; return 0; }}"""
    compiled(user, "libcuda.so", library, "-shared", "-fPIC")
    script = """from ctypes import *
driver = CDLL("./libcuda.so")
assert not any(driver[f"cuExtra{n}"]() for n in range(2100))
driver.cuMemAlloc_v2(byref(c_void_p()), c_size_t(7))"""
    assert "cannot watch" not in user.python(script).stderr
    assert [leak["bytes"] for leak in user.report()["leaks"]] == [7]


def test_calls_inside_a_call_are_seen_only_if_to_an_api_beneath(user):
    library = """void *clCreateBuffer(void *, long, long, void *, int *);
        int hipHostMalloc(void **p, long size) { *p = clCreateBuffer(0, 0, 3, 0, 0); return 0; }
        int hipMalloc(void **p, long size) { int code = hipHostMalloc(p, 1); ++*p; return code; }"""
    flags = ("-shared", "-fPIC", NULL_DRIVER, f"-Wl,-rpath,{NULL_DRIVER.parent}")
    hip = compiled(user, "libhip.so", library, *flags)
    program = "int hipMalloc(void **, long); int main(void) { void *p; return hipMalloc(&p, 5); }"
    user.run(compiled(user, "app", program, hip))
    leaks = {(leak["call"], leak["bytes"]) for leak in user.report()["leaks"]}
    assert leaks == {("hipMalloc", 5), ("clCreateBuffer", 3)}


@pytest.mark.parametrize(
    "command",
    [
        ["ls", "-l", "/usr", "/no/such/file"],
        ["git", "hash-object", "/etc/passwd"],
        [PYTHON, "-c", "import ctypes, os, ssl; print(os.listdir('/proc/self/task') == [str(os.getpid())])"],  # noqa: E501
        [APPS / "bystander"],
    ],
    ids=["ls", "git", "python", "dlsym"],
)  # fmt: skip
def test_a_process_with_no_gpu_calls(user, command):
    files = sorted(user.home.rglob("*")) + [user.log]
    # With a sanitizer, its runtime is in both runs.
    others = PRELOAD.replace(str(SHIM), "") if SANITIZE else ""
    without = user.run(*command, status=None, LD_PRELOAD=others)
    under = user.run(*command, status=without.returncode, GPUSHIM_MISSPELT="1")
    assert (under.stdout, under.stderr) == (without.stdout, without.stderr)
    for log in user.home.glob("asan.*") if SANITIZE else ():  # of the program's own leaks
        log.unlink()
    assert sorted(user.home.rglob("*")) == sorted(files)


def test_settings_are_checked(user):
    result = user.run(APPS / "leaky", GPUSHIM_REPIAR="off", GPUSHIM_LOG="verbos")
    assert sorted(shim_lines(result)[:2]) == [
        "gpushim: GPUSHIM_LOG=verbos is not one of quiet|normal|verbose; did you mean verbose? "
        "Using normal.",
        "gpushim: GPUSHIM_REPIAR is not a setting; did you mean GPUSHIM_REPAIR?",
    ]
    assert user.run(APPS / "leaky", GPUSHIM_LOG="quiet").stderr == ""


def test_the_manual_lists_every_setting(user):
    table = (ROOT / "shim/formats/settings.def").read_text()
    manual = (ROOT / "docs/settings.md").read_text()
    assert manual == user.run(ROOT / "scripts/settings-manual", shim=False).stdout
    for variable in re.findall(r'"(GPUSHIM_\w+)",', table):
        assert variable in manual
        assert variable in user.shimreport("run", "--help").stdout


def test_images_and_rectangles_count_in_their_own_direction(user):
    script = """from lab import *
import numpy
pixels = numpy.zeros((4, 4, 4), numpy.uint8)
rgba = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8)
image = cl.Image(context, cl.mem_flags.READ_WRITE, rgba, (4, 4))
cl.enqueue_copy(queue, image, pixels, origin=(0, 0), region=(4, 4))
cl.enqueue_copy(queue, pixels, image, origin=(0, 0), region=(4, 1))
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 64)
corner = dict(buffer_origin=(0, 0), host_origin=(0, 0))
cl.enqueue_copy(queue, buffer, pixels, region=(3, 2), **corner)
cl.enqueue_copy(queue, pixels, buffer, region=(1, 1), **corner)
"""
    user.python(script)
    usage = user.report()["usage"]
    assert (usage["bytes_to_device"], usage["bytes_to_host"]) == (64 + 6, 16 + 1)


def test_a_library_that_is_loaded_a_hundred_times_does_not_use_up_the_stubs(user):
    script = f"""
import _ctypes, ctypes
kept = []
for _ in range(100):
    library = ctypes.CDLL({str(NULL_DRIVER)!r})
    for name in {sorted(name for name in exported(NULL_DRIVER) if name.startswith("cl"))!r}:
        getattr(library, name)
    library.clCreateUserEvent(None, None)
    _ctypes.dlclose(library._handle)
    kept.append(ctypes.CDLL(None).strdup({bytes(NULL_DRIVER)!r}))  # so the path's address differs
"""
    result = user.python(script)
    assert "cannot watch" not in result.stderr
    assert user.report()["totals"]["event"]["made"] == 100
