"""First calls, failures and repairs on 16 KiB of stack."""

import pytest
from harness import APPS, at, places

STACK = 16 * 1024
KINDS = ["thread", "coroutine", "carved"]
REVERSING = "local uint t[512]; t[get_local_id(0)] = 3 * get_global_id(0); barrier(1);"
# A sanitizer's frames are several times larger.
pytestmark = pytest.mark.unsanitized


def kernel(value, before="", statement=""):
    return f"""{before}
        kernel void k(global uint *o) {{
            {statement}
            o[get_global_id(0)] = get_local_id(0) + {value};
        }}"""


def nested(opening, middle, closing, depth):
    return opening * depth + middle + closing * depth


def chain(line, depth):
    return "".join(line.format(this=i, next=i + 1) for i in range(depth))


# Each is a function of its depth.
DEEP = {
    "calls of macros": lambda n: kernel(nested("I(", "1", ")", n), "#define I(x) x"),
    "macros in macros": lambda n: kernel("M0", chain("#define M{this} M{next}\n", n)),
    "conditions": lambda n: kernel("1", nested("#if 1\n", "", "#endif\n", n)),
    "a condition": lambda n: kernel("1", f"#if {nested('(', '1', ')', n)}\n#endif"),
    "blocks": lambda n: kernel("1", statement=nested("{", "barrier(1);", "}", n)),
    "functions": lambda n: kernel(
        "f0()", chain("int f{this}() {{ return f{next}(); }}\n", n) + f"int f{n}() {{ return 1; }}"
    ),
    "headers": lambda n: kernel("1", f'#include "{200 - min(n, 200)}.h"'),
}


def launch(user, program, kind, source, *built, **options):
    """The launch's status, and the sum of its results."""
    result = user.run(APPS / program, kind, user.write("k.cl", source), *built, **options)
    status, total, used = map(int, result.stdout.split())
    assert used < STACK
    return status, total


@pytest.mark.parametrize("kind", KINDS)
def test_every_step_fits_and_names_its_line(user, kind):
    rules = user.write("a.rules", "[a]\nkernel = k\nadd-options = -DA\n[b]\nnonsense = 1\n")
    options = dict(GPUSHIM_RULES=rules, GPUSHIM_LOG="verbose", GPUSHIM_CHECKSUMS=1, GPUSHIM_CALLS=9)
    assert launch(user, "small_stack-null", kind, kernel(1), **options)[0] == 0
    report = user.report()
    assert [repair["strategy"] for repair in report["repairs"]] == ["virtualise"]
    assert places(report["errors"][0])[0] == at("small_stack.c", "failure")
    assert at("small_stack.c", "buffer") in [places(leak)[0] for leak in report["leaks"]]


@pytest.mark.parametrize("construct", DEEP)
def test_deep_source_is_repaired_or_refused(user, construct):
    for number in range(201):
        user.write(f"{number}.h", f'#include "{number + 1}.h"\n' if number < 200 else "")
    # The null driver has no compiler to settle a condition with.
    shallow = -54 if "condition" in construct else 0
    for kind in KINDS:
        assert launch(user, "small_stack-null", kind, DEEP[construct](12))[0] == shallow
    for depth in (31, 190, 5000):
        assert launch(user, "small_stack-null", "thread", DEEP[construct](depth))[0] in (0, -54)


def test_a_real_compiler_builds_the_repair(user):
    source = kernel("t[511 - get_local_id(0)]", statement=REVERSING)
    expected = launch(
        user, "small_stack", "thread", source, "built", shim=False, SIMBOARD="coral,unrestricted=1"
    )
    assert launch(user, "small_stack", "thread", source, "built", SIMBOARD="coral") == expected
    assert [repair["strategy"] for repair in user.report()["repairs"]] == ["fold"]
