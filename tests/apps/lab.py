"""What the pyopencl test programs share."""

import warnings

import numpy as np
import pyopencl as cl

warnings.simplefilter("ignore")
GUARD = 4096
UNTOUCHED = 0xDEADBEEF

device = cl.get_platforms()[0].get_devices()[0]
context = cl.Context([device])
queue = cl.CommandQueue(context)


def build(source, options="", in_context=context):
    """Without pyopencl's cache, and the options that it adds."""
    program = cl._cl._Program(in_context, source)
    program._build(options.encode())
    return program


def kernel(source, name="k", options=""):
    return cl.Kernel(build(source, options), name)


def words(count, in_context=context):
    flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    return cl.Buffer(in_context, flags, hostbuf=np.full(count, UNTOUCHED, np.uint32))


def read(buffer, on_queue=queue):
    result = np.empty(buffer.size // 4, np.uint32)
    cl.enqueue_copy(on_queue, result, buffer)
    return result


def launch(what, global_size, local_size, offset=None, on_queue=queue):
    """The error code, or 0."""
    try:
        cl.enqueue_nd_range_kernel(on_queue, what, global_size, local_size, offset)
    except cl.Error as error:
        return error.code
    return 0


def run(what, global_size, local_size, offset=None):
    """Launches a kernel whose one argument has a word for each item. The code and the words."""
    out = words(int(np.prod(global_size)))
    what.set_arg(0, out)
    return launch(what, global_size, local_size, offset), read(out)
