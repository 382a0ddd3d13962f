"""Tests for a real NVIDIA card. They need only the shim, nvcc and Python's own library.

shimreport's libraries may be missing on such a machine, so these read the shim's messages.
Where shimreport was built, its explanations are checked too.
"""

import ctypes
import importlib.util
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

    def check_planted_leak(self, linkage):
        self.build("-cudart", linkage)
        result = self.run_it("./app")
        self.assertEqual(result.stdout, "42, error 0\n")
        self.assertIn("1 device allocation (12.1 KiB)", result.stderr)
        lines = SAMPLE.read_text().splitlines()
        (number,) = (n for n, line in enumerate(lines, 1) if "at: forgotten" in line)
        self.assert_reported(f"sample.cu:{number}")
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
            result = self.run_it("./app")
            self.assertEqual(result.stdout, self.run_it("./app", shim=False).stdout)
            self.assertIn("(209)", result.stderr)
            self.assert_reported(f"holds sm_{target}")

    def test_spilling_under_a_budget(self):
        (self.folder / "fill.cu").write_text(FILL)
        self.build(source="fill.cu")
        self.assertEqual(self.run_it("./app", GPUSHIM_MEMORY_BUDGET="130M").stdout, "4\n")
        spilling = self.run_it("./app", GPUSHIM_MEMORY_BUDGET="130M", GPUSHIM_SPILL="128M")
        self.assertEqual(spilling.stdout, "8\n")

    def check_unchanged(self, module, script):
        if not importlib.util.find_spec(module):
            self.skipTest(f"{module} is not installed")
        result = self.run_it(sys.executable, "-c", script)
        self.assertEqual(
            result.stdout, self.run_it(sys.executable, "-c", script, shim=False).stdout
        )
        self.assertRegex(result.stderr, r"kernel launches: [1-9]")

    def test_pytorch(self):
        self.check_unchanged(
            "torch", "import torch; x = torch.arange(64.).cuda().view(8, 8); print((x @ x).sum())"
        )

    def test_cupy(self):
        self.check_unchanged("cupy", "import cupy; print((cupy.arange(64) ** 2).sum())")


if __name__ == "__main__":
    unittest.main(verbosity=2)
