"""Programs that open the OpenCL library under a name which the machine does not have."""

import shutil

import pytest
from curing import assert_cured, suggest
from harness import APPS, NULL_DRIVER, PRELOAD

APP = APPS / "library_name"


@pytest.mark.parametrize("name", ["/nowhere/libOpenCL.so", "libOpenCL.so.7"])
def test_a_missing_name_is_explained_and_supplied(user, name):
    alone = user.run(APP, name, shim=False, status=1)
    assert user.run(APP, name, status=1).stdout == alone.stdout
    report = user.report()
    assert (report["all_clear"], report["findings"][0]["type"]) == (False, "no-library")
    assert f"There is no {name}, but there is libOpenCL.so.1" in str(report["findings"][0])
    assert f"supply-library = {name}" in assert_cured(user, APP, name, reference="1 platform\n")


def test_a_program_that_tries_another_name_needs_no_rule(user):
    assert user.run(APP, "/nowhere/libOpenCL.so", "libOpenCL.so.1").stdout == "1 platform\n"
    assert "no-library" not in [finding["type"] for finding in user.report()["findings"]]
    assert "supply-library" not in suggest(user).read_text()


@pytest.mark.unsanitized  # a sanitizer's dlopen() loses $ORIGIN by itself
@pytest.mark.parametrize("name", ["libOpenCL.so.7", "$ORIGIN/beside/libOpenCL.so.7"])
def test_a_library_beside_the_program_is_found_in_spite_of_the_rule(user, name):
    app = shutil.copy(APP, user.folder)
    user.write("beside/libOpenCL.so.7", NULL_DRIVER.read_bytes())
    rules = user.write("all.rules", "[any]\nsupply-library = *\n")
    alone = user.run(app, name, shim=False, status=None)
    # The machine's own library would find no platform.
    result = user.run(app, name, GPUSHIM_RULES=rules, OCL_ICD_VENDORS="/nowhere")
    assert result.stdout == alone.stdout == "1 platform\n"
    assert "in place of" not in result.stderr


@pytest.mark.unsanitized
def test_looking_for_a_library_does_not_change_which_one_is_opened(user):
    """The machine's library is loaded already, and has the same name as the program's own."""
    app = shutil.copy(APP, user.folder)
    user.write("beside/libOpenCL.so", NULL_DRIVER.read_bytes())
    options = dict(LD_PRELOAD=f"{PRELOAD}:libOpenCL.so.1", OCL_ICD_VENDORS="/nowhere")
    assert user.run(app, "libOpenCL.so", **options).stdout == "1 platform\n"


def test_another_missing_library_leaves_no_sign(user):
    assert user.run(APP, "/nowhere/libother.so", status=1).stderr == ""
    assert user.traces() == []
