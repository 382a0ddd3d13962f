"""A capture of format 1 stays readable, and a bad one does no harm.

The sample is replaying.SUM, folded on the simulated Coral at a limit of 64.
"""

import struct

import captures
import pytest
from harness import ROOT
from replaying import OCLGRIND, reproduce, verdicts, verify

SAMPLE = ROOT / "tests/samples/format-1.capture"
WHOLE = SAMPLE.read_bytes()
RECORDS = captures.decode(WHOLE)
ORIGIN, DEVICE, HEADER, LAUNCH, MEMORY, ARGUMENT = 1, 2, 4, 6, 8, 9
NO_DEVICE = {"OCL_ICD_VENDORS": "/nowhere"}


def number(value):
    return struct.pack("<Q", value)


def changed(changes, *more):
    """The sample with right checksums, and other values for {(record, field): value}."""
    records = [
        (record, [*fields, *((n, value) for (of, n), value in changes.items() if of == record)])
        for record, fields in RECORDS
    ]
    return captures.encode([*records, *more])


def test_format_1_verifies_with_what_a_later_version_may_add(user):
    user.write("a.capture", WHOLE)
    user.write("b.capture", changed({(LAUNCH, 99): b"new"}, (99, [(1, b"new")])) + b"unfinished")
    for name in ("a.capture", "b.capture"):
        assert verdicts(verify(user, "--strict", name, **OCLGRIND)) == {"sum": ("same", "same")}


BAD = {
    "empty": (b"", "it is empty"),
    "cut_in_the_header": (WHOLE[:20], "cut short, at 20 bytes"),
    "cut": (WHOLE[:-1], f"cut short, at {len(WHOLE) - 1} of {len(WHOLE)} bytes"),
    "one_bit": (WHOLE[:-200] + bytes([WHOLE[-200] ^ 1]) + WHOLE[-199:], "damaged, near byte"),
    "a_trace": ((SAMPLE.parent / "format-1.trace").read_bytes(), "not a gpushim capture"),
    "later_version": (captures.encode(RECORDS, version=2), "needs a newer shimreport"),
    "essential_record": (changed({}, (0x8001, [])), "needs a newer shimreport"),
    "too_little_data": (changed({(MEMORY, 3): number(2**40)}), "contents have the wrong size"),
    "no_such_memory": (changed({(ARGUMENT, 4): number(9)}), "an argument lacks its memory"),
    "four_dimensions": (changed({(LAUNCH, 3): number(4)}), "wrong number of dimensions"),
}


@pytest.mark.parametrize("name", BAD)
def test_a_bad_capture_is_named_with_its_fault(user, name):
    data, words = BAD[name]
    user.write("bad.capture", data)
    for command in (["verify"], ["replay", "--export", "out"]):
        said = user.shimreport(*command, "bad.capture", status=2, **NO_DEVICE).stderr
        assert "bad.capture: " in said and words in said
    assert not (user.folder / "out").exists()


def test_names_stay_text_and_inside_the_exported_folder(user):
    name = b'../../up"*/??/\n#error x\n$(shell touch up)`touch up`%n\x1b[2J\xff\\'
    texts = [(ORIGIN, 6), (DEVICE, 1), (DEVICE, 2), (LAUNCH, 1)]
    header = (HEADER, [(2, name), (3, b"text")])
    odd = user.write("odd.capture", changed(dict.fromkeys(texts, name), header))
    user.log.touch()
    before = set(user.home.rglob("*"))
    said = user.shimreport("replay", odd, "--export", "odd", **NO_DEVICE).stdout
    assert "\x1b" not in said
    user.shimreport("replay", SAMPLE, "--export", "plain", **NO_DEVICE)

    odd, plain = user.folder / "odd", user.folder / "plain"
    assert {path.name for path in odd.iterdir()} == {path.name for path in plain.iterdir()}
    assert (odd / "Makefile").read_bytes() == (plain / "Makefile").read_bytes()
    assert "clCreateKernel gave -46" in reproduce(user, odd, 1, **OCLGRIND)
    assert {path.parent for path in set(user.home.rglob("*")) - before} == {user.folder, odd, plain}
