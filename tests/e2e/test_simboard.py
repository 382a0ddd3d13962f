"""The simulated boards enforce what they report, and nothing when they are unrestricted."""

import json

import pytest

ATTEMPTS = """
import ctypes, json, sys
from lab import *
RGBA = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT8)
FLAGS = cl.mem_flags.READ_WRITE

def with_local_memory(size):
    k = kernel("__kernel void k(__global uint *o, __local uint *t) { o[0] = t[0] = 1; }")
    k.set_arg(1, cl.LocalMemory(size))
    return run(k, [1], [1])[0]

def code_of(attempt):
    try:
        result = eval(attempt)
    except cl.Error as error:
        return error.code
    return result if isinstance(result, int) else 0

print(json.dumps([code_of(attempt) for attempt in sys.argv[1:]]))
"""
EMPTY = "__kernel void k(__global uint *o) {}"
LIMITS = {
    "cl.Buffer(context, FLAGS, device.max_mem_alloc_size)": 0,
    "cl.Buffer(context, FLAGS, device.max_mem_alloc_size + 1)": -61,
    "[cl.Buffer(context, FLAGS, device.global_mem_size // 2) for _ in range(2)]": 0,
    "[cl.Buffer(context, FLAGS, device.global_mem_size // 2) for _ in range(3)]": -4,
    "[cl.Image(context, FLAGS, RGBA, (4096, 8192)) for _ in range(3)]": -4,
    "cl.Image(context, FLAGS, RGBA, (device.image2d_max_width, 1))": 0,
    "cl.Image(context, FLAGS, RGBA, (1, device.image2d_max_height + 1))": -40,
    "words(1024).get_sub_region(device.mem_base_addr_align // 8, 4)": 0,
    "words(1024).get_sub_region(device.mem_base_addr_align // 16, 4)": -13,
    "cl.CommandQueue(context, properties=1)": -35,
    "with_local_memory(device.local_mem_size)": 0,
    "with_local_memory(device.local_mem_size + 4)": -5,
    "build('__kernel void k(__global double2 *o) {}')": -11,
    "build('__kernel void k(__global long *o) { atom_add(o, 1L); }')": -11,
    "build('#ifdef cl_khr_fp64\\n#error\\n#endif')": 0,
    "build('void f(__global int *o) { atom_add(o, 1); }')": 0,
    f"build('{EMPTY}', '-cl-std=CL2.0')": -43,
}


@pytest.mark.parametrize("unrestricted", [0, 1])
def test_limits(user, unrestricted):
    board = f"coral,in_order=1,alignment=512,unrestricted={unrestricted}"
    codes = json.loads(user.python(ATTEMPTS, *LIMITS, SIMBOARD=board, shim=False).stdout)
    assert dict(zip(LIMITS, codes)) == (dict.fromkeys(LIMITS, 0) if unrestricted else LIMITS)


@pytest.mark.parametrize("version, last", [(12, 108), (11, 92)])
def test_the_dispatch_table_ends_with_its_version(user, version, last):
    script = """
import ctypes, pyopencl as cl
platform = cl.get_platforms()[0]
table = ctypes.cast(platform.int_ptr, ctypes.POINTER(ctypes.POINTER(ctypes.c_void_p)))[0]
print(platform.version, max(slot for slot in range(149) if table[slot]))
"""
    words = user.python(script, SIMBOARD=f"coral,version={version}", shim=False).stdout.split()
    assert words[1] == f"1.{version - 10}"
    assert last - 15 < int(words[-1]) <= last


def test_a_faulty_compiler_spoils_one_element(user):
    script = """
from lab import *
k = kernel("__kernel void k(__global uint *o) { o[get_global_id(0)] = get_global_id(0); }")
print((run(k, [64], [8])[1] != np.arange(64)).sum())
"""
    assert user.python(script, SIMBOARD="coral,miscompiles=2", shim=False).stdout == "1\n"
