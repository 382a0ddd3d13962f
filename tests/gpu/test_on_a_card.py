"""Tests for a real NVIDIA card. They need only the shim, nvcc and Python's own library.

shimreport's libraries may be missing on such a machine, so these read the shim's messages.
Where shimreport was built, its explanations are checked too.
"""

import ctypes
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))
SAMPLE = ROOT / "tests/apps/sample.cu"
SCENARIOS = ROOT / "tests/gpu/scenarios.cu"
FRAMEWORKS = ROOT / "tests/gpu/frameworks.py"

FILL = """#include <cstdio>
__global__ void mark(char *block) { block[threadIdx.x << 16] = 1; }
int main()
{
    int marked = 0;
    for (char *block, byte = 0; marked < 8 && cudaMalloc(&block, 32 << 20) == cudaSuccess;
         marked += byte) {
        mark<<<1, 512>>>(block);
        if (cudaMemcpy(&byte, block + (511 << 16), 1, cudaMemcpyDeviceToHost) || !byte)
            return 1;
    }
    printf("%d\\n", marked);
}"""


def capability():
    """Of the first card, as 86 for 8.6; or None."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    major, minor = ctypes.c_int(), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetAttribute(ctypes.byref(major), 75, 0):
        return None
    driver.cuDeviceGetAttribute(ctypes.byref(minor), 76, 0)
    return 10 * major.value + minor.value


def line_of(source, mark):
    lines = source.read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith(f"at: {mark}"))
    return number


def line_in(source, entry):
    return next(f["line"] for f in entry["stack"] if (f["file"] or "").endswith(source.name))


CAPABILITY = capability()


@unittest.skipUnless(CAPABILITY, "there is no NVIDIA card, or no driver for it")
class OnACard(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def run_it(self, *command, shim=True, **variables):
        preload = {"LD_PRELOAD": str(BUILD / "libgpushim.so")} if shim else {}
        env = {**os.environ, **preload, **variables}
        result = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        return result

    def build(self, *flags, source=SAMPLE, target=CAPABILITY):
        if not shutil.which("nvcc"):
            self.skipTest("nvcc is not on PATH")
        libraries = Path(shutil.which("nvcc")).resolve().parents[1] / "lib64"
        flags += (
            "-gencode",
            f"arch=compute_{target},code=sm_{target}",
            f"-Xlinker=-rpath,{libraries}",
        )
        self.run_it("nvcc", "-g", source, *flags, "-o", "app", shim=False)

    def assert_reported(self, words):
        if (BUILD / "shimreport").exists():
            self.assertIn(
                words, " ".join(self.run_it(BUILD / "shimreport", shim=False).stdout.split())
            )

    def report(self):
        if not (BUILD / "shimreport").exists():
            self.skipTest("the rest needs shimreport, whose libraries are missing")
        return json.loads(self.run_it(BUILD / "shimreport", "--json", shim=False).stdout)

    def run_unchanged(self, *command, **variables):
        result = self.run_it(*command, **variables)
        self.assertEqual(result.stdout, self.run_it(*command, shim=False, **variables).stdout)
        return result

    def check_planted_leak(self, linkage):
        self.build("-cudart", linkage)
        result = self.run_it("./app")
        self.assertEqual(result.stdout, "42, error 0\n")
        self.assertIn("1 device allocation (12.1 KiB)", result.stderr)
        self.assert_reported(f"sample.cu:{line_of(SAMPLE, 'forgotten')}")
        if not shutil.which("compute-sanitizer"):
            self.skipTest("the leak was found, but compute-sanitizer is not here to agree")
        command = ("compute-sanitizer", "--leak-check=full", "--report-api-errors=no", "./app")
        told = subprocess.run(command, cwd=self.folder, capture_output=True, text=True).stdout
        self.assertEqual(re.findall(r"Leaked (\d+) bytes", told.replace(",", "")), ["12345"])

    def test_a_leak_with_the_static_runtime(self):
        self.check_planted_leak("static")

    def test_a_leak_with_the_shared_runtime(self):
        self.check_planted_leak("shared")

    def test_a_build_for_another_architecture(self):
        target = 75 if CAPABILITY >= 80 else 80
        for linkage in ("static", "shared"):
            self.build("-cudart", linkage, target=target)
            self.assertIn("(209)", self.run_unchanged("./app").stderr)
            self.assert_reported(f"holds sm_{target}")

    def test_a_block_too_large_and_a_crash(self):
        for linkage in ("static", "shared"):
            self.build("-cudart", linkage)
            self.run_unchanged("./app", "2000")
            self.assert_reported("The block has 2000 threads, and the device allows 1024.")
            self.assertEqual(self.run_unchanged("./app", "32", "crash").stdout, "21, error 700\n")
            first, *later = (error for error in self.report()["errors"] if error["code"] == 700)
            self.assertEqual(line_in(SAMPLE, first), line_of(SAMPLE, "wait"))
            self.assertEqual({error["follows"] for error in later}, {first["call"]})

    def test_spilling_under_a_budget(self):
        (self.folder / "fill.cu").write_text(FILL)
        self.build(source="fill.cu")
        self.assertEqual(self.run_it("./app", GPUSHIM_MEMORY_BUDGET="130M").stdout, "4\n")
        spilling = self.run_it("./app", GPUSHIM_MEMORY_BUDGET="130M", GPUSHIM_SPILL="128M")
        self.assertEqual(spilling.stdout, "8\n")

    def check_holds(self, scenario, expected):
        self.run_unchanged("./app", scenario)
        report = self.report()
        self.assertEqual(report["errors"], [])
        self.assertCountEqual(
            [(leak["kind"], leak["bytes"], line_in(SCENARIOS, leak)) for leak in report["leaks"]],
            [(kind, size, line_of(SCENARIOS, mark)) for kind, size, mark in expected],
        )

    def check_scenarios(self, *flags):
        self.build(*flags, source=SCENARIOS)
        everything = [
            ("device", 100, "device"), ("device", 1024, "pitched"), ("device", 3072, "3d"),
            ("managed", 200, "managed"), ("host", 250, "host"), ("registered", 300, "registered"),
            ("array", 160, "array"), ("event", 0, "event"), ("stream", 0, "stream"),
            ("device", 400, "async"),
        ]  # fmt: skip
        held = {
            "keeps": everything,
            "frees": [],
            "resets": [("device", 400, "async")],
            "captures": [],
            "threads": [("device", 8 * 5 * 16, "threads")],
        }
        for scenario, expected in held.items():
            with self.subTest(scenario):
                self.check_holds(scenario, expected)
        with self.subTest("a capture, with every setting that makes calls of its own"):
            settings = {"GPUSHIM_MEMORY_BUDGET": "1M", "GPUSHIM_CHECKSUMS": "9"}
            result = self.run_it("./app", "captures", GPUSHIM_SPILL="1M", **settings)
            self.assertEqual(result.stdout, "0 " * 9 + "| 64 | 0\n")
        with self.subTest("the advised block is the largest that launches"):
            self.assertEqual(self.run_unchanged("./app", "registers", "1024").stdout, "| 701\n")
            most = int(re.search(r"at most (\d+) threads", self.report()["errors"][0]["advice"])[1])
            self.assertEqual(self.run_it("./app", "registers", str(most)).stdout, "| 0\n")
            self.assertEqual(self.run_it("./app", "registers", str(most + 1)).stdout, "| 701\n")
            self.assert_reported(f"at most {most} threads")

    def test_scenarios_with_the_static_runtime(self):
        self.check_scenarios("-cudart", "static")

    def test_scenarios_with_the_shared_runtime(self):
        self.check_scenarios("-cudart", "shared")

    def test_scenarios_with_a_stream_per_thread(self):
        self.check_scenarios("--default-stream", "per-thread")

    def check_framework(self, workload, **variables):
        module = workload.split("_")[0]
        if not importlib.util.find_spec(module):
            self.skipTest(f"{module} is not installed")
        result = self.run_unchanged(sys.executable, FRAMEWORKS, workload, **variables)
        self.assertRegex(result.stderr, r"kernel launches: [1-9]")
        self.assertNotIn("cuCtxGetDevice", result.stderr)
        self.assertEqual([finding["title"] for finding in self.report()["findings"]], [])

    def test_pytorch(self):
        self.check_framework("torch_training")

    def test_pytorch_with_virtual_memory(self):
        self.check_framework("torch_training", PYTORCH_CUDA_ALLOC_CONF="expandable_segments:True")

    def test_pytorch_capturing_a_graph(self):
        self.check_framework("torch_graph")

    def test_cupy(self):
        self.check_framework("cupy_kernels")

    def test_jax(self):
        self.check_framework("jax_gradient", XLA_PYTHON_CLIENT_PREALLOCATE="false")

    @unittest.skipUnless(importlib.util.find_spec("torch"), "torch is not installed")
    def test_pytorch_under_a_budget(self):
        command = (sys.executable, FRAMEWORKS, "torch_hoard")
        spilling = self.run_it(*command, GPUSHIM_MEMORY_BUDGET="300M", GPUSHIM_SPILL="128M")
        self.assertEqual(spilling.stdout, "6 True\n")
        self.assertEqual(self.run_it(*command, GPUSHIM_MEMORY_BUDGET="300M").stdout, "4 True\n")
        largest = max(self.report()["leaks"], key=lambda leak: leak["bytes"])
        self.assertEqual(
            (largest["bytes"], line_in(FRAMEWORKS, largest)),
            (256 << 20, line_of(FRAMEWORKS, "hoard")),
        )


if __name__ == "__main__":
    unittest.main(verbosity=2)
