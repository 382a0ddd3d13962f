"""generated_files.py LIBRARY COUNT: makes a buffer from each of COUNT files, then leaks some."""

import ctypes
import json
import sys
from pathlib import Path

opencl = ctypes.CDLL(sys.argv[1])
opencl.clCreateBuffer.restype = ctypes.c_void_p
count = int(sys.argv[2])


def resident_kib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4


def make():
    return ctypes.c_void_p(opencl.clCreateBuffer(None, 0, ctypes.c_size_t(1000), None, None))


def leak():
    for _ in range(100):
        opencl.clCreateBuffer(None, 0, ctypes.c_size_t(1000), None, None)  # at: late_leak


code = compile("opencl.clReleaseMemObject(make())", "", "exec")
before = resident_kib()
for number in range(count):
    exec(code.replace(co_filename=f"/generated/file_{number}.py"))
    if number == count // 2:
        halfway = resident_kib()
after = resident_kib()
leak()
print(json.dumps({"kib": after - before, "second_half_kib": after - halfway}))
