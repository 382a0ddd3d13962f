"""Real nvcc builds and the real runtime, with no GPU: on the toolkit's stub, and on our fakes."""

import json
import re
import subprocess

import pytest
from harness import FAKE_CUDA, ROOT, SHIM, at, places, unwrapped
from toolkit import needs_toolkit, nvcc, toolkit_file

pytestmark = needs_toolkit
FAKE_RUNTIME = ("-cudart", "none", "-L", FAKE_CUDA / "runtime", "-l:libcudart.so.12")


def real_libraries(user, driver):
    (user.folder / "libcuda.so.1").symlink_to(driver)
    user.env["LD_LIBRARY_PATH"] = f"{user.folder}:{toolkit_file('lib')}"


def test_our_declarations_match_the_headers(user):
    headers = ROOT / "tests/cuda/headers.cpp"
    user.run(
        "g++",
        "-fsyntax-only",
        f"-I{toolkit_file('include')}",
        f"-I{ROOT}/shim",
        headers,
        shim=False,
    )

    typedefs = "".join(
        toolkit_file(f"include/cuda{api}Typedefs.h").read_text()
        for api in ("", "EGL", "GL", "VDPAU")
    )
    rows = re.findall(
        r"^HOOK\((cu[A-Z]\w*?)(?:_v\d)?, (\d+)",
        (ROOT / "shim/cuda/driver/functions.def").read_text(),
        re.M,
    )
    for name in {name for name, _ in rows}:
        ours = {int(since) for row, since in rows if row == name}
        real = {int(since) for since in re.findall(rf"\*PFN_{name}_v(\d+)\)", typedefs)}
        assert ours == {since for since in real if since >= min(ours)}, name


def test_every_export_returns_a_status():
    exports = set(
        re.findall(r"\b(cu\w+)$", subprocess.check_output(["nm", "-D", SHIM], text=True), re.M)
    )
    header = toolkit_file("include/cuda_runtime_api.h").read_text()
    declared = re.findall(r"^extern (.*?)CUDARTAPI +(cuda\w+)\(", header, re.M)
    assert len(declared) > 250
    for result, name in declared:
        assert (name in exports) == (
            "cudaError_t" in result and "ExportTable" not in name and "Logs" not in name
        ), name


@pytest.mark.parametrize("linkage", ["static", "shared"])
def test_the_stub_driver_is_explained(user, linkage):
    sample = nvcc(user, "-cudart", linkage)
    real_libraries(user, toolkit_file("lib/stubs/libcuda.so"))
    assert user.run(sample).stdout == user.run(sample, shim=False).stdout == "21, error 34\n"
    report = user.report()
    assert {error["code"] for error in report["errors"]} == {34}
    assert at("sample.cu", "choose") in places(report["errors"][0])
    (finding,) = report["findings"]
    assert f"stub, which is only for linking. It is {user.folder}/libcuda.so.1" in finding["title"]


def test_the_real_runtime_with_no_driver(user):
    sample = nvcc(user, "-cudart", "shared")
    assert user.run(sample, LD_LIBRARY_PATH=toolkit_file("lib")).stdout == "21, error 35\n"
    assert "No NVIDIA driver is installed" in user.report()["findings"][0]["title"]


def test_the_real_runtime_with_an_old_driver(user):
    sample = nvcc(user, "-cudart", "shared")
    real_libraries(user, FAKE_CUDA / "libcuda.so.1")
    assert user.run(sample, FAKECUDA="version=11040").stdout == "21, error 35\n"
    assert "too old: it goes up to CUDA 11.4" in user.report()["findings"][0]["title"]


def test_the_real_runtimes_lookups_yield_our_wrappers(user):
    sample = nvcc(user)
    real_libraries(user, FAKE_CUDA / "libcuda.so.1")
    assert user.run(sample, GPUSHIM_CALLS=9999).stdout == user.run(sample, shim=False).stdout
    calls = [line.split()[3] for line in user.shimreport("calls").stdout.splitlines()[1:]]
    assert calls.count("cuGetProcAddress") > 400
    assert "cuDriverGetVersion" in calls


@pytest.fixture
def on_fakes(user):
    user.env["LD_LIBRARY_PATH"] = f"{FAKE_CUDA}:{FAKE_CUDA}/runtime"
    return nvcc(user, "-gencode", "arch=compute_80,code=[sm_80,compute_80]", *FAKE_RUNTIME)


@pytest.mark.parametrize("lazy, holder", [(0, "The module"), (1, "sample")])
def test_report_4_no_kernel_image(user, on_fakes, lazy, holder):
    assert user.run(on_fakes, FAKECUDA=f"capability=30,lazy={lazy}").stdout == "21, error 209\n"
    cause, ignored = user.report()["findings"][:2]
    assert cause["title"] == (
        "cudaLaunchKernel failed. The program has no code for this GPU. "
        f"{holder} holds sm_80 and compute_80. The device has compute capability 3.0."
    )
    assert "-gencode arch=compute_30,code=sm_30, using CUDA 5.0 to 10.2" in cause["advice"]
    assert cause["evidence"][0]["place"] == "{}:{}".format(*at("sample.cu", "launch"))
    assert "There is no device 2: the machine has 1" in ignored["title"]
    assert ignored["evidence"][0]["place"] == "{}:{}".format(*at("sample.cu", "choose"))


def test_too_many_resources(user, on_fakes):
    user.run(on_fakes, 1024)
    summary = unwrapped(user.shimreport().stdout)
    assert (
        "1024 threads with 35 registers each (given as 40) need 40,960, "
        "and the device allows 32,768" in summary
    )
    assert "at most 768 threads" in summary
    assert "-maxrregcount=32" in summary
    assert user.run(on_fakes, 768).stdout.endswith("error 0\n")
    user.run(on_fakes, 769)
    assert "769 threads (counted as 896)" in user.report()["findings"][0]["title"]


def test_too_many_threads(user, on_fakes):
    user.run(on_fakes, 2000)
    assert "The block has 2000 threads, and the device allows 1024." in unwrapped(
        user.shimreport().stdout
    )


def test_the_first_failure_is_set_apart(user, on_fakes):
    user.run(on_fakes, 32, "crash")
    report = user.report()
    crashes = [
        (error["call"], error["follows"]) for error in report["errors"] if error["code"] == 700
    ]
    assert crashes == [("cudaDeviceSynchronize", None)] + [
        (call, "cudaDeviceSynchronize") for call in ("cudaMemcpy", "cudaFree", "cudaGetLastError")
    ]
    assert {kernel["name"] for kernel in report["kernels"]} == {"scale(float*)", "crash(float*)"}


def test_a_linked_program_that_makes_no_call_leaves_nothing(user):
    source = user.write("idle.cu", "__global__ void unused() {}\nint main() {}")
    result = user.run(
        nvcc(user, "-cudart", "shared", source=source), LD_LIBRARY_PATH=toolkit_file("lib")
    )
    assert (result.stderr, user.traces()) == ("", [])


def test_rules_for_nvrtc(user):
    script = f"""from ctypes import *
nvrtc = CDLL({str(toolkit_file("lib/libnvrtc.so"))!r})
program, ptx = c_void_p(), create_string_buffer(9999)
source = b"__global__ void k(float *p) {{ *p = sqrtf(*p) * SCALE; }}"
nvrtc.nvrtcCreateProgram(byref(program), source, b"k.cu", 0, None, None)
status = nvrtc.nvrtcCompileProgram(program, 1, (c_char_p * 1)(b"--use_fast_math"))
nvrtc.nvrtcGetPTX(program, ptx)
print(status, b"sqrt.rn" in ptx.value)"""
    user.env["LD_LIBRARY_PATH"] = str(toolkit_file("lib"))
    assert user.python(script).stdout == "6 False\n"
    assert '"SCALE" is undefined' in user.report()["errors"][0]["log"]
    manual = (ROOT / "docs/cuda.md").read_text()
    rules = user.write("a.rules", re.search(r"```ini\n(.*?)```", manual, re.S)[1])
    assert user.python(script, GPUSHIM_RULES=rules).stdout == "0 True\n"


def archs(user, file, device):
    (described,) = json.loads(user.shimreport("archs", "--json", "--device", device, file).stdout)[
        "files"
    ]
    names = [code["name"] + "!" * code["debug"] for code in described["code"]]
    return " ".join(names), described["runnable_parts"] == described["parts"]


@pytest.mark.parametrize(
    "flags, names, runs_on, not_on",
    [
        (
            "-gencode arch=compute_75,code=sm_75 -gencode arch=compute_86,code=sm_86",
            "sm_75 sm_86",
            "8.9",
            "8.0",
        ),
        ("-gencode arch=compute_80,code=compute_80", "compute_80", "12.0", "7.5"),
        ("-arch=sm_80 -Xfatbin -compress-all", "sm_80 compute_80", "9.0", "3.0"),
        ("-gencode arch=compute_86,code=sm_86 -G", "sm_86!", "8.6", "9.0"),
        (
            "-gencode arch=compute_90a,code=[sm_90a,compute_90a]",
            "sm_90a compute_90a",
            "9.0",
            "10.0",
        ),
        (
            "-gencode arch=compute_100f,code=[sm_100f,compute_100f]",
            "sm_100f compute_100f",
            "10.3",
            "12.0",
        ),
        ("-arch=sm_86 -dc", "sm_86 compute_86", "8.6", "8.0"),
        ("-arch=sm_86 -cubin", "sm_86", "8.9", "8.7"),
        ("-arch=sm_75 -fatbin", "sm_75 compute_75", "7.5", "7.0"),
    ],
)
def test_archs(user, flags, names, runs_on, not_on):
    sample = nvcc(user, *flags.split())
    assert archs(user, sample, runs_on) == (names, True)
    assert archs(user, sample, not_on) == (names, False)


def test_archs_of_cublas(user):
    cublas = toolkit_file("lib/libcublas.so")
    assert {"sm_75", "sm_80", "sm_90", "sm_120", "compute_120"} <= set(
        archs(user, cublas, "9.0")[0].split()
    )
    text = unwrapped(user.shimreport("archs", cublas, "--device", "3.0").stdout)
    assert "It does not run on 3.0" in text and "CUDA 5.0 to 10.2" in text


def test_archs_of_what_is_not_sound(user):
    whole = nvcc(user).read_bytes()
    entry = whole.index(b"\x50\xed\x55\xba\x01\x00\x10\x00") + 16
    cases = {
        whole[: len(whole) // 2]: "damaged or cut short",
        whole[: entry + 8] + b"\xff" * 8 + whole[entry + 16 :]: "an entry's size is impossible",
        SHIM.read_bytes(): "it holds no CUDA code",
        b"text": "not a program, library or fat binary",
    }
    for contents, cause in cases.items():
        assert cause in user.shimreport("archs", user.write("file", contents), status=2).stderr
