"""Writes seeded random OpenCL C kernels that are valid, free of races and deterministic.

What keeps them so:

- Integers are computed as uint, and indices are reduced, so nothing overflows or strays.
- A barrier stands only where the whole group is together. Context tracks that, and which jumps
  may be taken without parting the group before its next barrier.
- The shared array t has a slot for each item. An item uses only its own, except between the two
  barriers of an exchange, where all may read and none writes.
- A full expression changes a variable directly at most once. Calls may change more, in the order
  of evaluation that clang gives every driver.
- Floats are bounded, and never flow into integers, as drivers may contract them differently.

Each item hashes what it sees into two words of its own, one for integers and one for floats.
What docs/folding.md declines is not written, so every launch must be repaired.
"""

from .program import LIMITS, Program

__all__ = ["LIMITS", "Program"]
