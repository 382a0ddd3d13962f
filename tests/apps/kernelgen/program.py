"""A whole program: its helper functions, its kernel, and the launch that goes with it."""

import math
import random
from dataclasses import dataclass, field, replace

from . import declarations, statements
from .scope import Context, Scope, Variable
from .types import FLOAT, UINT, Array, Pointer

LIMITS = [1, 3, 8, 12, 16, 32]
GROUPS = [[16], [33], [64], [40], [8, 8], [7, 5], [2, 19], [1, 24], [4, 3, 4], [2, 5, 3], [3, 1, 6]]

PRELUDE = """\
#define SEE(x) (mine[0] = mine[0] * 31 + (uint)(x))
#define SEE_REAL(x) (mine[1] = mine[1] * 31 + as_uint(x))
#define HERE __LINE__
#define CHECK(ok) if (!(ok)) { SEE(__LINE__); }
#define MIX(x, ...) ((x) * 7 + (__VA_ARGS__))
#define ROLLED _Pragma("unroll 1")
#ifdef IGNORES_ALIGNMENT
#define MISALIGNMENT(p, alignment) 0
#else
#define MISALIGNMENT(p, alignment) ((size_t)(p) % alignment)
#endif
uint size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }
uint me(void)
{
    return get_local_id(0) +
           get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}
uint place(void)
{
    uint group = 0;
    for (int d = 2; d >= 0; d--)
        group = group * get_num_groups(d) + get_group_id(d);
    return group * size() + me();
}
uint advance(uint *p) { return *p = *p * 5 + 1; }
"""
BROADCAST = """\
uint broadcast({space} uint *t, uint v) {{ t[me()] = v; {barrier} v = t[0]; {barrier} return v; }}
"""
SAMPLER = "sampler_t clamped = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;"
IMAGE = ["__read_only image2d_t image", "sampler_t sampler"]


@dataclass
class Function:
    program: object
    name: str
    returns: object = None
    parameters: list = field(default_factory=list)  # the types of those that vary
    has_slot: bool = True  # it uses t
    has_image: bool = False
    is_optional: bool = False  # it reaches no barrier if its n is 0
    barriers: int = 0  # with those of the functions that it calls
    barriers_left: int = 0
    statements_left: int = 4
    calls_left: int = 1


class Program:
    """The kernel's arguments are out, counter, n, v and spare, and then three for images."""

    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.strategy = "fold" if rng.random() < 0.85 else "virtualise"
        self.local = rng.choice(GROUPS)
        self.size = [
            length * rng.choice([1, 2] if d else [2]) for d, length in enumerate(self.local)
        ]
        self.offset = [rng.randrange(9) for _ in self.local] if rng.random() < 0.4 else None
        self.limit = rng.choice([limit for limit in LIMITS if limit < math.prod(self.local)])
        self.name = f"limit{self.limit}_seed{seed}"
        self.has_images = rng.random() < 0.15
        self.prints = rng.random() < 0.15
        # Where t is: declared in the kernel, or given as spare in local or global memory.
        homes = ["kernel", "kernel", "local", "global"] if self.strategy == "fold" else ["global"]
        self.home = rng.choice(homes)
        self.space = "__global" if self.home == "global" else "__local"
        self.barrier = f"barrier(CLK_{self.space[2:].upper()}_MEM_FENCE);"
        self.helpers = []
        self.source = self.write()

    def write(self):
        file = Context(Function(self, "file"), Scope())
        parts, after_kernel = [PRELUDE], []
        if self.strategy == "fold":
            parts.append(BROADCAST.format(space=self.space, barrier=self.barrier))
        if self.has_images:
            parts.append(f"{self.rng.choice(['const', '__constant'])} {SAMPLER}")
        parts += [declarations.typedef(file) for _ in range(self.rng.randint(1, 3))]
        if file.chance(0.5):
            parts.append(declarations.enumeration(file))
        if file.chance(0.3):
            parts.append("__constant uint table[3] = {11, 22, __LINE__};")
            file.scope.names["table"] = Variable(Array(UINT, 3), is_const=True)
        for number in range(self.rng.randint(1, 3)):
            head, body = self.helper(file, f"helper{number}")
            definition = f"{statements.contraction(file) * file.chance(0.1)}{head}\n{body}"
            if file.chance(0.2):
                after_kernel.append(definition)
                definition = f"{head};"
            parts.append(definition)
        return "\n".join([*parts, self.kernel(file), *after_kernel]) + "\n"

    def enter(self, function, file):
        """The context of the function's body, in which n is the same for the whole group."""
        context = Context(function, Scope(file.scope), is_together=True, jumps=("return",))
        context.scope.names["n"] = Variable(UINT, is_const=True, is_uniform=True)
        return replace(context, may_wait=function.barriers_left > 0)

    def helper(self, file, name):
        rng = self.rng
        returns = rng.choice([None, UINT, UINT, FLOAT, *[declarations.some_type(file)] * 3])
        waits = self.strategy == "fold" and file.chance(0.8)
        allowed = rng.randint(2, 3) * waits
        function = Function(self, name, returns, has_slot=waits or file.chance(0.5))
        function.has_image = self.has_images and file.chance(0.6)
        function.is_optional, function.barriers_left = waits and file.chance(0.45), allowed
        context = self.enter(function, file)

        parameters = [f"{self.space} uint *t", "__global uint *mine", "__global uint *counter"]
        parameters += ["const uint n", *IMAGE * function.has_image]
        parameters += [self.parameter(context) for _ in range(rng.randint(1, 2))]
        prefix = rng.choice(["", "", "static ", "static inline ", "__attribute__((noinline)) "])
        head = (
            f"{prefix}{file.spell(returns) if returns else 'void'} {name}({', '.join(parameters)})"
        )
        body = self.helper_body(context)
        if not body:
            return self.helper(file, name)
        function.barriers = allowed - function.barriers_left
        self.helpers.append(function)
        return head, body

    def parameter(self, context):
        type = declarations.some_type(context)
        specifier, name = context.spell(type), context.scope.claim(self.rng)
        variable = Variable(type)
        if context.chance(0.35):
            variable.type = Pointer(type)
            text = self.rng.choice([f"{specifier} *{name}", f"{specifier} {name}[]"])
        else:
            variable.is_const = context.chance(0.2)
            text = f"{'const ' * variable.is_const}{specifier} {name}"
        context.scope.names[name] = variable
        context.function.parameters.append(variable.type)
        return text

    def helper_body(self, context):
        lines = ["{", statements.contraction(context) * context.chance(0.15), "uint ticks = 0;"]
        alone = replace(context.apart(), may_wait=False)
        if not context.may_wait:
            lines.append(statements.statements(replace(alone, jumps=("return",)), 2))
        else:
            lines.append(statements.statement(alone))
            lines.append(self.waiting_part(context))
        tail = replace(alone, jumps=("return",))
        lines += [statements.jump(tail) or "", statements.observe(context), "SEE(ticks);"]
        # By now the result's type may have no name, and no variable may have it.
        last = statements.leave(tail)
        return last and "\n".join([*lines, last, "}"])

    def waiting_part(self, context):
        def wait(inner):
            first = self.rng.choice([statements.exchange, statements.lone_barrier])(inner)
            return f"{first}\n{statements.statement(inner)}"

        if not context.function.is_optional:
            return wait(context)
        early = statements.leave(replace(context.apart(), may_wait=False))
        if early and context.chance(0.5):
            return f"if (!n) {early}\n{wait(context)}"
        inner = context.inner()
        guard = self.rng.choice(["if (n)", "for (uint round = 0; round < n; round++)"])
        return f"{guard} {{\n{wait(inner)}\n{statements.observe(inner)}\n}}"

    def kernel(self, file):
        rng = self.rng
        function = Function(self, self.name, has_image=self.has_images)
        function.barriers_left = rng.randint(3, 7) * (self.strategy == "fold")
        function.statements_left, function.calls_left = 10, 3
        context = self.enter(function, file)
        context.scope.names["v"] = Variable(UINT)

        sizes = ", ".join(map(str, [*self.local, 1, 1][:3]))
        attribute = rng.choice(["", "", f"reqd_work_group_size({sizes})", "vec_type_hint(uint4)"])
        parameters = ["__global uint *restrict out", "__global uint *counter", "uint n", "uint v"]
        parameters += [f"{self.space} uint *spare"]
        parameters += [*IMAGE, "__write_only image2d_t canvas"] * self.has_images
        shared = {
            "kernel": f"__local uint t[{math.prod(self.local)}];",
            "local": "__local uint *const t = spare;",
            "global": "__global uint *t = spare + place() - me();",
        }
        lines = [
            statements.contraction(file) * file.chance(0.1),
            f"__kernel {f'__attribute__(({attribute})) ' * bool(attribute)}void {self.name}(",
            f"{', '.join(parameters)})\n{{{statements.contraction(file) * file.chance(0.15)}",
            shared[self.home],
            "__global uint *mine = out + 2 * place(); uint ticks = 0;",
            "t[me()] = v += get_global_id(0) * 7 + get_global_id(1) * 11 + get_global_id(2);",
            declarations.declaration(context),
            statements.statements(context, rng.randint(3, 5)),
        ]
        tail = replace(context.apart("return"), may_wait=False)
        lines += [self.barrier * (self.strategy == "fold"), statements.jump(tail)]
        lines += [statements.observe(context), "SEE(ticks + t[me()]);"]
        if self.has_images:
            lines.append("write_imageui(canvas, (int2)(place(), 0), (uint4)(mine[0], v, n, 1));")
        return "\n".join([*lines, "}"])
