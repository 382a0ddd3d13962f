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
    assert opencl == {name for name, linkage in TABLE if linkage == "CORE"}
    assert exported(loader) <= opencl
    others = {
        name for name in exported(SHIM) if not re.match("cl[A-Z]|cu[A-Z]|_*cuda|hip|nvrtc", name)
    }
    assert others == {"dlsym", "dlclose", "__asan_default_options"}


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
