"""Drivers that lack functions, behind an ICD Loader that exports them all."""

import re

import pytest
from harness import APPS, DRIVERS, NULL_DRIVER, ROOT
from test_tables import KHRONOS, preprocess

NULL_ICD = DRIVERS / "libnullicd.so"
# Each of these has the shim make calls of its own.
EVERYTHING = {"GPUSHIM_TIMING": "on", "GPUSHIM_CHECKSUMS": 100, "GPUSHIM_MEMORY_BUDGET": "1G"}


def test_the_table_of_versions_agrees_with_the_headers():
    rows = re.findall(
        r"^SINCE\((\w+), (\d+), (\d+)\)",
        (ROOT / "shim/opencl/driver/versions.def").read_text(),
        re.M,
    )
    text = preprocess("CL/cl_icd.h", "-P", "-include", str(KHRONOS))
    slots = re.findall(r"(\w+);", re.search(r"struct _cl_icd_dispatch \{(.*?)\}", text, re.S)[1])
    declarations = preprocess(KHRONOS, "-fdirectives-only")
    assert len(rows) > 100
    for name, version, slot in rows:
        assert slots[int(slot)] == name
        if re.search("GL|EXT$|KHR$|QueueProperty$", name):
            continue
        suffix = re.search(rf"^{name}\([^;]*?VERSION_(\d)_(\d)(_DEPRECATED)?;", declarations, re.M)
        # A deprecated function is marked with the last version that had it.
        stated = suffix[1] + suffix[2]
        assert version <= stated if suffix[3] else version == stated, name


@pytest.mark.parametrize(
    "age",
    [
        {"NULLCL_VERSION": "OpenCL 1.0"},
        {"NULLCL_VERSION": "OpenCL 1.1 vendor"},
        {"NULLCL_DESTRUCTORS": "absent"},
    ],
)
def test_only_what_the_driver_has_is_called(user, age):
    user.env["LSAN_OPTIONS"] = "detect_leaks=0"  # this driver never runs an event's callback
    user.run(APPS / "old_driver", 50, OCL_ICD_VENDORS=NULL_ICD, **age, **EVERYTHING)
    report = user.report()
    assert report["errors"] == report["unfreed"] == []
    assert [kernel["launches"] for kernel in report["kernels"]] == [50]


def test_an_old_driver_does_not_hold_back_a_new_one_beside_it(user):
    user.write("vendors/old.icd", str(NULL_ICD))
    user.write("vendors/new.icd", user.env["OCL_ICD_VENDORS"])
    vendors = user.folder / "vendors"
    user.run(
        APPS / "old_driver", 20, OCL_ICD_VENDORS=vendors, NULLCL_VERSION="OpenCL 1.0", **EVERYTHING
    )
    (kernel,) = user.report()["kernels"]
    assert kernel["launches"] == 40 and kernel["device_seconds"] > 0


@pytest.mark.unsanitized  # it measures the C library's heap
@pytest.mark.parametrize("behind_a_loader", [True, False])
def test_a_driver_that_never_runs_destructors_costs_nothing_and_is_not_accused(
    user, behind_a_loader
):
    library = user.folder / "libOpenCL.so.1"
    if not behind_a_loader:
        library.symlink_to(NULL_DRIVER)
    options = dict(
        OCL_ICD_VENDORS=NULL_ICD, LD_LIBRARY_PATH=user.folder, NULLCL_DESTRUCTORS="never"
    )
    grown = int(user.run(APPS / "old_driver", 50000, **options).stdout)
    assert grown < 50000
    report = user.report()
    assert report["unfreed"] == []
    assert "unfreed-memory" not in [finding["type"] for finding in report["findings"]]
