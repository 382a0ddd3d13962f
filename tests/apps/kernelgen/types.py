"""The types of private data. Structs are equal only to themselves, whatever they are called."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scalar:
    name: str

    def parts(self):
        """Each scalar within: what to write after a value's name to reach it, and its type."""
        return [("", self)]


@dataclass(frozen=True)
class Vector:
    element: Scalar
    length: int

    @property
    def name(self):
        return f"{self.element.name}{self.length}"

    def parts(self):
        return [(f".{letter}", self.element) for letter in "xyzw"[: self.length]]


@dataclass(frozen=True)
class Array:
    element: object
    length: int

    def parts(self):
        inner = self.element.parts()
        return [(f"[{i}]{path}", part) for i in range(self.length) for path, part in inner]


@dataclass(frozen=True)
class Pointer:
    target: object

    def parts(self):
        return [(f"[0]{path}", part) for path, part in self.target.parts()]


@dataclass(eq=False)
class Record:
    keyword: str  # struct or union
    members: dict

    def parts(self):
        members = self.members.items()
        return [(f".{name}{path}", part) for name, of in members for path, part in of.parts()]


UINT, UCHAR, USHORT, FLOAT = (Scalar(name) for name in ("uint", "uchar", "ushort", "float"))
SCALARS = [UINT] * 4 + [FLOAT] * 3 + [UCHAR, USHORT, Scalar("int"), Scalar("ulong")]
VECTORS = [Vector(UINT, 2), Vector(UINT, 3), Vector(UINT, 4), Vector(FLOAT, 2), Vector(FLOAT, 4)]
# All of one size, so that writing any of them sets every byte.
UNION_MEMBERS = [UINT, Array(UCHAR, 4), Array(USHORT, 2), Vector(UCHAR, 4)]
