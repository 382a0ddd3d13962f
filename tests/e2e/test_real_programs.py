"""Programs from Debian give the same results under the shim."""

import re

import pytest
from harness import APPS

POCL = {"OCL_ICD_VENDORS": "libpocl.so.2", "POCL_MEMORY_LIMIT": "1"}


def assert_leaks_are_real(user, command):
    """Counts the program's references without the shim, through LD_AUDIT."""
    counted = user.run(*command, shim=False, LD_AUDIT=APPS / "audit.so", **POCL).stderr
    balance = {kind: int(n) for kind, n in re.findall(r"^audit: (\w+) (-?\d+)$", counted, re.M)}
    reported = dict.fromkeys(balance, 0)
    for leak in user.report()["leaks"]:
        reported[{"image": "buffer"}.get(leak["kind"], leak["kind"])] += leak["references"]
    print(command[0], reported)
    assert len(balance) == 6
    assert reported == balance


def test_the_count_itself_sees_a_leak(user):
    user.run(APPS / "leaky", **POCL)
    assert user.report()["leaks"]
    assert_leaks_are_real(user, [APPS / "leaky"])


@pytest.mark.unsanitized  # clinfo overruns a buffer of its own
def test_clinfo(user):
    command = ["clinfo", "--raw"]
    without = user.run(*command, shim=False, **POCL).stdout
    assert "CL_DEVICE_NAME" in without
    assert user.run(*command, **POCL).stdout == without
    assert_leaks_are_real(user, command)


def test_clpeak(user):
    command = ["clpeak", "--kernel-latency"]
    outputs = [user.run(*command, shim=shim, **POCL).stdout for shim in (False, True)]
    without, under = (re.sub(r"[\d.]+", "N", output) for output in outputs)
    assert "Kernel launch latency" in without
    assert under == without
    assert user.report()["processes"][0]["launches"] > 1000
    assert_leaks_are_real(user, command)


def test_an_ffmpeg_filter(user):
    command = (
        "ffmpeg -v error -init_hw_device opencl=gpu:0.0 -filter_hw_device gpu -f lavfi "
        "-i testsrc=size=128x96:duration=1 -vf format=rgba,hwupload,avgblur_opencl=3,hwdownload,"
        "format=rgba -f framemd5 -"
    ).split()
    without = user.run(*command, shim=False, **POCL).stdout
    assert user.run(*command, **POCL).stdout == without
    assert user.report()["processes"][0]["launches"] == 50
    assert_leaks_are_real(user, command)
