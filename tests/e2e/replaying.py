"""What the tests of shimreport verify and replay share."""

import json

from drivers import VARIABLES

BOARD = "coral,limit=64"
POCL = VARIABLES["pocl"]
OCLGRIND = {"OCL_ICD_VENDORS": VARIABLES["oclgrind"]["OCL_ICD_VENDORS"]}

SUM = """from lab import *
print(*run(kernel('''kernel void sum(global uint *out) {
    local uint values[256];
    values[get_local_id(0)] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint total = 0;
    for (uint i = 0; get_local_id(0) == 0 && i < get_local_size(0); i++)
        total += values[i];
    out[get_global_id(0)] = total;
}''', "sum"), (512,), (256,)))
"""


def capture(user, app, what="repairs", **variables):
    return user.python(app, GPUSHIM_CAPTURE=what, **variables)


def verify(user, *arguments, **options):
    return json.loads(user.shimreport("verify", "--json", *arguments, **options).stdout)


def verdicts(result):
    return {
        entry["kernel"]: (entry["repair"]["verdict"], entry["board"]["verdict"])
        for entry in result["captures"]
    }


def reproduce(user, folder, status, **variables):
    """Runs an exported folder without the shim. make only prints the program's status."""
    flags = "CFLAGS=-std=c99 -pedantic -Wall -Wextra -Werror"
    result = user.run(
        "make", "-s", "-C", folder, flags, "run", shim=False, status=2 if status else 0, **variables
    )
    assert not status or f"Error {status}" in result.stderr, result.stdout + result.stderr
    return result.stdout
