"""Prints the OpenCL sources in tinygrad's cache whose binaries have one size.

The shim runs this with the arguments DATABASE SIZE. Each row is a source, a NUL and its binary.
"""

import pickletools
import sqlite3
import sys
from pathlib import Path

MOST_PICKLE_OVERHEAD = 64

path, size = Path(sys.argv[1]), int(sys.argv[2])
database = sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)
tables = "SELECT quote(name) FROM sqlite_master WHERE type = 'table' AND name GLOB 'compile_cl_*'"
for (table,) in database.execute(tables).fetchall():
    rows = f"SELECT key, val FROM {table} WHERE length(val) BETWEEN ? AND ?"
    for source, pickled in database.execute(rows, (size, size + MOST_PICKLE_OVERHEAD)):
        # Unlike pickle.loads(), this runs nothing.
        for _opcode, value, _position in pickletools.genops(pickled):
            if isinstance(value, bytes) and len(value) == size and "\0" not in source:
                sys.stdout.buffer.write(source.encode() + b"\0" + value)
