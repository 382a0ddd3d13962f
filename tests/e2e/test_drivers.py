"""Each strategy on each OpenCL implementation, against the same implementation with no limit."""

import pytest

LAUNCH = """
from lab import *
k = kernel(open("k.cl").read(), options="-D WGS=256")
out = words(512)
k.set_arg(0, out)
print(launch(k, [512], [256]), read(out).tolist())
"""
KERNELS = {
    "resize": "__kernel void k(__global uint *o) { o[get_global_id(0)] = get_global_id(0) * 3; }",
    "virtualise": """__kernel void k(__global uint *o) {
        o[get_global_id(0)] = get_local_id(0) + 1000 * get_group_id(0) + get_local_size(0);
    }""",
    "rebuild": """__kernel void k(__global uint *o) {
        __local uint sum;
        if (get_local_id(0) == 0) sum = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = get_local_id(0); i < 1000; i += WGS) atomic_add(&sum, i * i);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) o[get_group_id(0)] = sum;
    }""",
    "fold": """__kernel void k(__global uint *o) {
        __local uint t[WGS];
        t[get_local_id(0)] = get_global_id(0);
        barrier(CLK_LOCAL_MEM_FENCE);
        o[get_global_id(0)] = t[WGS - 1 - get_local_id(0)];
    }""",
}


@pytest.mark.parametrize("strategy", KERNELS)
def test_a_strategy_keeps_the_result(user, driver, strategy):
    source = user.write("k.cl", KERNELS[strategy])
    if strategy == "rebuild":
        fingerprint = user.shimreport("rules", "fingerprint", source).stdout.split()[0]
        rule = f"[sum]\nkernel = k\nsource = {fingerprint}\ngroup-size = WGS\nkeep = groups\n"
        user.write("gpushim/sum.rules", rule)
        user.env["XDG_CONFIG_HOME"] = str(user.folder)
    reference = user.python(LAUNCH, **driver.unrestricted()).stdout
    assert reference.startswith("0 ")
    for cache in ("cold", "warm"):
        assert user.python(LAUNCH, **driver.limited(32)).stdout == reference
        assert driver.complaints() == ""
        (trace,) = user.traces()
        repairs = [(r["strategy"], r["used"], r["count"]) for r in user.report()["repairs"]]
        assert repairs == [(strategy, [32], 1)], cache
        trace.unlink()
