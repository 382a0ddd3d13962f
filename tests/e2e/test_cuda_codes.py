"""What the report makes of each code, on a library that returns the codes that it is given."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from harness import DRIVERS, PYTHON, ROOT, unwrapped
from toolkit import NVCC, needs_toolkit, toolkit_file

PRELUDE = f"""from ctypes import *
import os
gpu, a, b = CDLL("{DRIVERS}/libcuda-echo.so"), c_void_p(), c_void_p()
def allocate(pointer, size): return gpu.cuMemAlloc_v2(byref(pointer), c_size_t(size))
"""
TABLE = (ROOT / "tools/shimreport/analyse/cuda_errors.def").read_text()


def play(user, script, device="A card", capability=86, **options):
    program = user.write("app.py", PRELUDE + script)
    variables = {"DEVICE": device, "CAPABILITY": capability, "GPUSHIM_TRACE": "a.trace"}
    user.run(PYTHON, "-S", program, **variables, **options)
    return user.report()


def failures(report):
    return [finding for finding in report["findings"] if finding["type"] == "failed-call"]


def words_of(error):
    return f"{error['explanation']} {error['advice']}"


def explained(user, function, codes):
    report = play(user, f"for code in {list(codes)}: gpu.{function}(code)")
    return {error["code"]: words_of(error) for error in report["errors"]}


def documented(header, prefix):
    """The comment before each of a header's codes."""
    found = re.findall(rf"/\*\*((?:(?!/\*\*).)*?)\*/\s*{prefix}\w+\s*=\s*(\d+)", header, re.S)
    return {int(code): unwrapped(comment.replace("*", "")) for comment, code in found}


def rows_for(api):
    return {int(code) for code in re.findall(rf"^{{(?:BOTH|{api}), (\d+),", TABLE, re.M)}


@needs_toolkit
def test_every_code_that_ends_a_process_is_one_finding(user):
    comments = documented(toolkit_file("include/cuda.h").read_text(), "CUDA_ERROR_")
    fatal = [code for code, text in comments.items() if re.search("relaunched|used anymore", text)]
    assert {226, 700, 710, 717, 721, 810, 911} <= set(fatal)
    calls = "gpu.cuEventSynchronize(code); gpu.cuEventRecord(code); gpu.cuMemsetD8_v2(code)"
    report = play(user, f"for code in {fatal}: {calls}")
    assert len(failures(report)) == len(fatal)
    for error in report["errors"]:
        is_first = error["call"] == "cuEventSynchronize"
        assert error["follows"] == (None if is_first else "cuEventSynchronize")
        assert "refused the call" not in error["explanation"]


@needs_toolkit
def test_the_tables_have_only_the_real_headers_codes():
    header = toolkit_file("include/driver_types.h").read_text()
    real = {name: int(code) for name, code in re.findall(r"cudaError(\w+)\s*=\s*(\d+)", header)}
    assert rows_for("CUDA") <= set(real.values())
    source = (ROOT / "shim/formats/cuda_codes.c").read_text()
    renumbered = {
        (name, int(code)) for name, code in re.findall(r'{"cudaError(\w+)", \d+, (\d+)}', source)
    }
    assert len(renumbered) == 50 and renumbered <= real.items()


def test_hips_codes_are_its_own(user):
    header = Path("/usr/include/hip/hip_runtime_api.h").read_text()
    assert rows_for("HIP") <= {int(code) for code in re.findall(r"hipError\w+ =\s*(\d+)", header)}
    texts = explained(user, "hipStreamSynchronize", rows_for("HIP") | rows_for("CUDA"))
    assert [text for text in texts.values() if re.search("(?i)cuda|nvidia|ptx|spill", text)] == []
    assert "not a code object" in texts[218] and "--offload-arch" in texts[209]
    assert "/dev/kfd" in texts[100] and "HSA" in texts[1052]
    assert texts[34].startswith("The driver refused the call.")


def test_a_runtime_with_the_old_numbers(user):
    texts = explained(user, "cudaEventSynchronize", [1, 4, 7, 11, 30, 48, 74])
    for code, words in {
        1: "without a grid", 4: "A kernel crashed", 7: "registers", 11: "An argument is null",
        30: "device nodes", 48: "no code for this GPU", 74: "misaligned",
    }.items():  # fmt: skip
        assert words in texts[code]
    report = play(
        user, "gpu.cudaEventSynchronize(4); gpu.cudaEventRecord(4); gpu.cuEventRecord(719)"
    )
    assert len(failures(report)) == 1


def test_not_ready_is_34_in_an_old_runtime(user):
    assert play(user, "assert gpu.cudaStreamQuery(34) == 34")["errors"] == []


def test_why_a_driver_does_not_start(user):
    texts = explained(user, "cuInit", [802, 804, 999])
    assert "nvidia-fabricmanager" in texts[802] and "compat" in texts[804]
    assert "may not open the GPU's device nodes" in texts[999]
    assert "may not open" in explained(user, "cudaGetDeviceCount", [999])[999]
    (late,) = play(user, "allocate(a, 8); gpu.cuEventRecord(999)")["errors"]
    assert "internal error" in late["explanation"] and "permissions" in late["advice"]


def test_a_lack_of_resources_has_causes_besides_registers(user):
    assert "arguments are too many" in explained(user, "cuEventSynchronize", [701])[701]


@pytest.mark.parametrize(
    "device, capability, advice",
    [("Orin", 87, "Jetson"), ("Radeon [ZLUDA]", 88, "ZLUDA"), ("NVIDIA T4", 75, "attributes")],
)
def test_advice_on_what_is_not_supported_fits_the_device(user, device, capability, advice):
    (error,) = play(user, "allocate(a, 8); gpu.cuEventRecord(801)", device, capability)["errors"]
    assert re.findall("Jetson|ZLUDA|attributes", error["advice"]) == [advice]


@pytest.mark.parametrize(
    "crash, sequel",
    [
        ("gpu.cuEventSynchronize(700)", "cuEventSynchronize failed once"),
        ("gpu.cudaEventSynchronize(74)", "cudaEventSynchronize failed once"),
        pytest.param("memset(a, 0, 1)", "died by SIGSEGV", marks=pytest.mark.unsanitized),
    ],
)
def test_a_crash_is_listed_under_an_ignored_allocation(runner, crash, sequel):
    script = f"gpu.cuEventRecord(400); allocate(a, 1 << 31); {crash}"
    program = runner.write("app.py", PRELUDE + script)
    command = ("run", "--json", "--", PYTHON, "-S", program)
    result = runner.shimreport(*command, status=None, DEVICE="A card", CAPABILITY=86)
    found = {
        finding["title"].split()[0]: finding for finding in failures(json.loads(result.stdout))
    }
    assert found.keys() == {"cuEventRecord", "cuMemAlloc"}
    assert any(sequel in line["text"] for line in found["cuMemAlloc"]["evidence"])


def fat_binary(user, *codes):
    """Entries with no code in them, as the format's headers alone."""
    entries = b""
    for name in codes:
        kind, number, suffix = re.fullmatch(r"(\w+)_(\d+)(f?)", name).groups()
        fields = (
            (1 + (kind == "sm"), 4),
            (48, 4),
            (0, 20),
            (int(number), 12),
            (len(suffix) << 21, 8),
        )
        entries += b"".join(value.to_bytes(size, "little") for value, size in fields)
    head = b"\x50\xed\x55\xba\x01\x00\x10\x00" + len(entries).to_bytes(8, "little")
    return user.write("a.fatbin", head + entries)


def verdict(user, file, device):
    return unwrapped(user.shimreport("archs", file, "--device", device).stdout)


@pytest.mark.parametrize(
    "code, runs_on, not_on",
    [
        ("sm_50", "5.2", "5.3"), ("sm_60", "6.1", "6.2"), ("sm_70", "7.5", "7.2"),
        ("sm_72", "7.2", "7.5"), ("sm_80", "8.9", "8.7"), ("sm_87", "8.7", "8.9"),
        ("sm_32", "3.2", "3.5"), ("compute_100f", "10.3", "10.1"), ("compute_72", "8.7", "7.0"),
    ],
)  # fmt: skip
def test_a_tegra_needs_its_own_machine_code(user, code, runs_on, not_on):
    file = fat_binary(user, code)
    assert f"It runs on {runs_on}" in verdict(user, file, runs_on)
    assert f"It does not run on {not_on}" in verdict(user, file, not_on)


def test_the_table_of_a_binary_names_the_tegras(user):
    text = verdict(user, fat_binary(user, "sm_80", "sm_87"), " 'SM_53' ")
    assert "8.0 to 8.x, but not 8.7 (Tegra)" in text and "8.7 only" in text
    assert "code=sm_53, using CUDA 7.0 to 12.9" in text and "JetPack" in text


@needs_toolkit
def test_the_suggested_toolkit_accepts_the_suggested_flag(user):
    accepted = subprocess.check_output([NVCC, "--list-gpu-arch", "--list-gpu-code"], text=True)
    release = re.search(r"release ([\d.]+)", subprocess.check_output([NVCC, "-V"], text=True))[1]
    file = fat_binary(user, "sm_999")
    assert "arch=compute_20,code=sm_21" in verdict(user, file, "2.1")
    for device in {"21", "35", "53", "72", "77", "101", "130", *re.findall(r"\d+", accepted)}:
        form = r"arch=(\w+),code=(\w+), using CUDA ([\d.]+) (?:to ([\d.]+))?"
        *names, first, last = re.search(form, verdict(user, file, device)).groups()
        is_suggested = float(first) <= float(release) <= float(last or "inf")
        assert is_suggested == (set(names) <= set(re.findall(r"\w+", accepted))), device
