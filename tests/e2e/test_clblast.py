"""CLBlast's GEMM, whose kernels fix groups of 64 and more, on a board that takes only 32."""

import json

import pytest
from harness import PYTHON, SOURCES


@pytest.mark.unsanitized  # for time
def test_gemm_at_a_limit_of_32(user):
    """The board reports a limit of 256, so the library does not adapt."""

    def gemm(board, **options):
        command = (PYTHON, SOURCES / "other_libraries.py", "clblast", "Sgemm")
        return json.loads(user.run(*command, SIMBOARD=board, **options).stdout)["Sgemm"]

    assert gemm("pocl,real_limit=32", shim=False) == "refused"
    assert gemm("pocl,real_limit=32") == gemm("pocl,unrestricted=1", shim=False) != "refused"
    report = user.report()
    assert report["refusals"] == []
    (repair,) = (it for it in report["repairs"] if it["kernel"].startswith("Xgemm"))
    assert (repair["strategy"], repair["used"][0]) == ("fold", 32)
