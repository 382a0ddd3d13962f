"""Calls the functions of tests/drivers/fake_any.c, with the parameters of the shim's tables."""

import ctypes
import re
from ctypes import byref, c_int, c_size_t, c_uint, c_uint64, c_void_p
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TABLES = ROOT / "shim/cuda/driver"
LIBRARY = ROOT / "build/drivers/cuda/libanyapi.so"
DEVICE = 0x100000  # where the fake's device memory starts


def record(*types):
    return type(
        "Record", (ctypes.Structure,), {"_fields_": [(f"f{n}", t) for n, t in enumerate(types)]}
    )


Dim3 = record(c_uint, c_uint, c_uint)
Extent = record(c_size_t, c_size_t, c_size_t)
BY_VALUE = {
    "struct egl_frame": record(c_uint64 * 35),
    "struct dim3": Dim3,
    "struct extent": Extent,
    "struct ipc_handle": record(c_int * 16),
}


def hooked():
    """For each hooked function: its kind of object, and the type and name of each parameter."""
    signatures = {}
    for row in re.split(
        r"^(?=SIGNATURE\(|COPY\()", (TABLES / "signatures.def").read_text(), flags=re.M
    )[1:]:
        macro, name = re.match(r"(\w+)\((\w+)", row).groups()
        typed = r"(?:int|unsigned|\w+_t|struct \w+|[\w *]+\*)"
        signatures[name] = re.findall(rf" \(({typed}), (\w+)\)", row.split("\n\n")[0])
        if macro == "COPY":
            signatures[f"{name}_async"] = [*signatures[name], ("void *", "stream")]
    rows = re.findall(
        r"^(HOOK|RUNTIME)\((\w+), (?:\d+, )?(\w+), (\w+)",
        (TABLES / "functions.def").read_text(),
        re.M,
    )
    return {
        prefix + name: (kind, signatures[signature])
        for macro, name, signature, kind in rows
        for prefix in (["cuda", "hip"] if macro == "RUNTIME" else [""])
    }


def exported():
    lines = re.findall(r"^entries (.*)", (TABLES.parent / "api/exports.inc").read_text(), re.M)
    return ", ".join(lines).split(", ")


def untracked():
    return set(re.findall(r"^UNTRACKED\((\w+)", (TABLES / "untracked.def").read_text(), re.M))


class Library:
    """`library.cuMemAlloc_v2(made=5, size=9)`: other parameters are zero, or point to zeros."""

    def __init__(self):
        self.library, self.hooked = ctypes.CDLL(str(LIBRARY)), hooked()

    def variable(self, name):
        kind = c_void_p if name in ("context", "capturing") else c_int
        return kind.in_dll(self.library, f"fake_{name}")

    def set(self, **values):
        for name, value in values.items():
            self.variable(name).value = value

    @staticmethod
    def argument(c_type, value):
        if c_type in BY_VALUE:
            return BY_VALUE[c_type](*(value or ()))
        if not isinstance(value, (int, type(None))):
            return value if isinstance(value, bytes) else byref(value)
        if c_type in ("void *", "const void *"):
            return c_void_p(value)
        if c_type.endswith("*"):
            return (c_uint64 * 64)(value or 0)
        return c_uint64(value or 0)

    def call(self, symbol, row, values):
        parameters = self.hooked[row][1]
        assert values.keys() <= {name for _, name in parameters}, (row, values)
        return self.library[symbol](
            *(self.argument(c_type, values.get(name)) for c_type, name in parameters)
        )

    def __getattr__(self, symbol):
        row = re.sub(r"_(ptsz|ptds|spt)$|^_Z\d+|P\d.*", "", symbol)
        if row not in self.hooked:
            return self.library[symbol]
        return lambda **values: self.call(symbol, row, values)
