"""shimreport watch --until, its unit file, and the kernel's count, which is read from samples."""

import json
import re
import shlex
import subprocess
from contextlib import contextmanager

import pytest
from harness import APPS, FAKE_CUDA, PYTHON, ROOT, SHIMREPORT, at, unwrapped

UNIT = ROOT / "scripts/packaging/gpushim-watch@.service"


@contextmanager
def service(user, phases, trace="a.trace", **variables):
    """Stops at its first pause, and goes to the next with advance(). It leaks 1 KiB at a time."""
    command = (APPS / "growth-null", *phases.split())
    with user.start(*command, GPUSHIM_TRACE=trace, **variables) as process:
        process.stdout.readline()
        yield process


def advance(process):
    print(file=process.stdin, flush=True)
    return process.stdout.readline()


@contextmanager
def watcher(user, *arguments):
    """It ends by itself after a minute or more, so a line that never comes fails the test."""
    command = [str(word) for word in (SHIMREPORT, "watch", "-n", 0.02, "-c", 3000, *arguments)]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=user.env, cwd=user.folder, **streams) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for(process, words):
    assert any(words in line for line in process.stdout)


def once(user, *arguments, status):
    return user.shimreport("watch", "--count=1", "--quiet", *arguments, status=status).stderr


def test_thresholds_as_people_type_them(user):
    reached = ["100K", "100 kb", " '100 KiB' ", "0.09M", "100\u00a0kilobytes", "102400",
               "102,400 bytes", "held>=100k", "bytes=1000", "100K held", "102 objects", "9%",
               "objects=100", "9.5 percent full", "full within 10 minutes", "Full in 1h30m",
               "full-within=10m", "full:10min", "“full within an hour”", "full < 600"]  # fmt: skip
    not_reached = ["101K", "1M", "103 objects", "10%", "full within 1ms"]
    with service(user, "pace=2000 leak=100 pause", GPUSHIM_MEMORY_BUDGET="1M") as process:
        assert 'not "full"' in once(user, "--until", "full", process.pid, status=2)
        for typed in reached:
            message = once(user, "--until", typed, "a.trace", status=1)
            assert (
                "100 buffers (100 KiB) from clCreateBuffer at {}:{}".format(*at("growth.c", "kept"))
                in message
            )
        assert once(user, *(f"--until={typed}" for typed in not_reached), status=0) == ""
        assert "will be full in" in once(
            user, *"--until full within 10 minutes .".split(), status=1
        )
        assert "100 KiB is held" in once(user, "--until=1G", "--until", "100", "KB", status=1)
        assert "of the device's 200 KiB" in once(user, "--until=50%", "--capacity=200K", status=1)
        assert once(user, "--until=30s", status=0) == ""
        for either in ("90", "5m"):
            assert "is taken as a time" in once(user, "--until", either, status=0)
        assert "is held" in once(user, "--until=90", "--", "true", status=0)


def test_a_trace_with_two_names_counts_once_and_a_missing_one_is_named(user):
    with service(user, "leak=100 pause"):
        (user.folder / "latest.trace").symlink_to("a.trace")
        assert once(user, "--until=150K", status=0) == ""
        message = once(user, "--until=150K", "a.trace", "typo.trace", status=0)
        assert "typo.trace: there is no trace" in message


def test_an_unreadable_kernels_count_is_no_all_clear_without_buffers(user):
    with service(user, "pause"):
        assert "cannot be read" in once(user, "--until=kernel 1M", "--kernel-files=.", status=2)


def test_mistakes_are_named_at_the_start(user):
    for typed in ("", "full", "soon", "-5M", "1,5G", "0M", "120%", "full within", "5 parsecs"):
        assert f'not "{typed}"' in user.shimreport("watch", f"--until={typed}", status=2).stderr
    user.write("app.py", "print()")
    for arguments, status, cause in [
        (["--until=1M", "--", "no-such-command"], 127, "cannot run no-such-command"),
        (["--until=1M", "--", "systemctl restart x"], 127, "leave out the quotes"),
        (["--until=1M", "--", "./app.py"], 126, "Permission denied"),
        (["--until=1M", "--"], 2, "no command follows"),
        (["--until=10min", "--", "true"], 2, "a command needs a threshold"),
        (["--until=1M", "app.py"], 2, "not a gpushim trace"),
        (["--until=1M", "99999999"], 2, "No such process"),
        (["--until=1M", "--count=1", "a.trace"], 2, "no trace yet"),
        (["--until=80%", "--capacity=lots"], 2, "--capacity takes a size"),
    ]:
        assert cause in user.shimreport("watch", *arguments, status=status).stderr


def test_arguments_reach_the_command_as_text(user):
    words = ["a b", "$(touch x); *", "", "--until", "200", "MB", "--", "'%p'\n"]
    script = """import json, os, sys
print(json.dumps([sys.argv[1:], {**os.environ}])); sys.exit(7)"""
    with service(user, "leak=10 pause", trace="my trace; $x") as process:
        command = ("--", PYTHON, "-S", "-c", script, *words)
        result = user.shimreport("watch", "-q", "--until=1K", process.pid, *command, status=7)
    given, variables = json.loads(result.stdout)
    assert given == words
    assert variables["SHIMREPORT_PID"] == str(process.pid)
    assert variables["SHIMREPORT_TRACE"] == str(user.folder / "my trace; $x")
    assert variables["SHIMREPORT_REASON"] == "10 KiB is held"


def test_a_leak_is_forecast_before_the_device_is_full(user):
    with service(user, "leak=10 pause " * 100, GPUSHIM_MEMORY_BUDGET="1M") as process:
        with watcher(user, "--until", "full within 10 minutes") as watch:
            for line in watch.stdout:
                if line.startswith("shimreport: "):
                    break
                assert "(pid" not in line or advance(process)
            assert "the device will be full in" in line and watch.wait() == 1


def test_a_trace_that_comes_later_and_a_process_that_ends(user):
    with watcher(user, "--until=50K", "later/a.trace") as watch:
        wait_for(watch, "waiting for the trace")
        (user.folder / "later").mkdir()
        with service(user, "leak=10 pause", trace="later/a.trace"):
            wait_for(watch, "10 buffers")
        wait_for(watch, "has ended")
        assert watch.wait() == 0
    assert "has ended" in once(user, "--until=1K", "later", "--", "false", status=0)


def test_names_are_cut_before_figures(user):
    with service(user, "pause leak=10 pause") as process, watcher(user) as watch:
        wait_for(watch, "a second")
        advance(process)
        row = next(line for line in watch.stdout if "+10 (+10 KiB)" in line)
        assert row.startswith("  10 buffers (10 KiB)") and len(row.rstrip()) <= 80


def test_a_service_is_followed_through_its_restarts(user):
    user.run(APPS / "growth-null", "leak=99", GPUSHIM_TRACE="a.trace")
    with watcher(user, "--until=50K", "--follow", "a.trace") as watch:
        wait_for(watch, "waiting")
        with service(user, "leak=40 pause") as killed:
            wait_for(watch, f"pid {killed.pid}")
            killed.kill()
        wait_for(watch, "waiting")
        with service(user, "leak=30 pause"), service(user, "leak=35 pause") as beside:
            wait_for(watch, f"(pid {beside.pid}): 65 KiB is held.")
            assert watch.wait() == 1


def test_the_metrics_say_that_a_guarded_process_has_ended(user):
    with service(user, "leak=10 pause") as process:
        with watcher(user, "--until=1G", "--prometheus=-") as watch:
            wait_for(watch, "gpushim_failures_total")
            process.kill()
            assert re.findall(r"^gpushim_running{.*} (\d)$", watch.stdout.read(), re.M)[-1] == "0"


def test_a_removed_trace_is_no_pass(user):
    with service(user, "leak=10 pause"), watcher(user, "--until=1G", "a.trace") as watch:
        wait_for(watch, "10 buffers")
        (user.folder / "a.trace").unlink()
        wait_for(watch, "cannot be watched")
        assert watch.wait() == 2


def test_each_cuda_device_is_counted_apart(user):
    script = """from ctypes import *
cuda, made = CDLL("libcuda.so.1"), c_void_p()
for device in 0, 1:
    cuda.cuCtxCreate_v2(byref(made), 0, device); cuda.cuMemAlloc_v2(byref(made), c_size_t(1 << 20))
print(flush=True); input()"""
    variables = {"FAKECUDA": f"devices=2,memory={4 << 20}", "LD_LIBRARY_PATH": FAKE_CUDA}
    with user.start(PYTHON, "-S", "-c", script, **variables) as process:
        process.stdout.readline()
        assert "2 MiB is held" in once(user, "--until=2M", status=1)
        assert "1 MiB of the device's 4 MiB" in once(user, "--until=25%", status=1)
        once(user, "--until=26%", status=0)


def test_the_unit_is_installed_and_valid(user):
    prefix = user.home / "a prefix"
    user.run("make", "-s", "-C", ROOT, "install-unit", f"PREFIX={prefix}", shim=False)
    (prefix / "bin").mkdir()
    (prefix / "bin/shimreport").symlink_to(SHIMREPORT)
    instance = prefix / "lib/systemd/system/gpushim-watch@camera.service"
    result = user.run("systemd-analyze", "verify", "--man=no", instance, shim=False)
    assert "gpushim-watch" not in result.stdout + result.stderr


def test_the_units_command_restarts_the_service(user):
    settings = re.findall(r"^(\w+)=(.*)", UNIT.read_text().replace("%i", "camera"), re.M)
    variables = dict(
        shlex.split(text)[0].split("=", 1) for key, text in settings if key == "Environment"
    )
    user.write("bin/systemctl", '#!/bin/sh\necho "$@"').chmod(0o755)
    (user.folder / "bin/shimreport").symlink_to(SHIMREPORT)
    variables.update(TRACES=user.folder, PATH=f"{user.folder}/bin:/usr/bin:/bin")
    variables["OPTIONS"] += " --capacity 10K"
    # systemd splits $NAME into words, and keeps ${NAME} whole.
    command = re.sub(r"\${\w+}", r'"\g<0>"', dict(settings)["ExecStart"])
    with service(user, "leak=10 pause"):
        result = user.run("sh", "-c", command, shim=False, **variables)
    assert result.stdout == "try-restart camera.service\n"


def drm(driver, client, *lines):
    fields = ("pos: 0", f"drm-driver: {driver}", f"drm-client-id: {client}", *lines)
    return "".join(field.replace(": ", ":\t") + "\n" for field in fields)


AMDGPU = ("drm-memory-vram: 1024 KiB", "drm-memory-gtt:  1024 KiB", "amd-requested-vram: 9 KiB")
SAMPLES = {
    "duplicated descriptors": ("panfrost", 8, [
        drm("panfrost", client, "drm-total-memory: 4 MiB", "drm-shared-memory: 1 MiB",
            "drm-resident-memory: 3 MiB", "drm-engine-fragment: 5000 ns") for client in (7, 7, 8)
    ]),
    "one id on two devices": ("amdgpu", 4, [
        drm("amdgpu", 1, f"drm-pdev: 0000:0{slot}:00.0", *AMDGPU) for slot in (3, 4)
    ]),
    "old and new keys": ("amdgpu", 4, [drm("amdgpu", 1, *AMDGPU, "drm-total-vram: 3 MiB")]),
    "cycles are no memory": ("xe", 1, [
        drm("xe", 1, "drm-total-system: 0", "drm-total-vram0: 1048576", "drm-total-cycles-rcs: 99")
    ]),
    "no figures": (None, None, [drm("vc4", 1), "pos:\t0\n", drm("msm", 2, "drm-total-memory: x")]),
}  # fmt: skip


def counted(user, root):
    return user.report("--kernel-files", root)["processes"][0]["kernel_memory"]


def test_the_kernels_count_on_sample_files(user):
    with service(user, "leak=10 pause") as process:
        for root, (source, mebibytes, descriptors) in SAMPLES.items():
            for number, text in enumerate(descriptors):
                user.write(f"{root}/proc/{process.pid}/fdinfo/{number}", text)
            user.write(f"{root}/proc/meminfo", "CmaTotal:   0 kB\nCmaFree:   0 kB\n")
            count = counted(user, root)
            assert (count and (count["source"], count["bytes"])) == (
                source and (source, mebibytes << 20)
            ), root
        options = ("--until=kernel 1M", "--kernel-files=no figures")
        assert "cannot be read" in once(user, *options, status=2)

        for name, size in {"kernel": 3 << 20, "ion": 1 << 20, "kernel_max": 1 << 30}.items():
            user.write(f"board/sys/class/kgsl/kgsl/proc/{process.pid}/{name}", f"{size}\n")
        user.write("board/proc/meminfo", "CmaTotal:  262144 kB\nCmaFree:  65536 kB\n")
        assert (
            f"Linux (kgsl) counts 4 MiB of GPU memory for pid {process.pid}, and the shim 10 KiB. "
            "The machine uses 192 MiB of its 256 MiB of contiguous memory (CMA)."
        ) in unwrapped(user.shimreport("--kernel-files=board").stdout)
        metrics = user.shimreport("--kernel-files=board", "--prometheus=-").stdout
        assert re.search(rf"^gpushim_kernel_bytes{{.*}} {4 << 20}$", metrics, re.M)
    assert counted(user, "board") is None


@pytest.mark.parametrize("leaked, whose", [(0, "driver's"), (20480, "program's")])
def test_a_drivers_leak_is_told_from_the_programs(user, leaked, whose):
    def count(mebibytes):
        draft = user.write("draft", drm("msm", 1, f"drm-total-memory: {mebibytes} MiB"))
        draft.rename(descriptor)

    with service(user, f"leak=1 pause load={leaked} pause") as process:
        descriptor = user.write(f"root/proc/{process.pid}/fdinfo/3", "")
        count(10)
        with watcher(user, "--until=kernel 30M", "--kernel-files=root") as watch:
            wait_for(watch, "Linux (msm) counts 10 MiB")
            advance(process)
            wait_for(watch, f"{leaked + 3:,} objects")
            count(30)
            output = unwrapped(watch.stdout.read())
            assert f"So the growth is the {whose}" in output
            assert "30 MiB is held, by the kernel's count" in output and watch.wait() == 1
