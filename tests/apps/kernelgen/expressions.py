"""Expressions, of a given type and with or without effects."""

from dataclasses import replace

from .scope import Enumerator, TypeName, Variable
from .types import FLOAT, UINT, Array, Pointer, Record, Scalar, Vector

UNIFORM_QUERIES = ["get_group_id", "get_local_size", "get_num_groups", "get_global_offset"]
INTEGER_MACROS = ["UINT_MAX", "CHAR_BIT", "SHRT_MAX", "FLT_MANT_DIG", "__ENDIAN_LITTLE__", "true"]
INTEGER_MACROS += ["isinf(INFINITY)", "isnan(NAN)", "as_uint(MAXFLOAT)", "as_uint(-HUGE_VALF)"]
REAL_CONSTANTS = ["0.7f", "1.1f", "-0.3f", "0x1.234568p0f", "M_PI_F", "M_LN2_F", "1e-1f"]


class Expression:
    """Writes the parts of one full expression."""

    def __init__(self, context):
        self.context = context
        self.rng = context.rng
        self.program = context.function.program
        self.has_ticked = False

    def variables(self, wanted):
        visible = self.context.scope.visible(Variable)
        return [name for name, variable in visible.items() if wanted(variable)]

    def one_of(self, choices):
        return self.rng.choice(choices) if choices else None

    def without_barriers(self, write):
        """For the operands of &&, ||, ?: and the comma."""
        outer, self.context = self.context, replace(self.context, may_wait=False)
        text = write()
        self.context = outer
        return text

    def place(self, is_real, to_write=False):
        """A scalar within some variable."""
        places = [
            (name, variable.type, path, part)
            for name, variable in self.context.scope.visible(Variable).items()
            if not (to_write and (variable.is_const or variable.is_uniform))
            for path, part in [self.rng.choice(variable.type.parts())]
            if (part == FLOAT) == is_real
        ]
        if not places:
            return None
        name, type, path, part = self.rng.choice(places)
        after_index = path.partition("]")[2]
        if isinstance(type, Array) and self.context.chance(0.6):
            path = f"[{self.integer(0)} % {type.length}]{after_index}"
        elif isinstance(type, Pointer):
            name, path = (name, f"->{after_index[1:]}") if after_index else (f"(*{name})", "")
            if isinstance(type.target, Vector):
                name, path = f"(*{name})", after_index
        return name + path if to_write or part in (UINT, FLOAT) else f"(uint){name}{path}"

    def constant(self):
        scope = self.context.scope
        sized = [*scope.visible(TypeName), *self.variables(lambda v: type(v.type) is not Pointer)]
        text = self.context.pick(
            (lambda: self.rng.randrange(1, 100), 5),
            (lambda: self.one_of(list(scope.visible(Enumerator))), 3),
            (lambda: sized and f"sizeof({self.rng.choice(sized)})" or None, 2),
            (lambda: self.rng.choice(["__LINE__", "HERE"]), 1),
            (lambda: self.rng.choice(["'}'", "'\\''", 'sizeof("; {")', "vec_step(uint3)"]), 0.5),
        )
        return f"{text}u" if isinstance(text, int) else f"(uint){text}"

    def uniform(self):
        """The same for the whole group, and without effects."""
        return self.context.pick(
            (self.constant, 2),
            (lambda: self.one_of(self.variables(lambda v: v.is_uniform)), 5),
            (lambda: f"(uint){self.rng.choice(UNIFORM_QUERIES)}({self.rng.randrange(3)})", 2),
            (lambda: f"(uint){self.rng.choice([*INTEGER_MACROS, 'get_work_dim()'])}", 1),
            (lambda: f"({self.uniform()} + (uint)get_group_id(0))", 2),
        )

    def agreed(self):
        """The same for the whole group, perhaps because it has just been shared."""
        if self.context.chance(0.2) and self.context.take_barriers(2):
            return f"broadcast(t, {self.integer(1)})"
        return self.uniform()

    def identity(self):
        query = self.rng.choice(["get_local_id", "get_global_id"])
        dimension = self.rng.choice(["0", "0", "1", "2", "n % 3"])
        return self.rng.choice(["me()", f"(uint){query}({dimension})"])

    def shared(self):
        if not self.context.function.has_slot:
            return None
        return f"t[(me() + {self.uniform()}) % size()]" if self.context.is_exchanging else "t[me()]"

    def effect(self):
        target = self.one_of(self.variables(lambda v: v.type == UINT and self.is_addressable(v)))
        choices = [f"(atomic_inc(counter), {self.constant()})"]
        if target:
            choices += [f"advance(&{target})"] * 2
        if not self.has_ticked:
            self.has_ticked = True
            choices += ["ticks++", "(ticks = ticks * 3 + 1)", f"(ticks += 2, {self.constant()})"]
        return self.rng.choice(choices)

    def pixel(self):
        if not self.context.function.has_image:
            return None
        sampler = self.rng.choice(["sampler, ", "clamped, "])
        at = f"(int2)({self.integer(0)} % 11, {self.uniform()} % 5)"
        return f"read_imageui(image, {sampler}{at}).{self.rng.choice('xyzw')}"

    def operation(self, depth):
        form = self.rng.choice(
            ["({} + {})", "({} * 31 + {})", "({} ^ {})", "({} - {})", "({} / ({} | 1))"]
            + ["({} >> {} % 7)", "max({}, {})", "rotate({}, {})", "(uint)({} < {})", "(~{} & {})"]
            + ["as_uint(as_int({}) ^ as_int({}))", "as_uint(as_uchar4({}).wzyx + (uchar)({}))"]
            + ["MIX({}, {})", "(uint)((float)({} & 255) * 0.5f + ({} & 3))"]
        )
        return f"({form.format(self.integer(depth), self.integer(depth))})"

    def conditional(self, depth):
        form = self.rng.choice(
            ["({} & 1 ? {} : {})", "(uint)({} & 1 && {} > {})", "(uint)({} & 2 || {} < {})"]
        )
        return self.without_barriers(lambda: form.format(*(self.integer(depth) for _ in range(3))))

    def component(self, is_real, depth):
        """A scalar from a vector or a struct that is not in a variable."""
        returned = [helper.returns for helper in self.program.helpers if helper.returns]
        type = self.rng.choice([*returned, Vector(FLOAT if is_real else UINT, 4)])
        parts = [(path, part) for path, part in type.parts() if (part == FLOAT) == is_real]
        # C99 does not let a program use an array within a returned struct.
        parts = [(path, part) for path, part in parts if "[" not in path]
        if isinstance(type, Scalar) or not parts or not self.can_make(type):
            return None
        path, _ = self.rng.choice(parts)
        return f"{'' if is_real else '(uint)'}({self.value(type, depth)}){path}"

    def integer(self, depth=2):
        leaves = [
            (lambda: self.place(False), 6),
            (self.uniform, 2),
            (self.identity, 2),
            (self.shared, 6 if self.context.is_exchanging else 1.5),
            (self.effect, 1.5),
        ]
        branches = [
            (lambda: self.operation(depth - 1), 10),
            (lambda: self.conditional(depth - 1), 1),
            (lambda: self.call(UINT, depth - 1), 8),
            (lambda: self.component(False, depth - 1), 2),
            (self.pixel, 3),
        ]
        return self.context.pick(*leaves, *(branches if depth > 0 else []))

    def real(self, depth=2):
        def operation():
            form = self.rng.choice(
                ["({0} * {1} + {2})", "({0} - {1} * {2})", "({0} * {1} - {2})"] * 2
                + ["(fmax({0}, -INFINITY) + {1})", "fma({0}, {1}, {2})", "as_float(as_uint({0}))"]
            )
            return form.format(*(self.real(depth - 1) for _ in range(form.count("{"))))

        leaves = [
            (lambda: self.place(True), 5),
            (lambda: self.rng.choice(REAL_CONSTANTS), 1),
            (lambda: f"((float)(({self.integer(0)} + me()) % 97 + 1) * 0.013f)", 3),
        ]
        branches = [
            (operation, 12),
            (lambda: self.call(FLOAT, depth - 1), 10),
            (lambda: self.component(True, depth - 1), 2),
        ]
        return self.context.pick(*leaves, *(branches if depth > 0 else []))

    def vector(self, type, depth):
        def literal():
            count = self.rng.choice([1, type.length])
            return f"({type.name})({', '.join(self.value(type.element, 0) for _ in range(count))})"

        def swizzle():
            name = self.one_of(self.variables(lambda v: v.type == type))
            digits = self.rng.choices("0123"[: type.length], k=type.length)
            return name and f"{name}.s{''.join(digits)}"

        def operation():
            text = (
                f"({self.vector(type, depth - 1)} * {literal()} + {self.vector(type, depth - 1)})"
            )
            return f"clamp({text}, -9.0f, 9.0f)" if type.element == FLOAT else text

        if type.element not in (UINT, FLOAT):
            return f"as_{type.name}({self.integer(0)})"
        branches = [(operation, 2), (lambda: self.call(type, depth - 1), 6)]
        return self.context.pick((literal, 2), (swizzle, 3), *(branches if depth > 0 else []))

    def record(self, type, depth):
        def literal():
            spelling = self.one_of(self.context.scope.spellings(type))
            return spelling and f"({spelling}){self.initialiser(type)}"

        return self.context.pick(
            (lambda: self.one_of(self.variables(lambda v: v.type == type)), 3),
            (literal, 1),
            (lambda: self.call(type, depth - 1) if depth > 0 else None, 6),
        )

    @staticmethod
    def is_addressable(variable):
        return not (variable.is_const or variable.is_uniform)

    def addresses(self, pointer, among=None):
        """Of the variables that the pointer may point at. An array stands for its first element."""
        return [
            name if isinstance(variable.type, Array) else f"&{name}"
            for name, variable in self.context.scope.visible(Variable).items()
            if self.is_addressable(variable) and (among is None or variable in among)
            if variable.type == pointer.target
            or (isinstance(variable.type, Array) and variable.type.element == pointer.target)
        ]

    def can_make(self, type):
        if isinstance(type, Pointer):
            return bool(self.addresses(type))
        return bool(self.context.scope.spellings(type) or self.variables(lambda v: v.type == type))

    def value(self, type, depth=2):
        """To be stored, so a float is bounded."""
        if isinstance(type, Pointer):
            return self.rng.choice(self.addresses(type))
        if isinstance(type, Record):
            return self.record(type, depth)
        if isinstance(type, Vector):
            return self.vector(type, depth)
        if type == FLOAT:
            return f"clamp({self.real(depth)}, -9.0f, 9.0f)" if depth > 0 else self.real(0)
        return self.integer(depth)

    def initialiser(self, type):
        """In braces for an aggregate, where some members may be named and some left out."""
        if isinstance(type, Array):
            members = {f"[{i}]": type.element for i in range(type.length)}
        elif isinstance(type, Record):
            members = {f".{name}": member for name, member in type.members.items()}
        else:
            return self.value(type, self.rng.choice([0, 0, 1]))
        count = 1 if getattr(type, "keyword", "") == "union" else self.rng.randint(1, 3)
        are_named = self.context.chance(0.25)
        chosen = list(members)[-count:] if are_named else list(members)[:count]
        items = (f"{name} = " * are_named + self.initialiser(members[name]) for name in chosen)
        return "{" + ", ".join(items) + "}"

    def call(self, returns, depth):
        helper = self.one_of([it for it in self.program.helpers if it.returns == returns])
        return helper and self.call_of(helper, depth)

    def call_of(self, helper, depth):
        context = self.context
        if (
            not all(map(self.can_make, helper.parameters))
            or (helper.has_image and not context.function.has_image)
            or (helper.has_slot and (context.is_exchanging or not context.function.has_slot))
            or (helper.barriers and not context.may_wait)
            or context.function.calls_left == 0
        ):
            return None
        if not helper.barriers or context.take_barriers(helper.barriers):
            wait = f"{self.uniform()} % 4"
        elif helper.is_optional and not context.is_together:
            wait = "counter[1]"  # zero, which no compiler can know
        else:
            return None
        context.function.calls_left -= 1
        arguments = ["t", "mine", "counter", wait if helper.is_optional else self.uniform()]
        arguments += ["image", "sampler"] * helper.has_image
        arguments += [self.value(type, depth) for type in helper.parameters]
        return f"{helper.name}({', '.join(arguments)})"
