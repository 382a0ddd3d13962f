"""Programs that take a binary and load it again, in the same run or a later one."""

import os
import shutil
import subprocess

import pytest
from harness import PYTHON, ROOT, SOURCES
from test_builds import values
from test_repair import reason, repairs

BINARIES = """
def binary_of(program):
    return program.get_info(cl.program_info.BINARIES)[0]

def save(name, program):
    with open(name, "wb") as file:
        file.write(binary_of(program))

def load(name, options=""):
    program = cl._cl._Program(context, [device], [open(name, "rb").read()])
    program._build(options.encode())
    return program

def show(name, options=""):
    print(value_of(cl.Kernel(load(name, options), "k")))
"""


def test_in_one_run_with_no_cache_on_disk(user):
    script = """
program = build(VALUE, "-D V=1")
save("one", program)
program._build(b"-D V=2")
save("two", program)
del program
show("one"); show("two", "-D V=7")
"""
    (user.home / "cache/gpushim").touch()
    assert values(user, BINARIES + script) == ["1", "2"]
    assert repairs(user) == [("virtualise", [256], 2)]


def test_in_a_later_run_than_one_that_needed_no_repair(user):
    taking = """
header("v.h", 1)
program = build(WITH_HEADER, "-I .")
header("v.h", 2)
save("first", program)
save("copy", load("first"))
"""
    values(user, BINARIES + taking)
    loading = 'show("first"); show("copy"); show("first", "-cl-mad-enable")'
    assert values(user, BINARIES + loading) == ["1", "1", "-54"]
    assert "its binary was built with -cl-mad-enable, and its source without" in reason(user)


def test_a_binary_from_a_compiler_with_other_settings(user):
    taking = 'save("k", build("#ifndef V\\n#define V 1\\n#endif\\n" + VALUE))'
    values(user, BINARIES + taking, POCL_EXTRA_BUILD_FLAGS="-DV=2")
    assert values(user, BINARIES + 'show("k")') == ["-54"]
    assert "with other settings of the driver" in reason(user)


@pytest.mark.unsanitized
def test_opencv_in_a_library_of_another_name(user):
    script = """
import ctypes, sys
ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
import cv2, numpy
assert "/libopencv_core." not in open("/proc/self/maps").read()
print(cv2.minMaxLoc(cv2.UMat(numpy.arange(4096, dtype="float32").reshape(64, 64))))
"""
    listed = subprocess.check_output(["/sbin/ldconfig", "-p"], text=True).split()
    core = next(word for word in listed if "/libopencv_core.so." in word)
    renamed = shutil.copy(core, user.home / "libImagingExtern.so")
    expected = user.python(script, renamed, shim=False, SIMBOARD="coral,unrestricted=1").stdout
    assert user.python(script, renamed).stdout == expected
    assert user.witnessed("built")[0] == "binary"
    assert repairs(user) != [] == user.report()["refusals"]


@pytest.mark.extra
def test_tinygrad(user):
    folder = subprocess.check_output([ROOT / "scripts/fetch-tinygrad"], text=True).strip()
    user.env.update(PYTHONPATH=folder, DEV="CL")
    command = (PYTHON, SOURCES / "tinygrad_suite.py")
    expected = user.run(*command, shim=False, SIMBOARD="coral,unrestricted=1").stdout
    assert len(expected.splitlines()) == 4

    def assert_equal_at(limit):
        assert user.run(*command, SIMBOARD=f"coral,limit={limit}").stdout == expected
        assert repairs(user) != [] == user.report()["refusals"]
        return user.witnessed("built")

    # Its cache was filled without the shim, and then each limit starts with no cache at all.
    assert assert_equal_at(64)[0] == "binary"
    for limit in os.environ.get("TINYGRAD_LIMITS", "12").split():
        shutil.rmtree(user.home / "cache")
        assert assert_equal_at(limit)[0] == "source"
        folded = {each["kernel"] for each in user.report()["repairs"] if each["strategy"] == "fold"}
        assert {
            each["kernel"] for each in user.report()["programs"] if each["fold_seconds"]
        } == folded
        assert set(assert_equal_at(limit)) == {"binary"}
