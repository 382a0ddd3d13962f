"""shimreport doctor, on simulated boards and fake drivers."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import APPS, BUILD, FAKE_CUDA, PYTHON, SHIMREPORT, SOURCES, unwrapped
from test_repair import play


def doctor(user, *arguments, **variables):
    return unwrapped(user.shimreport("doctor", *arguments, **variables).stdout)


def adopt_rules(user):
    user.env["GPUSHIM_RULES"] = str(
        user.write("a.rules", user.shimreport("doctor", "--rules").stdout)
    )


def test_the_coral(user):
    text = doctor(user)
    assert "says that it allows groups of 1024, but only 256 work" in text
    assert "lists cl_khr_fp16, but its query gives an error (-30)" in text
    assert "driver OpenCL 1.2 V6.4.2.256507" in text
    optional = user.shimreport("doctor", "--rules").stdout.replace("app.py", "normalize.py")
    rules = user.write("a.rules", re.sub(r"^#(?! )", "", optional, flags=re.M))
    user.run(PYTHON, SOURCES / "normalize.py", GPUSHIM_REPAIR="off", GPUSHIM_RULES=rules)
    assert user.witnessed("refused") == []


def test_a_driver_that_overstates_its_limit(user):
    assert "groups of up to 100 work (it reports 256; refuses more with -54)" in doctor(
        user, SIMBOARD="coral,real_limit=100"
    )


def test_a_driver_that_accepts_what_it_cannot_run(user):
    user.env["SIMBOARD"] = "coral,silent=1"
    assert "accepts larger ones without running them" in doctor(user)
    adopt_rules(user)
    play(user, "assert_repaired(kernel(IDS))")


@pytest.mark.parametrize("fault, words", [("crashes", "crashed (Aborted)"), ("hangs", "hung")])
def test_a_driver_that_fails_in_a_probe(user, fault, words):
    doctor(user)  # so that the probes' builds are in PoCL's cache
    text = doctor(user, "--timeout=4", SIMBOARD=f"coral,{fault}=1")
    assert f"{words} on a group of 257" in text
    assert "max-work-group = 256" in text


def test_why_there_is_no_opencl_device(user):
    vendors = user.write("vendors/readme", "").parent
    text = doctor(user, OCL_ICD_VENDORS=vendors)
    assert f"there is no .icd file in {vendors}".replace(" ", "") in text.replace(" ", "")
    assert "No OpenCL or CUDA device was found" in text
    user.write("vendors/mali.icd", "libmali.so.9\n")
    assert "libmali.so.9: cannot open shared object file" in doctor(user, OCL_ICD_VENDORS=vendors)


def test_a_device_node_that_the_user_may_not_open():
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "galcore").touch(0o000)
        shutil.copy(BUILD / "gpushim-probe", folder)
        text = subprocess.check_output(
            [shutil.copy(SHIMREPORT, folder), "doctor", "--nodes", folder],
            env={"OCL_ICD_VENDORS": folder},
            user=65534 if os.getuid() == 0 else None,
            text=True,
        )
    assert f"This user may not open {folder}/galcore" in unwrapped(text)


def test_cuda_answers_that_make_no_sense(user):
    user.env.update(LD_LIBRARY_PATH=str(FAKE_CUDA), FAKECUDA="zluda=1", OCL_ICD_VENDORS="/nowhere")
    text = doctor(user)
    assert "Fake GPU [ZLUDA] reports a memory bus width of 0" in text
    assert "reports 0 registers for a block" in text
    adopt_rules(user)
    for linkage in ("shared", "static"):
        assert user.run(APPS / f"cuda_runtime-{linkage}", "attribute", 12).stdout == "65536"
    assert user.run(APPS / "cuda_runtime-shared", "attribute", 12, FAKECUDA="").stdout == "32768"
