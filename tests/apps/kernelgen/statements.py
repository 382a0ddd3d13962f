"""Statements. A writer returns None if its kind cannot stand in the context."""

from dataclasses import replace

from .declarations import declaration
from .expressions import Expression
from .scope import Variable
from .sharing import almost_uniform, update
from .types import FLOAT, UINT, Array, Pointer, Vector

DEEPEST = 2
UNROLL_HINTS = ["\n#pragma unroll\n", "\n#pragma unroll 2\n", "\n#pragma nounroll\n", "ROLLED "]
UNROLL_HINTS += ["__attribute__((opencl_unroll_hint(2))) "]


def contraction(context):
    return f"\n#pragma OPENCL FP_CONTRACT {context.rng.choice(['OFF', 'OFF', 'ON'])}\n"


def observe(context):
    """Hashes something of each variable of the innermost scope, which is about to end."""
    seen = []
    for name, variable in context.scope.names.items():
        if isinstance(variable, Variable):
            parts = variable.type.parts()
            for path, part in context.rng.sample(parts, min(2, len(parts))):
                seen.append(f"{'SEE_REAL' if part == FLOAT else 'SEE'}({name}{path});")
            if variable.alignment:
                seen.append(f"SEE(MISALIGNMENT(&{name}, {variable.alignment}));")
    return " ".join(seen)


def assignment(context):
    expression, is_real = Expression(context), context.chance(0.25)
    place = expression.place(is_real, to_write=True)
    if not place:
        return None
    if is_real:
        return f"{place} = {expression.value(FLOAT)};"
    return f"{place} {context.rng.choice(['=', '+=', '^=', '-='])} {expression.integer()};"


def whole_assignment(context):
    visible = context.scope.visible(Variable)
    name = context.rng.choice(list(visible))
    variable, expression = visible[name], Expression(context)
    type = variable.type
    if variable.is_const or isinstance(type, Array):
        return None
    if variable.is_uniform:
        return f"{name} += {expression.agreed()};" if context.is_together else None
    if isinstance(type, Pointer):
        address = expression.one_of(expression.addresses(type, variable.targets))
        return address and f"{name} = {address};"
    if isinstance(type, Vector) and context.chance(0.6):
        lanes = "".join(context.rng.sample("xyzw"[: type.length], 2))
        return f"{name}.{lanes} = {expression.value(Vector(type.element, 2))};"
    return f"{name} = {expression.value(type)};"


def output(context):
    expression = Expression(context)
    program = context.function.program

    def store():
        if context.function.has_slot and not context.is_exchanging:
            return f"t[me()] += {expression.integer()};"
        return None

    def print_line():
        if program.prints:
            form = '"%u: barrier(); { \\"%x\\"\\n"'
            return f"if (me() % 8 == 1) printf({form}, place(), {expression.identity()} + mine[0]);"
        return None

    return context.pick(
        (lambda: f"SEE({expression.integer()});", 3),
        (lambda: f"SEE_REAL({expression.real()});", 3),
        (lambda: f"atomic_add(counter, {expression.integer(1)});", 1),
        (lambda: context.rng.choice([";", "{};", "CHECK(me() % 3);", "(void)ticks++;"]), 1),
        (store, 1),
        (print_line, 4),
    )


def call(context):
    expression = Expression(context)
    helper = expression.one_of(context.function.program.helpers)
    text = helper and expression.call_of(helper, 1)
    if not text or not helper.returns or context.chance(0.15):
        return text and f"{text};"
    paths = [(path, part) for path, part in helper.returns.parts() if "[" not in path]
    path, part = context.rng.choice(paths or [(None, None)])
    if part == FLOAT:
        return f"SEE_REAL({text}{path});"
    return f"SEE({text}{path});" if part else f"(void){text};"


def call_by_a_few(context):
    """So few that, once folded, most physical items have no part in the call."""
    helpers = [it for it in context.function.program.helpers if it.is_optional]
    text = helpers and Expression(context.apart()).call_of(context.rng.choice(helpers), 1)
    return f"if (me() < 2) {text};" if text else None


def exchange(context):
    if not context.take_barriers(2):
        return None
    barrier = context.function.program.barrier
    store = f"t[me()] = {Expression(context).integer(1)};"
    if context.chance(0.15):
        return f"""{store} {barrier}
            for (uint s = 32; s > 0; s >>= 1) {{
                if (me() < s && me() + s < size()) t[me()] += t[me() + s];
                {barrier}
            }}"""
    if context.chance(0.12):
        return f"""{store} {barrier}
            {{
                float sum = 0;
                for (uint k = 0, end = size() - n % 2; k < end; k++) sum += (t[k] & 255) * 0.013f;
                SEE_REAL(sum);
            }}
            {barrier}"""
    reading = replace(context, is_exchanging=True, may_wait=False, jumps=())
    return f"{store} {barrier}\nSEE(t[size() - 1 - me()]); {statement(reading)}\n{barrier}"


def lone_barrier(context):
    return context.function.program.barrier if context.take_barriers(1) else None


def condition(context):
    """Its text, and the context of what it guards."""
    expression = Expression(context)
    if context.is_together and context.chance(0.55):
        return f"{expression.agreed()} % 3 {context.rng.choice(['==', '!='])} 1", context
    return f"({expression.integer(1)} + me()) % 3", context.apart()


def leave(context):
    returns = context.function.returns
    expression = Expression(context)
    if returns and not expression.can_make(returns):
        return None
    return f"return {expression.value(returns)};" if returns else "return;"


def jump(context):
    if not context.jumps:
        return None
    expression = Expression(context)
    chosen = context.rng.choice(context.jumps)
    when = expression.uniform() if context.is_together else f"({expression.integer(0)} + me())"
    text = leave(context) if chosen == "return" else f"{chosen};"
    return text and f"if ({when} % {5 if chosen == 'return' else 3} == 1) {text}"


def block(context, last=lambda inner: ""):
    inner = context.inner()
    opening = contraction(context) * context.chance(0.12)
    body = statements(inner, context.rng.randint(1, 3))
    return f"{{{opening}\n{body}\n{observe(inner)} {last(inner)}\n}}"


def branch(context):
    text, guarded = condition(context)

    def arm():
        bare = context.chance(0.3) and context.rng.choice([call, call, assignment])(guarded)
        return bare or block(guarded)

    return f"if ({text}) {arm()}" + (f" else {arm()}" if context.chance(0.35) else "")


def switch(context):
    inside = replace(context, may_wait=False)
    expression = Expression(inside)
    if context.is_together and context.chance(0.5):
        value, inside = expression.uniform(), replace(inside, jumps=(*inside.jumps, "break"))
    else:
        value, inside = expression.integer(1), inside.apart("break")
    labels = context.rng.sample(["case 0:", "case 1: case 3:", "default:"], 2)
    cases = [f"{label} {block(inside)} {'break;' * context.chance(0.6)}" for label in labels]
    return f"switch ({value} % 4) {{\n" + "\n".join(cases) + "\n}"


def loop(context):
    """At most three rounds. The body cannot change the counter, though it may hide it."""
    rng = context.rng
    is_together = context.is_together and context.chance(0.7)
    outer = context if is_together else context.apart()
    header = replace(outer.inner(), depth=context.depth)
    i = header.scope.claim(rng)
    expression = Expression(header)
    bound = f"{expression.agreed() if is_together else expression.integer(0)} % 3 + 1"
    step = f"{i}++"
    if context.chance(0.1) and header.take_barriers(2):
        step = f"{i} = broadcast(t, {i} + me()) + 1"
    header.scope.names[i] = Variable(UINT, is_const=True, is_uniform=is_together)
    # Only a loop that nothing jumps out of can be uniform.
    has_jumps = context.chance(0.6)
    inside = replace(header, jumps=(*header.jumps, "break", "continue") if has_jumps else ())

    def part_ways(inner):
        """Items may skip the rest of a round, once its last barrier is behind them."""
        if not (is_together and has_jumps) or context.chance(0.6):
            return ""
        rest = inner.apart("continue")
        return f"{jump(rest)} {output(rest)}"

    body = block(inside, part_ways)
    hint = rng.choice(UNROLL_HINTS) * context.chance(0.3)
    return rng.choice(
        [
            f"{hint}for (uint {i} = 0; {i} < {bound}; {step}) {body}",
            f"{hint}for (uint {i} = 0, k = 1; {i} < {bound}; {i} += k, ticks++) {body}",
            f"{{ uint {i} = 0; {hint}for (;; {step}) {{ if ({i} >= {bound}) break; {body} }} }}",
            f"{{ uint {i} = 0; {hint}while ({i}++ < {bound}) {body} }}",
            f"{{ uint {i} = 0; {hint}do {body} while (++{i} < {bound}); }}",
        ]
    )


def statement(context):
    simple = [(declaration, 7), (assignment, 3), (whole_assignment, 2), (output, 3), (call, 4)]
    simple += [(exchange, 3), (lone_barrier, 1.5), (jump, 1.5 + 1.5 * context.depth)]
    simple += [(call_by_a_few, 3), (almost_uniform, 4), (update, 3)]
    nested = [(branch, 3), (loop, 3), (switch, 0.7), (block, 0.7)]
    context.function.statements_left -= 1
    may_nest = context.depth < DEEPEST and context.function.statements_left > 0
    writers = simple + nested * may_nest
    return context.pick(*((lambda w=writer: w(context), weight) for writer, weight in writers))


def statements(context, count):
    return "\n".join(statement(context) for _ in range(count))
