"""Reads and writes captures as docs/capture-format.md says, with none of the product's code."""

import re
import struct
from types import SimpleNamespace

from harness import ROOT

MAGIC = b"GPUCAPT\x1a"
LISTS = ("unit", "header", "memory", "argument", "contents", "obstacle")


def _tables():
    """From the manual: {record number: (name, {field number: (name, type)})}."""
    manual = (ROOT / "docs/capture-format.md").read_text()
    records = {}
    for number, name, table in re.findall(
        r"^### (\d+)\. (\w+)\n(.*?)(?=^#|\Z)", manual, re.M | re.S
    ):
        rows = re.findall(r"^\| (\d+) \| `(\w+)` \| (\w+) \|", table, re.M)
        records[int(number)] = (name.lower(), {int(n): (field, kind) for n, field, kind in rows})
    return records


RECORDS = _tables()
EMPTY = {"number": 0, "sizes": (0, 0, 0), "text": None, "bytes": None}
DECODE = {
    "number": lambda value: struct.unpack("<q", value)[0],
    "sizes": lambda value: struct.unpack("<3Q", value),
    "text": bytes.decode,
    "bytes": bytes,
}


def _mix(state, word):
    state = (state ^ word) * 0x9E3779B97F4A7C15 % 2**64
    return state ^ state >> 29


def _hash(state, data):
    state = _mix(state, len(data))
    for (word,) in struct.iter_unpack("<Q", data + bytes(8 - len(data) % 8)):
        state = _mix(state, word)
    return _mix(state, 0)


def _item(number, value):
    return struct.pack("<QQ", number, len(value)) + value + bytes(8 - len(value) % 8)


def _items(data):
    at = 0
    while at < len(data):
        number, size = struct.unpack_from("<QQ", data, at)
        yield number, data[at + 16 : at + 16 + size]
        at += 16 + size // 8 * 8 + 8


def decode(data):
    """[(record number, [(field number, value)])], without the checksums."""
    assert data[:8] == MAGIC
    (size,) = struct.unpack_from("<Q", data, 16)
    assert size <= len(data)
    return [(number, list(_items(fields))[:-1]) for number, fields in _items(data[32:size])]


def encode(records, version=1):
    body = b""
    for number, fields in records:
        packed = b"".join(_item(*field) for field in fields)
        state = _hash(0, struct.pack("<QQ", number, len(packed) + 32))
        for field, value in fields:
            state = _hash(_hash(state, struct.pack("<QQ", field, len(value))), value)
        body += _item(number, packed + _item(0, struct.pack("<Q", state)))
    header = MAGIC + struct.pack("<QQ", version, 32 + len(body))
    return header + struct.pack("<Q", _hash(0, header)) + body


def read(path):
    """Has a list for each record that repeats, and the last one or None for the others."""
    capture = {name: [] if name in LISTS else None for name, _ in RECORDS.values()}
    for number, fields in decode(path.read_bytes()):
        name, known = RECORDS[number]
        values = {field: EMPTY[kind] for field, kind in known.values()}
        values |= {known[n][0]: DECODE[known[n][1]](value) for n, value in fields}
        record = SimpleNamespace(**values)
        capture[name] = [*capture[name], record] if name in LISTS else record
    for memory in capture["memory"]:
        memory.before = memory.after = None
    for contents in capture["contents"]:
        when = "after" if contents.is_after else "before"
        setattr(capture["memory"][contents.memory], when, contents.data)
    return SimpleNamespace(**capture, path=path)


def saved(user):
    return [read(path) for path in sorted(user.folder.glob("*.captures/*.capture"))]


def words(data):
    return list(struct.unpack(f"<{len(data) // 4}i", data))
