"""What each name means at a point of the program, and what may be written there."""

from dataclasses import dataclass, field, replace

from .types import Array, Pointer, Record

# Few, so that they hide each other often. Some look like a compiler's or a rewriter's own.
NAMES = ["a", "b", "c", "i", "num", "turn", "state", "result", "__r", "image2d_pos_t", "sampler_at"]
TYPE_NAMES = ["num", "state", "image2d_pos_t"]
TAGS = ["pair", "num"]


@dataclass(eq=False)
class Variable:
    type: object
    is_const: bool = False
    is_uniform: bool = False  # the same for every item of a group
    alignment: int = 0
    targets: list = field(default_factory=list)  # for a pointer, the variables that outlive it


@dataclass
class TypeName:
    """A typedef, or a tag, whose name here includes its keyword."""

    type: object


@dataclass
class Enumerator:
    value: int


class Scope:
    def __init__(self, outer=None):
        self.outer = outer
        self.names = {}

    def visible(self, kind=object):
        outer = self.outer.visible() if self.outer else {}
        return {name: it for name, it in {**outer, **self.names}.items() if isinstance(it, kind)}

    def claim(self, rng, preferred=NAMES):
        """A name for a declaration. It hides any outer one at once, as it does in C."""
        free = [name for name in preferred if name not in self.names]
        name = rng.choice(free) if free else f"v{len(self.names)}"
        self.names[name] = None
        return name

    def claim_tag(self, rng, keyword):
        """Structs and unions share their tags. None if this scope has used them all."""
        free = [tag for tag in TAGS if f"struct {tag}" not in self.names]
        if not free:
            return None
        tag = rng.choice(free)
        self.names.update({f"struct {tag}": None, f"union {tag}": None})
        return f"{keyword} {tag}"

    def spellings(self, type):
        names = [name for name, it in self.visible(TypeName).items() if it.type == type]
        return names * 3 + ([] if isinstance(type, (Array, Pointer, Record)) else [type.name])


@dataclass(frozen=True)
class Context:
    function: object
    scope: Scope
    is_together: bool = False  # every item of the group gets here, equally often
    may_wait: bool = False  # a function with a barrier may be named here
    is_exchanging: bool = False  # any slot of t may be read, and none written
    jumps: tuple = ()
    depth: int = 0

    @property
    def rng(self):
        return self.function.program.rng

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, *weighted):
        """Calls one of the writers, by weight. One that cannot be used here returns None."""
        writers, weights = zip(*weighted)
        while True:
            text = self.rng.choices(writers, weights)[0]()
            if text is not None:
                return text

    def spell(self, type):
        return self.rng.choice(self.scope.spellings(type))

    def inner(self, **changes):
        return replace(self, scope=Scope(self.scope), depth=self.depth + 1, **changes)

    def apart(self, *jumps):
        """Where only some items go. They may not jump over a barrier that the rest will reach."""
        kept = () if self.is_together else self.jumps
        return replace(self, is_together=False, jumps=kept + jumps)

    def take_barriers(self, count):
        """Whether that many may stand here. They are rationed, as compilers are slow with them."""
        if not (self.is_together and self.may_wait) or self.function.barriers_left < count:
            return False
        self.function.barriers_left -= count
        return True
