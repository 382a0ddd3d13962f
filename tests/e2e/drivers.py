"""The four OpenCL implementations that run without a GPU, each with a compiler of its own.

None refuses a large group, so a rule forces the repairs. A launch that the shim declines then
reaches the driver, which runs it: a test must count the repairs as well as compare the results.
"""

import zlib

from harness import ROOT

INTEL = ROOT / "build/intel/lib"  # scripts/fetch-intel-runtime puts it there

VARIABLES = {
    "pocl": {"OCL_ICD_VENDORS": "libpocl.so.2"},
    "oclgrind": {
        "OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
        "OCLGRIND_DATA_RACES": "1",
        # It computes some of what the optimiser emits wrongly, and does not know the rest.
        "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable",
    },
    "rusticl": {
        "OCL_ICD_VENDORS": "libRusticlOpenCL.so.1",
        "LP_CL": "1",
        "RUSTICL_ENABLE": "llvmpipe",
    },
    "intel": {
        "OCL_ICD_VENDORS": INTEL / "intel-ocl-cpu/libintelocl.so",
        # It needs a newer TBB and C++ library than the ones that OpenCV would load first.
        "LD_LIBRARY_PATH": INTEL,
    },
}

# Oclgrind builds a small kernel ten times as fast as PoCL. Its limits must exceed any board's.
BOARDS_ON_OCLGRIND = {
    "SIMBOARD_ENGINE": VARIABLES["oclgrind"]["OCL_ICD_VENDORS"],
    "OCLGRIND_BUILD_OPTIONS": VARIABLES["oclgrind"]["OCLGRIND_BUILD_OPTIONS"],
    "OCLGRIND_MAX_WGSIZE": "4096",
    "OCLGRIND_GLOBAL_MEM_SIZE": str(2**30),
    "OCLGRIND_LOCAL_MEM_SIZE": str(2**20),
}


class Driver:
    """Gives the keyword arguments with which a User runs a program on one implementation."""

    def __init__(self, name, user):
        self.name = name
        self.user = user
        self.log = user.home / "oclgrind.log"
        # OpenCV takes only a GPU unless it is told otherwise.
        self.variables = {
            **VARIABLES[name],
            "OCLGRIND_LOG": self.log,
            "OPENCV_OPENCL_DEVICE": ":CPU:0",
        }

    def unrestricted(self):
        """The driver alone, for reference."""
        return {**self.variables, "shim": False}

    def limited(self, limit):
        """The shim repairs every launch over the limit, or on Rusticl over the 32 it reports."""
        return self.limited_by_kernel({"*": limit})

    def limited_by_kernel(self, limits):
        """The same, with a limit for each pattern of kernels' names."""
        return self._with_rules(limits, "check-before-launch = yes")

    def told(self, limit):
        """The reference for a program that adapts: it hears of a limit that nothing enforces."""
        return {
            **self._with_rules({"*": limit}, ""),
            "GPUSHIM_REPAIR": "off",
            "GPUSHIM_TRACE": "off",
        }

    def complaints(self):
        """The races, divergent barriers and bad accesses that Oclgrind saw in the last run."""
        return self.log.read_text() if self.log.exists() else ""

    def _with_rules(self, limits, action):
        text = "".join(
            f"[limit {limit}]\nkernel = {kernels}\nmax-work-group = {limit}\n{action}\n"
            for kernels, limit in limits.items()
        )
        rules = self.user.home / f"{zlib.crc32(text.encode())}.rules"
        rules.write_text(text)
        return {**self.variables, "GPUSHIM_RULES": rules}
