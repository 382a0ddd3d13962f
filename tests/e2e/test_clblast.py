"""CLBlast's GEMM, whose kernels fix groups of 64 and more, on a board that takes only 32."""

import json

import pytest
from curing import assert_cured
from harness import PYTHON, SOURCES

BOARD = "pocl,real_limit=32"
pytestmark = pytest.mark.unsanitized  # for time


def gemm(user, board, **options):
    command = (PYTHON, SOURCES / "other_libraries.py", "clblast", "Sgemm")
    return json.loads(user.run(*command, SIMBOARD=board, **options).stdout)["Sgemm"]


def test_gemm_at_a_limit_of_32_with_the_doctors_rules(user):
    """The board reports a limit of 256, so the library does not adapt."""
    rules = user.shimreport("doctor", "--rules", SIMBOARD=BOARD).stdout
    assert "max-work-group = 32" in rules
    user.env["GPUSHIM_RULES"] = str(user.write("board.rules", rules))
    assert gemm(user, BOARD, shim=False) == "refused"
    assert gemm(user, BOARD) == gemm(user, "pocl,unrestricted=1", shim=False) != "refused"
    report = user.report()
    assert report["refusals"] == []
    (repair,) = (it for it in report["repairs"] if it["kernel"].startswith("Xgemm"))
    assert (repair["strategy"], repair["used"][0]) == ("fold", 32)


def test_a_lower_limit_is_not_advised_since_the_library_would_give_up(user):
    rules = user.write("a.rules", "[no folding]\nforbid = fold\n")
    assert gemm(user, BOARD, GPUSHIM_RULES=rules) == "refused"
    (refusal,) = user.report()["refusals"]
    assert refusal["advice"] and "GPUSHIM_MAX_WORK_GROUP" not in refusal["advice"]


def test_a_dot_product_at_a_limit_of_12_with_the_suggested_rules(user):
    """The board reports its limit, so the library gives up without a failed call."""
    command = (PYTHON, SOURCES / "other_libraries.py", "clblast", "Sdot")
    # It picks its sizes, and so its order of adding, by the vendor. So the reference is this board.
    told = "CL_DEVICE_MAX_WORK_GROUP_SIZE=1024, CL_DEVICE_MAX_WORK_ITEM_SIZES=1024 1024 1024"
    rules = user.write("told.rules", f"[told]\ndevice-info = {told}\n")
    reference = user.run(*command, SIMBOARD="videocore,unrestricted=1", GPUSHIM_RULES=rules).stdout
    assert user.report()["repairs"] == [] and "refused" not in reference

    suggested = assert_cured(user, *command, reference=reference, SIMBOARD="videocore")
    assert "report-work-group" in suggested
    assert {repair["strategy"] for repair in user.report()["repairs"]} == {"fold"}
