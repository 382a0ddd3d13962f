"""The views of a trace, and the reports that the project set out to answer."""

import contextlib
import json
import os
import pty
import random
import re
import shutil
import subprocess

import pytest
from harness import APPS, FAKE_CUDA, PYTHON, ROOT, SHIMREPORT, SOURCES, at, unwrapped
from test_repair import play

CUDA_APP = APPS / "cuda_runtime-shared"


def first_finding(user, *arguments):
    return json.loads(user.shimreport(*arguments, "--json").stdout)["findings"][0]


def test_report_1_the_coral(user):
    user.run(PYTHON, SOURCES / "normalize.py", GPUSHIM_REPAIR="off")
    assert first_finding(user)["title"] == (
        "minmaxloc does not run on the GPU: it asks for groups of 1024, but the kernel allows 256"
    )
    assert (
        "Is the GPU used? Partly: 1 launch ran, and the driver refused 1."
        in user.shimreport().stdout
    )


def test_report_2_opencl_net(user):
    user.run("mono", APPS / "EventLeak.exe")
    finding = first_finding(user)
    assert finding["title"].startswith("200 events were never released")
    assert finding["evidence"][0]["text"] == "All 180 buffers were released; the events were not"


def test_report_3_zluda(user):
    user.env.update(LD_LIBRARY_PATH=str(FAKE_CUDA), FAKECUDA="zluda=1")
    user.run(CUDA_APP, "gpu_mat")
    assert (
        '"operation not supported" to pitched allocations (cudaMallocPitch'
        in first_finding(user)["title"]
    )
    user.run(CUDA_APP, "gpu_mat", GPUSHIM_REPAIR="off")
    finding = first_finding(user)
    assert (
        finding["title"]
        == "cudaMallocPitch failed. This driver or device does not support the operation."
    )
    assert "ROCm" in finding["advice"]


# Report 4 needs nvcc, and is in test_cuda_toolkit.py.

TWO_KERNELS = '''
    import os
    program = build("""
        __kernel void ramp(__global float *v) { v[get_global_id(0)] = 1.1f * get_global_id(0); }
        __kernel void blend(__global float *v) {
            float x = v[get_global_id(0)];
            v[get_global_id(0)] = (x + 1e7f) - 1e7f + x / 3;
        }""", os.environ["OPTIONS"])
    values = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4096)
    for name in ("ramp", "blend"):
        k = cl.Kernel(program, name)
        k.set_arg(0, values)
        launch(k, [1000], None)
    read(values)
'''


def test_report_5_fast_math(user):
    user.env["GPUSHIM_CHECKSUMS"] = "100"
    for name, options in {"debug": "", "again": "", "release": "-cl-fast-relaxed-math"}.items():
        play(user, TWO_KERNELS, OPTIONS=options, GPUSHIM_TRACE=name)
    assert (
        first_finding(user, "diff", "debug", "again")["title"] == "The checksums of 3 steps agree"
    )
    finding = first_finding(user, "diff", "debug", "release")
    assert finding["title"] == (
        "The results first differ in argument 0 of the kernel blend. "
        "The likely cause is fast math, which only one of the runs uses"
    )
    assert finding["evidence"][1]["text"] == "Only the second run builds with -cl-fast-relaxed-math"


@pytest.mark.parametrize("linkage", ["shared", "static"])
def test_report_5_a_copy_that_failed_unnoticed(user, linkage):
    user.env.update(LD_LIBRARY_PATH=str(FAKE_CUDA), GPUSHIM_CHECKSUMS="100")
    for number in (0, 1):
        user.run(
            APPS / f"cuda_runtime-{linkage}", "round_trip", number, GPUSHIM_TRACE=f"run{number}"
        )
    finding = first_finding(user, "diff", "run0", "run1")
    assert re.fullmatch(
        r"The results first differ in the 12 B copied by cu\w+\. "
        "The likely cause is a call that failed in only one of the runs",
        finding["title"],
    )
    if linkage == "shared":
        marks = ["{}:{}".format(*at("cuda_runtime.c", mark)) for mark in ("download", "upload")]
        assert [evidence["place"] for evidence in finding["evidence"]] == marks


def test_usage_and_hidden_timing(user):
    script = """
        k, out = kernel(PLAIN), words(1000)
        k.set_arg(0, out)
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        for own in (queue, cl.CommandQueue(context, properties=profiling)):
            event = cl.enqueue_nd_range_kernel(own, k, [1000], None)
            read(out, own)
            try:
                print(own.properties, event.profile.end > 0)
            except cl.Error as error:
                print(own.properties, error.code)
        import time; time.sleep(0.5)  # PoCL calls back on another thread
    """
    user.env["SIMBOARD"] = "pocl"
    assert play(user, script).stdout == "0 -7\n2 True\n"
    assert user.report()["kernels"][0]["device_seconds"] is None
    assert play(user, script, GPUSHIM_TIMING="on").stdout == "0 -7\n2 True\n"
    report = user.report()
    assert report["kernels"][0]["device_seconds"] > 0
    usage = report["usage"]
    assert (usage["bytes_to_device"], usage["bytes_to_host"]) == (4000, 8000)
    assert usage["build_seconds"] > 0 and usage["wait_seconds"] > 0


def test_a_cpu_is_called_one(user):
    play(user, "run(kernel(PLAIN), [8], None)", OCL_ICD_VENDORS="libpocl.so.2")
    assert "Is the GPU used? No: 1 launch ran, but on a CPU." in user.shimreport().stdout


def on_a_terminal(user, **variables):
    master, slave = pty.openpty()
    subprocess.run(
        [SHIMREPORT], cwd=user.folder, env={**user.env, **variables}, stdout=slave, check=True
    )
    os.close(slave)
    shown = b""
    with open(master, "rb", buffering=0) as screen, contextlib.suppress(OSError):
        while part := screen.read(4096):  # the end comes as an error
            shown += part
    return shown.decode()


def test_the_usual_case_fits_a_serial_console(user):
    user.run(APPS / "leaky")
    lines = user.shimreport().stdout.splitlines()
    assert len(lines) <= 24 and max(map(len, lines)) <= 80
    assert "\033[1;31m1. " in on_a_terminal(user, TERM="vt100")
    assert "\033" not in on_a_terminal(user, TERM="vt100", NO_COLOR="1") + "".join(lines)


def test_the_log_of_calls_is_bounded(user):
    user.run(APPS / "lifetimes-null", "churn", 5000, GPUSHIM_CALLS=2500)
    names = [line.split()[3] for line in user.shimreport("calls").stdout.splitlines()[1:]]
    assert len(names) == 2500
    assert names[-5:] == [
        "clCreateBuffer",
        "clReleaseMemObject",
        "clFinish",
        "clReleaseCommandQueue",
        "clReleaseContext",
    ]
    user.shimreport("calls", "--chrome", "calls.json")
    events = json.loads((user.folder / "calls.json").read_text())["traceEvents"][1:]
    assert [event["name"] for event in events] == names
    assert all(a["ts"] + a["dur"] <= b["ts"] + 1e-3 for a, b in zip(events, events[1:]))

    user.run(APPS / "leaky")
    assert "GPUSHIM_CALLS" in user.shimreport("calls", status=2).stderr


SERVICE = """import lab, sys
kept = []
while print(flush=True) or sys.stdin.readline():
    kept += [lab.words(256) for _ in range(10)]
"""


def advance(service):
    print(file=service.stdin, flush=True)
    service.stdout.readline()


def test_watch_snapshots_and_metrics_of_a_live_process(user):
    with user.start(PYTHON, user.write("app.py", SERVICE), GPUSHIM_TRACE="live.trace") as service:
        service.stdout.readline()
        advance(service)
        shutil.copy(user.folder / "live.trace", user.folder / "before")
        with user.start(SHIMREPORT, "watch", "-n", "0.05", service.pid, shim=False) as watcher:
            assert any("10 buffers" in line for line in watcher.stdout)
            advance(service)
            assert any(
                re.search(r"20 buffers \(20 KiB\) +\+10 \(\+10 KiB\)", line)
                for line in watcher.stdout
            )

            (change,) = json.loads(
                user.shimreport("diff", "--json", "before", "live.trace").stdout
            )["changes"]
            assert (change["count"], change["bytes"]) == (10, 10240)
            user.shimreport("watch", "--count=1", "--prometheus=gpu.prom")
            metrics = (user.folder / "gpu.prom").read_text().splitlines()
            labels = f'program="python3",pid="{service.pid}"'
            metrics = [re.sub(r',trace="\w+"', "", line) for line in metrics]
            assert f"gpushim_running{{{labels}}} 1" in metrics
            assert f"gpushim_held_bytes{{{labels}}} 20480" in metrics
            service.stdin.close()
            assert "ended" in watcher.stdout.read()


def test_ranks_of_a_real_mpirun(user):
    mpirun = ("mpirun", "--allow-run-as-root", "--oversubscribe", "-n", 2)
    command = (
        "env",
        f"LD_PRELOAD={user.environment(True, {})['LD_PRELOAD']}",
        "ASAN_OPTIONS=detect_leaks=0",
        APPS / "leaky",
    )
    user.run(
        *mpirun,
        *command,
        shim=False,
        GPUSHIM_TRACE="rank%r.trace",
        OMPI_MCA_plm_rsh_agent="false",
        HWLOC_COMPONENTS="-opencl",
    )
    report = user.report("rank0.trace", "rank1.trace")
    assert [leak["count"] for leak in report["leaks"]] == [24]
    assert [process["objects"] for process in report["processes"]] == [12, 12]
    assert len(re.findall(r"leaky +\d+ +exited", user.shimreport(".").stdout)) == 2


def in_chromium(user, script="", *traces):
    """The page as it stands once it has drawn itself, and the script has run after that."""
    user.shimreport("--html", "page.html", *traces)
    page = user.folder / "page.html"
    page.write_text(page.read_text() + f"<script>{script}</script>")
    command = (
        "chromium",
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--dump-dom",
    )
    return user.run(*command, page.as_uri(), shim=False, TMPDIR="/tmp").stdout


def test_the_page_draws_sorts_and_zooms(user):
    user.run(APPS / "objects", "one_of_each", SIMBOARD="pocl")
    script = """
        const all = (selector) => [...document.querySelectorAll(selector)];
        const click = (selector, text) =>
            all(selector).find((e) => e.textContent.includes(text)).click();
        const sizes = () => all("tbody tr").slice(0, 3).map((row) => row.cells[2].textContent);
        const seen = [all("polyline").length, all(".finding").length > 3,
                      all(".frame")[0].textContent];
        click("th button", "bytes"); seen.push(sizes());
        click("th button", "bytes"); seen.push(sizes()[0]);
        click(".frame", "clSVMAlloc"); seen.push(all(".frame").length);
        click("button", "Objects"); seen.push(all(".frame")[0].textContent);
        document.title = JSON.stringify(seen);
    """
    seen = json.loads(re.search("<title>(.*)</title>", in_chromium(user, script))[1])
    assert seen == [1, True, "all · 5.5 KiB", ["4 KiB", "1000 B", "512 B"], "0 B", 1, "all · 13"]
    assert not re.search(r'(src|href)="?http', (user.folder / "page.html").read_text())


def test_hostile_text_stays_text_in_every_view(user):
    hostile = b'</script><img src=x onerror="document.title=1">\x1b[2J\xc2\x9b\xff"\\'
    script = f"""import ctypes, lab
cl, handle = ctypes.CDLL("libOpenCL.so.1"), lambda thing: ctypes.c_void_p(thing.int_ptr)
program = lab.build("__kernel void k() {{}}")
cl.clCreateKernel(handle(program), {hostile!r}, None)
try:
    lab.build(b"#error " + {hostile!r}.replace(b"\\xff", b"") + b" ")
except Exception:
    pass
exec(compile("kept = lab.words(1)", __import__("os").fsdecode({hostile!r}), "exec"))
__import__("os")._exit(0)
"""
    user.write("app.py", script)
    result = user.run(PYTHON, "app.py", GPUSHIM_CALLS=99, GPUSHIM_TRACE="a.trace")
    user.run(APPS / "leaky", GPUSHIM_TRACE="other")
    views = [[], ["--all"], ["--json"], ["--prometheus", "-"], ["calls"],
             ["calls", "--chrome", "-"], ["watch"], ["diff", "other", "a.trace"]]  # fmt: skip
    for view in views:
        output = subprocess.check_output(
            [SHIMREPORT, *view], cwd=user.folder, env=user.env
        ).decode()
        assert not re.search("[\x00-\x09\x0b-\x1f\x80-\x9f]", output), view
    assert not re.search(
        "[\x1b\x9b]", "".join(line for line in result.stderr.split("\n") if "gpushim" in line)
    )
    assert user.report()["errors"][0]["subject"] == hostile.decode(errors="replace")
    page = in_chromium(user, "document.title = document.images.length + ' images'")
    assert "<title>0 images</title>" in page
    assert "&lt;img src=x" in page


def test_a_trace_is_never_overwritten_by_a_view(user):
    user.run(APPS / "leaky", GPUSHIM_TRACE="a.trace")
    assert "is a trace" in user.shimreport("--html", "a.trace", status=2).stderr
    assert user.report()["leaks"]


def test_a_cut_or_damaged_trace_gives_what_it_can(user):
    whole = (ROOT / "tests/samples/format-1.trace").read_bytes()
    for contents in (whole[:-700], whole[:1000] + random.Random(1).randbytes(500) + whole[1500:]):
        result = user.shimreport(user.write("damaged", contents))
        assert "is cut short or damaged" in unwrapped(result.stdout)
        assert "10 buffers" in result.stdout


def test_ten_thousand_sites(user):
    user.run(APPS / "lifetimes-null", "many_sites", 10000)
    assert len(user.report()["leaks"]) == 10000
    assert len(user.shimreport().stdout.splitlines()) < 50


@pytest.mark.parametrize(
    "command", ["", "run", "watch", "diff", "calls", "doctor", "archs", "rules", "fold"]
)
def test_help(user, command):
    text = user.shimreport(*command.split(), "--help").stdout
    assert f"shimreport {command}".strip() in text
    manual = (ROOT / "docs/reports.md").read_text() + (ROOT / "docs/settings.md").read_text()
    for option in set(re.findall(r"--([a-z-]+)", text)) - {"help"}:
        assert f"--{option}" in manual or option.upper().replace("-", "_") in manual


def test_the_manual_has_every_json_field(user):
    def fields(value):
        if isinstance(value, dict):
            return set(value).union(*map(fields, value.values()))
        return set().union(*map(fields, value)) if isinstance(value, list) else set()

    report = user.report(ROOT / "tests/samples/format-1.trace")
    manual = (ROOT / "docs/json.md").read_text()
    assert {
        name for name in fields(report) - set(report["totals"]) if f"`{name}`" not in manual
    } == set()
