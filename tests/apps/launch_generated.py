"""Launches kernelgen's programs. Usage: launch_generated.py SEED...

It prints a line of JSON as each ends: a digest of each part of its result, or its error.
"""

import ctypes
import hashlib
import json
import math
import os
import sys
import tempfile

import lab
import numpy as np
from kernelgen import Program
from lab import cl

# Rusticl 22.3 aligns a private variable only by chance.
OPTIONS = "-w" + " -D IGNORES_ALIGNMENT" * (lab.device.platform.name == "rusticl")


def image(flags, pixels):
    form = cl.ImageFormat(cl.channel_order.RGBA, cl.channel_type.UNSIGNED_INT32)
    flags |= cl.mem_flags.COPY_HOST_PTR
    return cl.Image(lab.context, flags, form, shape=pixels.shape[1::-1], hostbuf=pixels)


def printed_by(action):
    """The lines that kernels print, which come in no order."""
    with tempfile.TemporaryFile() as file:
        os.dup2(file.fileno(), sys.stdout.fileno())
        action()
        ctypes.CDLL(None).fflush(None)
        file.seek(0)
        return b"".join(sorted(file))


def results_of(program):
    items = math.prod(program.size)
    kernel = lab.kernel(program.source, program.name, OPTIONS)
    out, counter, spare = lab.words(2 * items + lab.GUARD), lab.words(2), lab.words(items)
    cl.enqueue_copy(lab.queue, counter, np.zeros(2, np.uint32))
    arguments = [out, counter, np.uint32(5), np.uint32(3)]
    is_local = program.space == "__local"
    arguments.append(cl.LocalMemory(4 * math.prod(program.local)) if is_local else spare)
    canvas = np.zeros((1, items, 4), np.uint32)
    if program.has_images:
        arguments += [
            image(cl.mem_flags.READ_ONLY, np.arange(4 * 8 * 4, dtype=np.uint32).reshape(4, 8, 4)),
            cl.Sampler(lab.context, False, cl.addressing_mode.CLAMP, cl.filter_mode.NEAREST),
            image(cl.mem_flags.WRITE_ONLY, canvas),
        ]
    kernel.set_args(*arguments)

    def launch():
        cl.enqueue_nd_range_kernel(lab.queue, kernel, program.size, program.local, program.offset)
        lab.queue.finish()

    printed = printed_by(launch)
    if program.has_images:
        cl.enqueue_copy(lab.queue, canvas, arguments[-1], origin=(0, 0), region=(items, 1))
    words = lab.read(out)
    integers = [words[::2], lab.read(counter), lab.read(spare), canvas]
    return {
        "integers": b"".join(part.tobytes() for part in integers) + printed,
        "floats": words[1::2].tobytes(),
    }


def main():
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    for seed in sys.argv[1:]:
        try:
            parts = results_of(Program(int(seed)))
            answer = {name: hashlib.sha1(data).hexdigest() for name, data in parts.items()}
        except cl.Error as error:
            answer = {"error": str(error)}
        print(json.dumps(answer), file=answers, flush=True)


main()
