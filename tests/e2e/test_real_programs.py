"""Programs from Debian give the same results under the shim."""

import re
from pathlib import Path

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


def deshake(frames):
    return (
        "ffmpeg -v error -init_hw_device opencl=gpu:0.0 -filter_hw_device gpu -f lavfi "
        f"-i testsrc=size=64x64 -frames {frames} -vf format=rgba,hwupload,deshake_opencl,"
        "hwdownload,format=rgba -flush_packets 1 -f framemd5 -"
    ).split()


def event_leak(calls):
    return ["mono", APPS / "EventLeak.exe", calls]


# The C# program compiles on every call, which would be nearly all of its time.
CONTAINABLE = {**POCL, "GPUSHIM_BUILD_CACHE": "on", "POCL_MAX_PTHREAD_COUNT": 1}
# Otherwise Mono's young heap takes thousands of calls to fill, and looks like a leak until then.
CONTAINABLE["MONO_GC_PARAMS"] = "nursery-size=256k"


def contained_events(user):
    return sum(site["count"] for site in user.report()["containment"]["sites"])


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("program", "length", "least"),
    [(event_leak, 20, 92), pytest.param(deshake, 120, 200, marks=pytest.mark.extra)],
)
def test_a_real_leak_of_events_is_contained(user, program, length, least):
    uncontained = user.run(*program(length), **CONTAINABLE).stdout
    leaked = user.report()["totals"]["event"]["held"]
    assert user.run(*program(length), GPUSHIM_CONTAIN="events", **CONTAINABLE).stdout == uncontained
    assert user.report()["totals"]["event"]["held"] == leaked
    assert contained_events(user) >= least


def lines_and_memory(user, command, **variables):
    """Each line of output, and the KiB of private memory that Linux counted when it came."""
    lines, memory = [], []
    with user.start(*command, **CONTAINABLE, **variables) as process:
        for line in process.stdout:
            lines.append(line)
            status = Path(f"/proc/{process.pid}/status").read_text()
            memory += map(int, re.findall(r"^RssAnon:\s*(\d+)", status, re.M))
    assert process.returncode == 0
    return lines, memory


@pytest.mark.long
@pytest.mark.parametrize("program", [event_leak, deshake])
def test_memory_stays_flat_for_ten_times_as_long(user, program):
    warm_up, plain = 300, 1000
    command = program(warm_up + 10 * plain + 100)
    user.run(*program(30), **CONTAINABLE)  # so that neither run has the compiler's freed memory
    reference, leaking = lines_and_memory(user, command)
    lines, flat = lines_and_memory(user, command, GPUSHIM_CONTAIN="events")
    growth = {
        (name, steps): memory[warm_up + steps] - memory[warm_up]
        for name, memory in {"leaking": leaking, "contained": flat}.items()
        for steps in (plain, 10 * plain)
    }
    print(f"{program.__name__}: KiB gained {growth}, {contained_events(user)} events contained")
    assert lines == reference
    assert growth["leaking", plain] > 2048
    assert growth["contained", 10 * plain] < growth["leaking", 10 * plain] / 20
