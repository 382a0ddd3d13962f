"""Every repair of the OpenCV suite, captured on the simulated board and verified elsewhere."""

from collections import Counter

import pytest
from drivers import VARIABLES
from replaying import verify
from test_opencv_suite import PYTHON, run_suite


@pytest.mark.long
@pytest.mark.parametrize("limit", [224, 12])
def test_every_repair_verifies_on_two_implementations(user, limit):
    board = f"coral,units=4,limit={limit}"
    run_suite(user, PYTHON, board, shim=True, GPUSHIM_CAPTURE="repairs", GPUSHIM_CAPTURE_LAUNCHES=1)
    for driver in ("intel", "pocl"):
        result = verify(user, status=None, **VARIABLES[driver])
        entries = result["captures"]
        counts = Counter((e["repair"]["verdict"], e["board"]["verdict"]) for e in entries)
        print(f"limit {limit}, {driver}, (repair, board):", dict(counts))
        assert (result["status"], result["not_captured"]) == (0, [])
        assert len({entry["kernel"] for entry in entries}) >= 18
        # A kernel that appends to a list through an atomic counter has no single result.
        for entry in entries:
            assert entry["repair"]["verdict"] in ("same", "varies", "idle"), entry
