"""Runs a library that folding was not developed on, and prints each routine's digest or error.

Usage: other_libraries.py pyopencl|clblast|clfft [ROUTINE...]
"""

import ctypes
import hashlib
import json
import sys
from ctypes import byref, c_float, c_size_t, c_void_p

import lab
import numpy as np
import pyopencl.algorithm
import pyopencl.array as array
import pyopencl.bitonic_sort

random = np.random.RandomState(5)
kept = []


def floats(count):
    return array.to_device(lab.queue, random.uniform(-1, 1, count).astype(np.float32))


def pyopencl_routines():
    whole = array.to_device(lab.queue, random.randint(0, 1 << 16, 4096).astype(np.int32))
    radix = pyopencl.algorithm.RadixSort(
        lab.context, "int *a", key_expr="a[i]", sort_arg_names=["a"]
    )
    return {
        "sum": lambda: array.sum(floats(9999)),
        "dot": lambda: array.dot(floats(5000), floats(5000)),
        "cumsum": lambda: array.cumsum(floats(9999)),
        "radix sort": lambda: radix(whole, key_bits=16)[0][0],
        "bitonic sort": lambda: pyopencl.bitonic_sort.BitonicSort(lab.context)(floats(4096))[0],
    }


def clblast_routines():
    library, queue = ctypes.CDLL("libclblast.so.1"), c_void_p(lab.queue.int_ptr)
    n, zero, one, alpha = c_size_t(96), c_size_t(0), c_size_t(1), c_float(0.5)
    kept.extend([floats(96 * 96), floats(96 * 96)])
    A, B = (c_void_p(matrix.data.int_ptr) for matrix in kept)

    def call(name, arguments):
        out = floats(96 * 96)
        if getattr(library, "CLBlast" + name)(
            *arguments(c_void_p(out.data.int_ptr)), byref(queue), None
        ):
            raise RuntimeError
        return out

    row, plain, turned, upper = 101, 111, 112, 121
    routines = {
        "Sdot": lambda C: (n, C, zero, A, zero, one, B, zero, one),
        "Snrm2": lambda C: (n, C, zero, A, zero, one),
        "Sasum": lambda C: (n, C, zero, A, zero, one),
        "iSamax": lambda C: (n, C, zero, A, zero, one),
        "Sgemv": lambda C: (row, plain, n, n, alpha, A, zero, n, B, zero, one, alpha, C, zero, one),
        "Sgemm": lambda C: (
            row,
            plain,
            turned,
            n,
            n,
            n,
            alpha,
            A,
            zero,
            n,
            B,
            zero,
            n,
            alpha,
            C,
            zero,
            n,
        ),
        "Ssyrk": lambda C: (row, upper, plain, n, n, alpha, A, zero, n, alpha, C, zero, n),
        "Somatcopy": lambda C: (row, turned, n, n, alpha, A, zero, n, C, zero, n),
    }
    return {name: lambda name=name: call(name, routines[name]) for name in routines}


def clfft_routines():
    library, queue = ctypes.CDLL("libclFFT.so.2"), c_void_p(lab.queue.int_ptr)
    library.clfftSetup(None)

    def transform(*lengths):
        plan, data, forward = c_size_t(), floats(2 * int(np.prod(lengths))), -1
        sizes = (c_size_t * len(lengths))(*lengths)
        library.clfftCreateDefaultPlan(
            byref(plan), c_void_p(lab.context.int_ptr), len(lengths), sizes
        )
        buffer = c_void_p(data.data.int_ptr)
        if library.clfftEnqueueTransform(
            plan, forward, 1, byref(queue), 0, None, None, byref(buffer), None, None
        ):
            raise RuntimeError
        return data

    return {
        str(shape): lambda shape=shape: transform(*shape) for shape in [(1024,), (360,), (64, 64)]
    }


def digest(routine):
    try:
        return hashlib.sha1(np.ascontiguousarray(routine().get())).hexdigest()
    except (lab.cl.Error, RuntimeError):
        return "refused"


chosen = globals()[sys.argv[1] + "_routines"]()
print(
    json.dumps(
        {
            name: digest(routine)
            for name, routine in chosen.items()
            if name in (sys.argv[2:] or chosen)
        }
    )
)
