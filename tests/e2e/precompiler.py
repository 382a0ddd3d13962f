"""Fills PoCL's cache for the simulated boards, from one process that outlives many tests.

Before PoCL compiles anything new in a context, it reads its whole library of built-in functions.
That takes three times as long as a small build, and each test would pay for it in each process.
A board sends its folder, options and source here and waits. Its own build then finds the result
in the cache, whose key is the preprocessed source, so nothing here can change what a test runs.
"""

import contextlib
import hashlib
import os
import socket
import subprocess
import sys
import tempfile
from pathlib import Path


@contextlib.contextmanager
def running(pocl_variables):
    """Gives the path of the socket. If the process dies, the boards compile by themselves."""
    with tempfile.TemporaryDirectory() as folder:
        path = f"{folder}/socket"
        with socket.create_server(path, family=socket.AF_UNIX) as listener:
            process = subprocess.Popen(
                [sys.executable, __file__],
                env={**pocl_variables, "OCL_ICD_VENDORS": "libpocl.so.2"},
                stdin=listener,
                stderr=subprocess.DEVNULL,
            )
        yield path
        process.kill()
        process.wait()


def serve(listener):
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices())
    done = Path(os.environ["POCL_CACHE_DIR"], "precompiled")
    done.mkdir(exist_ok=True)
    while True:
        peer, _ = listener.accept()
        with peer, contextlib.suppress(cl.Error, OSError, ValueError):
            folder, options, source, _ = peer.makefile("rb").read().split(b"\0")
            mark = done / hashlib.sha256(options + b"\0" + source).hexdigest()
            # Headers may have changed since.
            if b"include" in source or not mark.exists():
                mark.touch()
                os.chdir(folder)
                cl._cl._Program(context, source)._build(options)


if __name__ == "__main__":
    serve(socket.socket(fileno=0))
