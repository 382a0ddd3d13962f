"""The four OpenCL implementations that run without a GPU, each with a compiler of its own.

None refuses a large group, so a rule forces the repairs. A launch that the shim declines then
reaches the driver, which runs it: a test must count the repairs as well as compare the results.
"""

from harness import ROOT

INTEL = ROOT / "build/intel/lib"  # scripts/fetch-intel-runtime puts it there

VARIABLES = {
    "pocl": {"OCL_ICD_VENDORS": "libpocl.so.2"},
    "oclgrind": {
        "OCL_ICD_VENDORS": "/usr/lib/oclgrind/liboclgrind-rt-icd.so",
        "OCLGRIND_DATA_RACES": "1",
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
            "OPENCV_OPENCL_DEVICE": ":ALL:0",
        }

    def unrestricted(self):
        """The driver alone, for reference."""
        return {**self.variables, "shim": False}

    def limited(self, limit):
        """The shim repairs every launch over the limit, or on Rusticl over the 32 it reports."""
        return self._with_rule(limit, "check-before-launch = yes")

    def told(self, limit):
        """The reference for a program that adapts: it hears of a limit that nothing enforces."""
        return {**self._with_rule(limit, ""), "GPUSHIM_REPAIR": "off", "GPUSHIM_TRACE": "off"}

    def complaints(self):
        """The races, divergent barriers and bad accesses that Oclgrind saw in the last run."""
        return self.log.read_text() if self.log.exists() else ""

    def _with_rule(self, limit, action):
        rules = self.user.home / f"{'enforced' if action else 'told'}-{limit}.rules"
        rules.write_text(f"[limit]\nkernel = *\nmax-work-group = {limit}\n{action}\n")
        return {**self.variables, "GPUSHIM_RULES": rules}
