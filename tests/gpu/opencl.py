"""OpenCL with nothing but ctypes. Usage: opencl.py kernels NAME... | events"""

import hashlib
import json
import os
import sys
from ctypes import (
    CDLL,
    byref,
    c_char,
    c_char_p,
    c_int,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
    sizeof,
)
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "apps"))
from hard_kernels import GROUP, source_of  # noqa: E402

ALL_DEVICES, READ_WRITE_COPY = c_uint64(0xFFFFFFFF), c_uint64(1 | 32)
PLATFORM_NAME = 0x0902
Words = c_uint32 * 512


def lacks(reason):
    print(f"lacks: {reason}", file=sys.stderr)
    sys.exit(77)


def open_loader():
    for name in ("libOpenCL.so.1", "/usr/local/cuda/lib64/libOpenCL.so.1"):
        try:
            return CDLL(name)
        except OSError:
            continue
    return lacks("there is no libOpenCL.so.1")


def make(name, *arguments):
    function, status = getattr(cl, name), c_int()
    function.restype = c_void_p
    made = c_void_p(function(*arguments, byref(status)))
    assert status.value == 0, (name, status)
    return made


def call(name, *arguments):
    status = getattr(cl, name)(*arguments)
    assert status == 0, (name, status)


def find_platform(word):
    """Some loaders list every installed driver, whatever OCL_ICD_VENDORS says."""
    platforms, name = (c_void_p * 16)(), (c_char * 256)()
    cl.clGetPlatformIDs(len(platforms), platforms, None)
    for found in map(c_void_p, filter(None, platforms)):
        call("clGetPlatformInfo", found, PLATFORM_NAME, c_size_t(len(name)), name, None)
        if word.encode() in name.value:
            return found
    return lacks("there is no OpenCL driver from NVIDIA")


def prepare(name):
    source = c_char_p(source_of(name).encode())
    program = make("clCreateProgramWithSource", context, 1, byref(source), None)
    call("clBuildProgram", program, 0, None, b"", None, None)
    kernel = make("clCreateKernel", program, name.encode())
    words = Words(*[0xDEADBEEF] * 512)
    buffer = make("clCreateBuffer", context, READ_WRITE_COPY, c_size_t(sizeof(words)), words)
    call("clSetKernelArg", kernel, 0, c_size_t(sizeof(buffer)), byref(buffer))
    call("clReleaseProgram", program)
    return kernel, buffer


def launch(kernel, items, group, event=None):
    sizes = byref(c_size_t(items)), byref(c_size_t(group))
    status = cl.clEnqueueNDRangeKernel(queue, kernel, 1, None, *sizes, 0, None, event)  # at: event
    assert status == 0, status


def conclude(kernel, buffer):
    """The digest of the result."""
    words = Words()
    call(
        "clEnqueueReadBuffer",
        queue,
        buffer,
        1,
        c_size_t(0),
        c_size_t(sizeof(words)),
        words,
        0,
        None,
        None,
    )
    call("clReleaseKernel", kernel)
    call("clReleaseMemObject", buffer)
    return hashlib.sha1(words).hexdigest()


def digest_of(name):
    """None if the driver refuses the kernel, so that the others still run."""
    try:
        kernel, buffer = prepare(name)
        launch(kernel, 2 * GROUP, GROUP)
        return conclude(kernel, buffer)
    except AssertionError:
        return None


def forget_events():
    """An early event is used again at the end, by when containment has taken it."""
    kernel, buffer = prepare("names_like_built_ins")
    events = [c_void_p() for _ in range(2000)]
    for event in events:
        launch(kernel, 1, 1, byref(event))
        call("clFinish", queue)
    print(cl.clWaitForEvents(1, byref(events[100])), conclude(kernel, buffer))


cl = open_loader()
platform, device = find_platform(os.environ.get("WANTED_PLATFORM", "")), c_void_p()
call("clGetDeviceIDs", platform, ALL_DEVICES, 1, byref(device), None)
context = make("clCreateContext", None, 1, byref(device), None, None)
queue = make("clCreateCommandQueue", context, device, c_uint64(0))
if sys.argv[1] == "events":
    forget_events()
else:
    print(json.dumps({name: digest_of(name) for name in sys.argv[2:]}))
call("clReleaseCommandQueue", queue)
call("clReleaseContext", context)
