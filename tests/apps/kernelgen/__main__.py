"""Usage: python3 -m kernelgen SEED. Prints that program, and its launch."""

import sys

from . import Program

program = Program(int(sys.argv[1]))
print(program.source, end="")
print(f"// global {program.size}, local {program.local}, offset {program.offset}")
