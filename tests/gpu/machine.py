"""What the checks run on: a card, or for a rehearsal the fake CUDA and a CPU's OpenCL."""

import ctypes
import functools
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

from traces import Trace

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
FAKES = ROOT / "build/drivers/cuda/rehearsal"
# A scenario ends with this status, and its reason on stderr, if the machine lacks what it needs.
LACKING = 77
HANG_SECONDS = 120


class NotRun(Exception):
    pass


class Lacking(NotRun):
    """The program itself says so."""


def expect(found, wanted):
    assert found == wanted, f"found {found!r}, expected {wanted!r}"


def describe_card():
    """The first card's name, its capability as 86 for 8.6, and the driver's CUDA; or None."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        return None
    name = ctypes.create_string_buffer(256)
    major, minor, version = ctypes.c_int(), ctypes.c_int(), ctypes.c_int()
    if driver.cuInit(0) or driver.cuDeviceGetName(name, 255, 0):
        return None
    driver.cuDeviceGetAttribute(ctypes.byref(major), 75, 0)
    driver.cuDeviceGetAttribute(ctypes.byref(minor), 76, 0)
    driver.cuDriverGetVersion(ctypes.byref(version))
    cuda = f"{version.value // 1000}.{version.value % 1000 // 10}"
    return name.value.decode(), 10 * major.value + minor.value, cuda


def first_of(*paths):
    return next((path for path in paths if path.exists()), None)


class Machine:
    def __init__(self, product, folder, capability, is_rehearsal, seconds):
        """`product` is a build folder, or an unpacked release."""
        self.shim = first_of(product / "libgpushim.so", product / "lib/libgpushim.so")
        self.shimreport = first_of(product / "shimreport", product / "bin/shimreport")
        self.can_fold = first_of(product / "gpushim-fold", product / "libexec/gpushim-fold")
        self.nvcc = shutil.which("nvcc") or shutil.which("nvcc", path="/usr/local/cuda/bin")
        self.folder = folder
        self.capability = capability
        self.is_rehearsal = is_rehearsal
        self.deadline = time.monotonic() + seconds
        self.left_out = set()  # the parts of the present check that could not run
        self.latest_trace = None
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("GPUSHIM_")}
        self.env.update(XDG_CACHE_HOME=str(folder / "cache"), XDG_CONFIG_HOME=str(folder))

    def run(self, *command, status=0, **variables):
        """Without the shim."""
        left = self.deadline - time.monotonic()
        try:
            result = subprocess.run(
                [str(word) for word in command],
                env={**self.env, **{name: str(value) for name, value in variables.items()}},
                cwd=self.folder,
                capture_output=True,
                errors="replace",
                timeout=min(max(left, 0), HANG_SECONDS),
            )
        except subprocess.TimeoutExpired:
            if left < HANG_SECONDS:
                raise NotRun("there was no time left") from None
            raise
        if result.returncode == LACKING:
            raise Lacking(re.findall(r"lacks: (.*)", result.stderr)[0])
        problem = f"{command} ended with {result.returncode}\n{result.stdout}{result.stderr}"
        assert status in (None, result.returncode), problem
        return result

    def traced(self, *command, **variables):
        """What it prints under the shim, and the trace of its first process."""
        self.latest_trace = Path(tempfile.mkdtemp(dir=self.folder)) / "a.trace"
        result = self.run(
            *command, LD_PRELOAD=self.shim, GPUSHIM_TRACE=self.latest_trace, **variables
        )
        return result.stdout, Trace(self.latest_trace)

    def unchanged(self, *command, **variables):
        """The same, for a program that must print what it prints without the shim."""
        reference = self.run(*command, **variables).stdout
        try:
            output, trace = self.traced(*command, **variables)
        except Lacking as reason:
            raise AssertionError(f"only under the shim, {reason}") from None
        expect(output, reference)
        return output, trace

    def report(self, trace):
        if not self.shimreport:
            raise NotRun("shimreport is not built")
        return json.loads(self.run(self.shimreport, "--json", trace.path).stdout)

    def expect_reported(self, trace, words):
        if not self.shimreport:
            self.left_out.add("the report's words, as shimreport is not built")
            return
        summary = " ".join(self.run(self.shimreport, "--all", trace.path).stdout.split())
        assert words in summary, f"{words!r} is not in: {summary}"

    def needs_a_card(self):
        if self.is_rehearsal:
            raise NotRun("the fakes cannot do that")

    def toolkit(self, *arguments):
        if not self.nvcc:
            raise NotRun("there is no nvcc")
        return self.run(self.nvcc, *arguments).stdout

    @functools.lru_cache(maxsize=None)  # noqa: B019, UP033
    def targets(self):
        """The capabilities that nvcc builds for."""
        return sorted({int(n) for n in re.findall(r"sm_(\d+)\b", self.toolkit("--list-gpu-code"))})

    @functools.lru_cache(maxsize=None)  # noqa: B019, UP033
    def compiled(self, source, *flags):
        output = Path(tempfile.mkdtemp(dir=self.folder)) / "code.o"
        self.toolkit("-g", "-c", source, *flags, "-o", output)
        return output

    @functools.lru_cache(maxsize=None)  # noqa: B019, UP033
    def program(self, source, runtime="static", target=None):
        """`runtime` is static, shared, per-thread, or none for a program that uses the driver."""
        target = target or self.capability
        if target not in self.targets():
            raise NotRun(f"this nvcc does not build for sm_{target}")
        flags = ("-gencode", f"arch=compute_{target},code=sm_{target}")
        if runtime == "per-thread":
            self.needs_a_card()
            flags, runtime = (*flags, "--default-stream", "per-thread"), "static"
        code = self.compiled(source, *flags)
        program = code.with_name(runtime)
        self.link(code, runtime, program)
        if self.is_rehearsal:  # the real libraries have shown that it links
            fake = FAKES / ("libcuda.so.1" if runtime == "none" else "libcudart.so.12")
            self.run("c++", code, fake, "-pthread", "-o", program)
        return program

    def link(self, code, runtime, program):
        top = Path(self.nvcc).resolve().parents[1]
        folders = [top / "lib64", *top.glob("targets/*/lib")]
        search = [f"-L{folder}/stubs" for folder in folders] + ["-lcuda", "-ldl"]
        run_paths = [f"-Xlinker=-rpath,{folder}" for folder in folders]
        self.toolkit(
            code, "-cudart", runtime, *(search if runtime == "none" else run_paths), "-o", program
        )

    def runtimes(self):
        return ("shared",) if self.is_rehearsal else ("static", "shared", "per-thread")

    def opencl(self):
        """The variables that choose NVIDIA's OpenCL, even where no file lists it."""
        if self.is_rehearsal:
            return {}
        (self.folder / "nvidia.icd").write_text("libnvidia-opencl.so.1\n")
        return {"OCL_ICD_VENDORS": f"{self.folder}/", "WANTED_PLATFORM": "NVIDIA"}
