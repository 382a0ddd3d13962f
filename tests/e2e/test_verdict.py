"""The first finding says what happened, and only a whole run that did its work is all clear."""

import html
import json
import re
import signal
import time

import pytest
from harness import (
    APPS,
    FAKE_CUDA,
    NULL_DRIVER,
    PRELOAD,
    PYTHON,
    ROOT,
    SANITIZE,
    at,
    shim_lines,
    unwrapped,
)
from test_views import in_chromium

pytestmark = pytest.mark.engine("oclgrind")

ON_A_BOARD = APPS / "outcomes"
ON_NULL = APPS / "outcomes-null"
ALL_CLEAR = "Nothing is wrong: no leak, no failed call and no refused launch"


def place(mark):
    return "{}:{}".format(*at("outcomes.c", mark))


def supervised(user, *arguments, **options):
    """Runs shimreport run. With a sanitizer, the command needs its runtime ahead of the shim."""
    if SANITIZE:
        options.update(
            LD_PRELOAD=PRELOAD.split(":")[0], ASAN_OPTIONS="detect_leaks=0:handle_segv=0"
        )
    return user.shimreport("run", *arguments, **options)


class Verdict:
    """The first finding, after a check that the summary, the JSON and --fail-on agree on it."""

    def __init__(self, user, *paths, status):
        self.report = json.loads(
            user.shimreport("--json", "--fail-on=errors", *paths, status=status).stdout
        )
        self.summary = unwrapped(user.shimreport(*paths).stdout)
        self.types = [finding["type"] for finding in self.report["findings"]]
        first = self.report["findings"][0]
        self.title, self.severity, self.advice = first["title"], first["severity"], first["advice"]
        self.evidence = [(e["text"], e["place"]) for e in first["evidence"] if not e["consequence"]]
        self.consequences = [e["text"] for e in first["evidence"] if e["consequence"]]
        assert (self.report["all_clear"], self.report["verdict"]) == (False, self.title)
        # A line may end inside a long path.
        assert f"1. {self.title}".replace(" ", "") in self.summary.replace(" ", "")
        assert "Nothing is wrong" not in self.summary
        assert all(unwrapped(text) in self.summary for text in self.consequences[:4])


def assert_all_clear(user, *paths):
    report = user.report("--fail-on=leaks,errors", *paths)
    assert (report["all_clear"], report["verdict"], report["findings"]) == (True, ALL_CLEAR, [])
    assert ALL_CLEAR in user.shimreport(*paths).stdout
    return report


def test_a_run_that_did_its_work(user):
    assert len(shim_lines(user.run(ON_NULL, "works"))) == 2
    (process,) = assert_all_clear(user)["processes"]
    assert (process["ending"], process["exit_status"], process["signal"]) == ("exited", 0, None)


@pytest.mark.engine("pocl")
def test_no_device(user):
    user.env["SIMBOARD"] = "coral,no_device=1"
    result = user.run(ON_A_BOARD)
    verdict = Verdict(user, status=1)
    assert (verdict.types, verdict.title) == (["no-device"], "The program found no OpenCL device")
    assert f"gpushim: {verdict.title}." in shim_lines(result)
    assert verdict.evidence[0] == (
        "clGetDeviceIDs for CL_DEVICE_TYPE_GPU failed with CL_DEVICE_NOT_FOUND (-1)",
        place("devices"),
    )
    assert verdict.consequences[0].startswith("As a result, clCreateContext failed")
    doctors = unwrapped(user.shimreport("doctor").stdout)
    quoted = [text for text, _ in verdict.evidence if text.startswith("shimreport doctor: ")]
    assert any("finds no device" in text for text in quoted)
    assert all(text.split(": ", 1)[1] in doctors for text in quoted)


def test_no_platform_and_the_advice_to_add_an_icd_file(user):
    driver, vendors = user.env["OCL_ICD_VENDORS"], user.folder / "vendors"
    vendors.mkdir()
    user.env["OCL_ICD_VENDORS"] = str(vendors)
    result = user.run(ON_A_BOARD)
    verdict = Verdict(user, status=1)
    assert verdict.types == ["no-device"] and "found no OpenCL platform" in verdict.title
    assert f"gpushim: {verdict.title}." in shim_lines(result)
    assert verdict.evidence[0][1] == place("platforms")
    assert f"there is no .icd file in {vendors}" in str(verdict.evidence)
    user.write("vendors/board.icd", driver)
    user.run(ON_A_BOARD)
    assert_all_clear(user)


@pytest.mark.engine("pocl")
def test_doctor_is_not_quoted_for_other_drivers_or_another_machine(user):
    user.run(ON_A_BOARD, SIMBOARD="coral,no_device=1", GPUSHIM_TRACE="a.trace")
    assert "shimreport doctor:" not in user.shimreport(OCL_ICD_VENDORS="/other").stdout
    host = user.report()["processes"][0]["host"].encode()
    trace = (user.folder / "a.trace").read_bytes()
    user.write("a.trace", trace.replace(host + b"\0", b"_" * len(host) + b"\0"))
    assert "shimreport doctor:" not in Verdict(user, status=1).summary


def test_a_gpu_is_asked_for_and_a_cpu_taken(user):
    user.run(ON_A_BOARD, OCL_ICD_VENDORS="libpocl.so.2")
    verdict = Verdict(user, status=0)
    assert (verdict.types, verdict.severity) == (["cpu-device"], "note")


def test_a_library_under_a_name_that_the_machine_lacks(user):
    # A file that cannot be loaded hides the one that this machine has.
    user.env["LD_LIBRARY_PATH"] = f"{user.folder}:{user.write('hidden/libOpenCL.so', '').parent}"
    program = "import ctypes; ctypes.CDLL('libOpenCL.so').clGetPlatformIDs(0, 0, bytes(8))"
    command = (PYTHON, "-S", "-c", program)
    result = supervised(user, "--json", "--html=page.html", *command, status=1)
    report = json.loads(result.stdout)
    (finding,) = report["findings"]
    assert (report["all_clear"], finding["type"]) == (False, "no-gpu-call")
    assert f"1. {finding['title']}" in result.stderr
    assert finding["title"] in (user.folder / "page.html").read_text()
    (link,) = re.findall(r"opens libOpenCL.so finds no such.*Run: (ln -s .*?)\"", result.stdout)
    for arguments in ([], ["."]):
        said = user.shimreport(*arguments, status=2).stderr
        assert "".join(link.split()) in "".join(said.split())

    assert "LD_DEBUG=files" in finding["advice"]
    assert "file=libOpenCL.so " in user.run(*command, LD_DEBUG="files", shim=False, status=1).stderr
    user.run("sh", "-c", link, shim=False)
    user.run(*command)
    assert Verdict(user, status=0).title == "The program launched nothing"


def test_a_program_that_gives_up_over_a_kernels_limit(user):
    result = user.run(ON_A_BOARD, "asks_the_kernel", 1024, SIMBOARD="adreno", status=1)
    verdict = Verdict(user, status=1)
    assert verdict.title == "The program read the device's limits, and launched nothing"
    assert f"gpushim: {verdict.title}." in shim_lines(result)
    assert (verdict.types, verdict.severity) == (["nothing-launched"], "fault")
    assert verdict.evidence == [("CL_KERNEL_WORK_GROUP_SIZE of k was 896", None)]
    assert verdict.consequences[0] == "The process exited with status 1"
    assert "Still held: 1 kernel from clCreateKernel" in verdict.consequences


@pytest.mark.parametrize(
    "action", [None, "max-work-group = 32", "device-info = CL_DEVICE_MAX_WORK_GROUP_SIZE=32"]
)
def test_what_changed_the_limit_is_named(user, action):
    rules = user.write("a.rules", f"[idle]\nkernel = no\nfinish = yes\n\n[small]\n{action}\n")
    cause = f"the rule [small] at {rules}:5 ({action})" if action else "GPUSHIM_MAX_WORK_GROUP=32"
    change = {"GPUSHIM_RULES": rules} if action else {"GPUSHIM_MAX_WORK_GROUP": 32}
    user.run(ON_NULL, "asks_the_device", 64, **change, GPUSHIM_REPAIR="on", GPUSHIM_CALLS=9)
    verdict = Verdict(user, status=1)
    assert verdict.evidence == [
        (f"CL_DEVICE_MAX_WORK_GROUP_SIZE was 32, because of {cause}. The driver says 1024", None)
    ]
    assert [one["text"] for one in verdict.report["changed_by"]] == [cause]
    assert "Rules and settings that changed the run" in verdict.summary
    assert "without that rule or setting" in verdict.advice
    user.run(ON_NULL, "asks_the_device", 64)
    assert assert_all_clear(user)["changed_by"] == []


@pytest.mark.parametrize("arguments", [["only_builds"], ["asks_the_device", 9999]])
def test_a_program_that_only_looks_gets_a_note(user, arguments):
    user.run(ON_NULL, *arguments)
    verdict = Verdict(user, status=0)
    assert (verdict.types, verdict.severity) == (["nothing-launched"], "note")


def test_a_function_that_the_library_lacks(user):
    user.run(ON_A_BOARD, "looks_up", status=1)
    verdict = Verdict(user, status=1)
    assert "looked for a function that its OpenCL library lacks" in verdict.title
    assert verdict.evidence[0][0] == "dlsym did not find clCreateCommandQueueWithProperties"
    assert verdict.evidence[1][0].endswith("has OpenCL 1.2")


def test_a_query_that_the_program_stops_over_is_a_fault(user):
    user.run(ON_NULL, "stops_at_a_query", status=3)
    verdict = Verdict(user, status=1)
    assert (verdict.types, verdict.severity) == (["failed-call"], "fault")


@pytest.mark.parametrize("sound_calls", [0, 100_000])
def test_a_crash_inside_a_call(user, sound_calls):
    command = (ON_NULL, "crashes_in_a_call", sound_calls)
    user.run(*command, status=-signal.SIGSEGV)
    verdict = Verdict(user, status=1)
    assert verdict.title == "The process died inside clGetDeviceInfo"
    assert (verdict.types, verdict.evidence[0][1]) == (["died-in-call"], place("query"))
    assert verdict.consequences[0] == "Still held: 1 buffer (1000 B) from clCreateBuffer"
    user.shimreport("--fail-on=leaks", status=1)

    assert "Under shimreport run it names the signal" in verdict.advice
    at_once = supervised(user, *command, status=-signal.SIGSEGV).stdout
    assert "1. The process died by SIGSEGV inside clGetDeviceInfo." in at_once
    assert user.shimreport().stdout == at_once


def test_a_crash_names_the_python_line_and_not_an_earlier_one(user):
    script = f"""import ctypes
ask = ctypes.CDLL("{NULL_DRIVER}").clGetPlatformIDs
ask(1, bytes(8), None)
ask(1, ctypes.c_void_p(8), None)
"""
    user.python(script, status=-signal.SIGSEGV)
    assert Verdict(user, status=1).evidence[0][1] == "app.py:4"


@pytest.mark.parametrize(
    "number, severity", [(signal.SIGSEGV, "fault"), (signal.SIGTERM, "waste")], ids=str
)
def test_a_signal_outside_any_call(user, number, severity):
    supervised(user, ON_NULL, "raises", int(number), status=-number)
    verdict = Verdict(user, status=0)
    assert verdict.title == f"The process died by {number.name}, outside any GPU call"
    assert (verdict.types, verdict.severity) == (["died"], severity)
    assert verdict.evidence == [("Its last GPU call was clCreateBuffer", place("last"))]
    assert verdict.report["processes"][0]["signal"] == number


def test_a_thread_that_is_stuck(user):
    with user.start(ON_A_BOARD, "hangs") as process:
        assert process.stdout.readline() == "ready\n"
        deadline = time.monotonic() + 120
        while (first := user.report()["findings"][0])["type"] != "stuck-in-call":
            assert not user.report()["all_clear"] and time.monotonic() < deadline
            time.sleep(0.5)
        assert first["title"].startswith("The process may be stuck: it has been inside clWaitFor")
        assert first["evidence"][0]["place"] == place("waits")
        user.shimreport("--fail-on=errors")
    assert "stuck" not in user.shimreport().stdout


def test_a_running_process_is_not_all_clear(user):
    with user.start(APPS / "lifetimes-null", "waits") as process:
        assert process.stdout.readline() == "ready\n"
        assert "still-running" in Verdict(user, status=0).types


@pytest.mark.parametrize(
    "scenario", ["exits", pytest.param("skips_handlers", marks=pytest.mark.unsanitized)]
)
def test_an_exit_status(user, scenario):
    user.run(ON_NULL, scenario, 0)
    assert_all_clear(user)
    user.run(ON_NULL, scenario, 7, status=7)
    assert Verdict(user, status=0).title == "The process exited with status 7"


def test_an_ending_is_told_only_as_far_as_it_is_known(user):
    user.run(ON_NULL, "leaves_by_the_kernel")
    verdict = Verdict(user, status=0)
    assert verdict.title == "The process ended without running its exit handlers"
    assert verdict.severity == "note" and not re.search("killed|died", verdict.summary)
    assert "shimreport run records" in verdict.advice
    assert ALL_CLEAR in supervised(user, ON_NULL, "leaves_by_the_kernel").stdout
    assert_all_clear(user)


def test_an_exec(user):
    supervised(user, "--trace=traces/", ON_NULL, "executes")
    endings = {process["ending"] for process in assert_all_clear(user, "traces")["processes"]}
    assert endings == {"went on as another program", "exited"}


@pytest.mark.unsanitized  # a sanitizer hooks _exit(), so the shim leaves it alone
def test_a_multiprocessing_worker_that_is_joined(user):
    script = f"""import ctypes, multiprocessing, subprocess
def work():
    cl = ctypes.CDLL("{NULL_DRIVER}")
    cl.clCreateBuffer.restype = ctypes.c_void_p
    cl.clReleaseMemObject(ctypes.c_void_p(cl.clCreateBuffer(None, 1, 64, None, None)))
    try:
        subprocess.run(["/no/such/program"])  # its vfork() child leaves by _exit(255)
    except OSError:
        pass
worker = multiprocessing.get_context("fork").Process(target=work)
worker.start()
worker.join()
"""
    user.python(script)
    assert assert_all_clear(user)["processes"][0]["ending"] == "exited"


def test_a_trace_with_a_gap(user):
    user.run(ON_NULL, "works", GPUSHIM_MAX_SITES=1)
    verdict = Verdict(user, status=0)
    assert verdict.title == "The process was not seen whole: it reached the limit on call sites"
    assert "GPUSHIM_MAX_SITES raises the limit" in verdict.summary
    user.run(ON_NULL, "works", GPUSHIM_MAX_SITES=100, GPUSHIM_TRACE="a.trace")
    assert_all_clear(user)
    user.write("a.trace", (user.folder / "a.trace").read_bytes()[:700])
    verdict = Verdict(user, status=None)
    assert verdict.types == ["incomplete-trace"] and "cut short" in verdict.title


def test_a_trace_of_the_first_release_is_judged_by_what_it_has(user):
    verdict = Verdict(user, ROOT / "tests/samples/format-1.trace", status=1)
    assert not {"nothing-launched", "incomplete-trace", "no-device"} & set(verdict.types)


@pytest.mark.parametrize("crashes", [0, 1])
def test_what_follows_from_a_failed_build(user, crashes):
    user.run(
        ON_A_BOARD, "ignores_a_failed_build", crashes, status=-signal.SIGSEGV if crashes else 1
    )
    verdict = Verdict(user, status=1)
    assert verdict.types == ["failed-call"] and verdict.title.startswith("clBuildProgram failed")
    assert verdict.evidence[0][1] == place("build")
    assert verdict.consequences[:2] == [
        "As a result, clCreateKernel failed once",
        "As a result, clSetKernelArg failed once",
    ]
    ending = "died inside clGetDeviceInfo" if crashes else "exited with status 1"
    assert f"The process {ending}" in verdict.consequences
    assert "Still held: 1 context from clCreateContext" in verdict.consequences


def test_a_crash_after_an_ignored_allocation(user):
    user.run(ON_A_BOARD, "ignores_a_failed_buffer", 1, status=-signal.SIGSEGV)
    verdict = Verdict(user, status=1)
    assert verdict.types == ["failed-call"] and verdict.title.startswith("clCreateBuffer failed")
    assert "The process died inside clGetDeviceInfo" in verdict.consequences


def test_an_ignored_allocation_is_no_probe(user):
    user.run(ON_A_BOARD, "ignores_a_failed_buffer")
    verdict = Verdict(user, status=1)
    assert verdict.types == ["failed-call"] and verdict.title.startswith("clCreateBuffer failed")
    assert verdict.consequences == ["As a result, clEnqueueCopyBuffer failed once"]


CUDA_ALLOCATES = """import ctypes
cuda, ref = ctypes.CDLL("libcuda.so.1"), ctypes.byref
context, pointer = ctypes.c_void_p(), ctypes.c_void_p()
cuda.cuInit(0), cuda.cuCtxCreate_v2(ref(context), 0, 0)
assert cuda.cuMemAlloc_v2(ref(pointer), ctypes.c_size_t(1 << 40)) == 2
"""


def test_a_cuda_allocation_that_is_ignored_or_retried(user):
    user.env["LD_LIBRARY_PATH"] = str(FAKE_CUDA)
    crash = 'cuda.cuLaunchKernel(b"crash", *[1] * 6, 0, None, None, None), cuda.cuCtxSynchronize()'
    user.python(CUDA_ALLOCATES + crash, FAKECUDA=f"memory={64 << 20}")
    verdict = Verdict(user, status=1)
    assert verdict.types == ["failed-call"]
    assert "The call asked for 1 TiB. The device has 64 MiB in all" in verdict.title
    assert verdict.consequences[0] == "As a result, cuCtxSynchronize failed once"
    assert "Still held: 1 context from cuCtxCreate" in verdict.consequences

    retry = "cuda.cuMemAlloc_v2(ref(pointer), ctypes.c_size_t(64)), cuda.cuCtxDestroy_v2(context)"
    user.python(CUDA_ALLOCATES + retry)
    assert Verdict(user, status=1).types == ["recovered-call"]


def test_probes_are_notes_and_a_real_fault_comes_first(user):
    user.run(ON_A_BOARD, "probes")
    verdict = Verdict(user, status=1)
    assert (verdict.types, verdict.severity) == (["recovered-call"] * 2, "note")
    assert [error["recovered"] for error in verdict.report["errors"]] == [True, True]
    user.run(ON_A_BOARD, "probes", 1)
    verdict = Verdict(user, status=1)
    assert verdict.types == ["failed-call", "recovered-call", "recovered-call"]
    assert verdict.title.startswith("clEnqueueCopyBuffer failed")


def test_a_kernel_that_never_builds_is_no_probe(user):
    user.run(ON_A_BOARD, "loses_a_kernel")
    verdict = Verdict(user, status=1)
    assert (verdict.types, verdict.severity) == (["failed-call"], "fault")


def test_a_forced_repair_and_consequences_in_every_view(user):
    rules = user.write("a.rules", "\n[<b>trust]\nforce = resize\n")
    result = user.run(ON_A_BOARD, "works", 1024, GPUSHIM_RULES=rules, GPUSHIM_TRACE="a.trace")
    words = f"Unproven: the rule [<b>trust] at {rules}:2 forces it"
    assert shim_lines(result)[0].endswith(f"Repaired: resize, at 256. {words}.")
    verdict = Verdict(user, status=0)
    assert verdict.title == f"The results of k may be wrong. {words}"
    assert "resize, unproven" in verdict.summary and verdict.report["repairs"][0]["unproven"]
    (rule,) = verdict.report["changed_by"]
    assert (rule["file"], rule["line"], rule["value"]) == (str(rules), 2, "force = resize")

    user.run(ON_A_BOARD, "ignores_a_failed_build", status=1, GPUSHIM_TRACE="b.trace")
    both = Verdict(user, ".", status=1)
    drawn = in_chromium(user, "document.title = document.querySelector('main').textContent", ".")
    page = html.unescape(re.search("<title>(.*?)</title>", drawn, re.S)[1])
    for text in (both.title, *both.consequences, verdict.title, rule["text"], "resize, unproven"):
        assert text in page
    assert "Nothing is wrong" not in page

    user.run(ON_A_BOARD, "works", 1024)
    assert not user.report()["repairs"][0]["unproven"]
