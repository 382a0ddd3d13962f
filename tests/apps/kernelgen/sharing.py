"""Variables that a whole group could share, and others that only just fail to be such.

Each is hashed before and after it changes, so a copy that is wrongly shared, or changed at the
wrong moment, shows in the result.
"""

from .expressions import Expression
from .scope import Context, Variable
from .types import UINT

IDS = ["local", "global"]


def change(context: Context, name: str) -> str:
    """It is the same for every item that makes it."""
    value = Expression(context).uniform()
    forms = ["{0}++", "--{0}", "{0} += {1}", "{0} = {0} * 3 + {1}", "{0} ^= min({1}, 9u) + 1"]
    return context.rng.choice(forms).format(name, value)


def update(context: Context) -> str | None:
    """Anywhere, so also where only some items go."""
    names = Expression(context).variables(
        lambda v: v.type == UINT and not v.is_const and (context.is_together or not v.is_uniform)
    )
    if not names:
        return None
    name = context.rng.choice(names)
    return f"{f'SEE({name}); ' * context.chance(0.6)}{change(context, name)}; SEE({name});"


def spoil(context: Context, name: str) -> str:
    """After this the items may hold different values. Some forms are harmless."""
    step, barrier = change(context, name), context.function.program.barrier

    def with_barrier(text: str) -> str | None:
        return text if context.take_barriers(1) else None

    def after_a_jump() -> str | None:
        return with_barrier(
            f"for (uint round = 0; round < 2; round++) {{ {barrier} "
            f"if ((me() + round) % 3 == 1) continue; {step}; }}"
        )

    alone = [
        f"if (me() % 3 == 1) {step};",
        f"me() & 1 && ({step});",
        f"me() & 2 ? {name}++ : 0;",
        f"for (uint round = 0; round < me() % 3; round++) {step};",
        f"for ({name} = 0; {name} <= me() % 3; {name}++) ticks++;",
        f"switch (me() % 2) {{ case 1: {step}; }}",
        f"{name} += me();",
        f"{name} += mine[0];",
        f"{name} = {name} + ticks + me() % 2;",
        f"{{ uint *alias = &{name}; *alias += me(); }}",
        f"SEE({name}++);",
        f"({name})++, ticks++;",
        f"{step}, ticks += {name}, {change(context, name)};",
    ]
    # The barrier is never reached, but the statement has to be folded as if it could be.
    idle = f"if (counter[1]) {barrier}"
    return context.pick(
        (lambda: context.rng.choice(alone), 6),
        (lambda: f"{step}; SEE({name}); {change(context, name)};", 3),
        (lambda: f"{name} += min((uint)get_{context.rng.choice(IDS)}_id(0), 99u);", 1.5),
        (after_a_jump, 2),
        (lambda: with_barrier(f"if (me() % 3) {{ {step}; {idle} }}"), 1),
        (lambda: with_barrier(f"if (n % 2) {{ {barrier} {step}; }} else {name} += 5;"), 1),
        (lambda: with_barrier(f"for (; {name} % 4; {name}++) {{ SEE({name}); {barrier} }}"), 1),
    )


def almost_uniform(context: Context) -> str:
    """A variable that starts out uniform, and another that is worked out from it."""
    first = context.scope.claim(context.rng)
    text = f"uint {first} = {Expression(context).uniform()}; SEE({first}); {spoil(context, first)}"
    context.scope.names[first] = Variable(UINT)
    second = context.scope.claim(context.rng)
    context.scope.names[second] = Variable(UINT)
    return f"{text} uint {second} = {first} + 1; SEE({second});"
