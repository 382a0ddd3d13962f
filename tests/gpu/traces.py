"""Reads what the checks need from a trace, since a machine with a card may lack shimreport's
libraries. docs/trace-format.md has the layout. addr2line comes with the compiler."""

import re
import struct
import subprocess
from collections import Counter, namedtuple
from pathlib import Path

HEADER = (Path(__file__).resolve().parents[2] / "shim/formats/trace.h").read_text()
KINDS = re.findall(r'^ +X\(\w+, "([\w-]+)"', HEADER, re.M)
SITE, FAILURE, KERNEL, REPAIR, COUNTER, RETRY, CONTAINED = 5, 7, 11, 12, 14, 22, 32
NATIVE = 0
DEINITIALIZED = 4

Held = namedtuple("Held", "kind objects bytes stack")
Failure = namedtuple("Failure", "call code facts is_retried stack")


class Trace:
    def __init__(self, path):
        self.path = path
        self.data = path.read_bytes()

    def _fields(self, at, layout):
        """Those after the head of the record at an offset."""
        return struct.unpack_from(f"<{layout}", self.data, at + 8)

    def _records(self, wanted, layout):
        at, end = struct.unpack_from("<II", self.data, 12)
        while at < end:
            kind, size = struct.unpack_from("<HH", self.data, at)
            if kind == wanted:
                yield (at, *self._fields(at, layout))
            at += size

    def _text(self, at):
        return self.data[at + 8 : self.data.index(0, at + 8)].decode() if at else ""

    def held(self):
        """Modules are left out, since a static runtime keeps its own."""
        sites = self._records(SITE, "56x II 24x QQ")
        return [
            Held(KINDS[kind], *amounts, stack)
            for _, kind, stack, *amounts in sites
            if amounts[0] and KINDS[kind] != "module"
        ]

    def failures(self):
        """Those that shimreport suppresses are left out: a runtime's questions, and its end."""
        retried = {failure for _, failure in self._records(RETRY, "I")}
        found = []
        for at, call, code, stack, facts in self._records(FAILURE, "8x 48s i 4x I 8x I"):
            facts = {
                name: int(value) for name, value in re.findall(r"(.*)=(\d+)", self._text(facts))
            }
            found.append(Failure(call.rstrip(b"\0").decode(), code, facts, at in retried, stack))
        return [it for it in found if "GetAttribute" not in it.call and it.code != DEINITIALIZED]

    def launches(self):
        counts = Counter()
        for _, name, launches in self._records(KERNEL, "I 4x Q"):
            counts[self._text(name)] += launches
        return +counts

    def strategies(self):
        repairs = self._records(REPAIR, "I 4x I")
        return {self._text(kernel): self._text(strategy) for _, kernel, strategy in repairs}

    def copied(self):
        """The bytes to the device, and those to the host."""
        counters = list(self._records(COUNTER, "I 12x Q"))
        return [sum(amount for _, kind, amount in counters if kind == way) for way in (0, 1)]

    def contained(self):
        return sum(objects for _, objects in self._records(CONTAINED, "8x Q"))

    def mark(self, entry, source):
        """The name after "at:" on the innermost line of `source` in an entry's stack."""
        (size,) = struct.unpack_from("<H", self.data, entry.stack + 2)
        frames = self.data[entry.stack + 8 : entry.stack + size]
        for kind, owner, position in struct.iter_unpack("<IIQ", frames):
            if kind == NATIVE:
                command = ("addr2line", "-ie", self._text(*self._fields(owner, "I")), hex(position))
                places = subprocess.run(command, capture_output=True, text=True).stdout
            else:
                places = f"{self._text(owner)}:{position}"
            line = re.search(rf"/{re.escape(source.name)}:(\d+)", places)
            if line:
                text = source.read_text().splitlines()[int(line[1]) - 1]
                return text.partition("at: ")[2].rstrip(" */") or text
        return None
