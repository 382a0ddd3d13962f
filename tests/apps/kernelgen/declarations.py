"""Declarations of types, enumerators and variables. Each enters its names in the scope."""

from .expressions import Expression
from .scope import TYPE_NAMES, Enumerator, TypeName, Variable
from .types import SCALARS, UCHAR, UINT, UNION_MEMBERS, VECTORS, Array, Pointer, Record, Vector


def aligned(alignment):
    return f"__attribute__((aligned({alignment})))"


def some_type(context):
    """One that has a name here."""
    named = [it.type for it in context.scope.visible(TypeName).values()]
    return context.pick(
        (lambda: context.rng.choice(named) if named else None, 5),
        (lambda: context.rng.choice(SCALARS), 4),
        (lambda: context.rng.choice(VECTORS), 1),
    )


def define_record(context):
    """The type, and the specifier that defines it."""
    rng = context.rng
    keyword = rng.choice(["struct", "struct", "union"])
    tag = context.scope.claim_tag(rng, keyword) if context.chance(0.7) else None
    if keyword == "union":
        types = rng.sample(UNION_MEMBERS, 2)
    else:
        choices = [UCHAR, Array(UINT, 2), some_type(context), some_type(context)]
        types = [UINT, *rng.sample(choices, rng.randint(1, 2))]
        rng.shuffle(types)
    record = Record(keyword, dict(zip(["a", "num", "x"], types)))
    members = []
    for name, type in record.members.items():
        base, suffix = (type.element, f"[{type.length}]") if isinstance(type, Array) else (type, "")
        attribute = f" {aligned(8)}" * (keyword == "struct" and context.chance(0.1))
        members.append(f"{context.spell(base)} {name}{suffix}{attribute};")
    head, body = (tag or keyword), "{ " + " ".join(members) + " }"
    if tag:
        context.scope.names[tag] = TypeName(record)
    # Oclgrind's compiler takes a vector within a packed struct to be aligned.
    may_pack = not any(isinstance(type, (Vector, Record)) for type in types)
    packed = "__attribute__((packed))" * may_pack
    attribute = rng.choice(["", "", "", packed, aligned(16)])
    if keyword == "union" or not attribute:
        return record, f"{head} {body}"
    if context.chance(0.5):
        return record, f"{head} {body} {attribute}"
    return record, f"{head.replace(keyword, f'{keyword} {attribute}')} {body}"


def typedef(context):
    if context.chance(0.35):
        type, specifier = define_record(context)
    else:
        type = some_type(context)
        specifier = context.spell(type)
    name = context.scope.claim(context.rng, TYPE_NAMES)
    context.scope.names[name] = TypeName(type)
    return f"typedef {specifier} {name};"


def enumeration(context):
    first, items = context.rng.randint(1, 3), []
    for value in range(first, first + context.rng.randint(1, 2)):
        name = context.scope.claim(context.rng)
        context.scope.names[name] = Enumerator(value)
        items.append(name if items else f"{name} = {value}")
    return "enum { " + ", ".join(items) + " };"


def dimension(context, length):
    names = [name for name, it in context.scope.visible(Enumerator).items() if it.value == length]
    return f"[{context.rng.choice(names or [length])}]"


def declarator(context, base, is_const, alignment):
    """One variable of a declaration, with its initialiser."""
    rng, scope = context.rng, context.scope
    name = scope.claim(rng)
    expression = Expression(context)
    variable, text = Variable(base, is_const, alignment=alignment), name
    if not is_const and expression.addresses(Pointer(base)) and context.chance(0.35):
        variable.type, text = Pointer(base), f"*{name}"
        variable.targets = list(scope.visible(Variable).values())
    elif context.chance(0.6 if alignment else 0.2):
        for _ in range(rng.choice([1, 1, 1, 2]) if len(base.parts()) == 1 else 1):
            variable.type = Array(variable.type, rng.randint(2, 3))
            text = name + dimension(context, variable.type.length) + text[len(name) :]
    if not alignment and context.chance(0.08):
        variable.alignment = 32
        text += " " + aligned(32)

    type = variable.type
    if type == UINT and context.chance(0.3):
        variable.is_uniform, value = True, expression.agreed()
    elif type == UINT and is_const and context.chance(0.4):
        value = expression.effect()
    elif isinstance(type, Array) or not expression.can_make(type):
        value = expression.initialiser(type)
    elif isinstance(type, Record) and context.chance(0.5):
        value = expression.initialiser(type)
    else:
        value = expression.value(type)
    scope.names[name] = variable
    return f"{text} = {value}"


def variables(context):
    if context.chance(0.12):
        base, specifier = define_record(context)
    else:
        base = some_type(context)
        specifier = context.spell(base)
    is_const = context.chance(0.25)
    words = [specifier, *["const"] * is_const]
    context.rng.shuffle(words)
    words = ["__private"] * context.chance(0.1) + words
    alignment = 0
    # After a struct's closing brace, the attribute would be the type's.
    if "{" not in specifier and context.chance(0.2):
        alignment = context.rng.choice([16, 32])
        words.insert(context.rng.randint(0, len(words)), aligned(alignment))
    count = context.rng.choice([1, 1, 2])
    declarators = [declarator(context, base, is_const, alignment) for _ in range(count)]
    return f"{' '.join(words)} {', '.join(declarators)};"


def variable_set_later(context):
    type = context.rng.choice(SCALARS + VECTORS)
    specifier = context.spell(type)
    name = context.scope.claim(context.rng)
    wait = context.function.program.barrier if context.take_barriers(1) else ""
    text = f"{specifier} {name}; {wait} {name} = {Expression(context).value(type)};"
    context.scope.names[name] = Variable(type)
    return text


def declaration(context):
    return context.pick(
        (lambda: variables(context), 10),
        (lambda: typedef(context), 3),
        (lambda: enumeration(context), 1.5),
        (lambda: variable_set_later(context), 1),
    )
