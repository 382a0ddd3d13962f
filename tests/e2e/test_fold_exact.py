"""Hard kernels keep their results on every compiler, or are declined by name and line."""

import json
import re
import shutil

import pytest
from drivers import Driver
from hard_kernels import GROUP, KERNELS
from harness import BUILD, PYTHON, ROOT, SOURCES
from test_fold import fold, stand_in_tool
from test_repair import reason, repairs

SAMPLES = ROOT / "tests/samples"


def results(user, *names, **options):
    return json.loads(user.run(PYTHON, SOURCES / "hard_kernels.py", *names, **options).stdout)


def strategies(user):
    return {repair["kernel"]: repair["strategy"] for repair in user.report()["repairs"]}


# Unrepaired, Rusticl 22.3 misaligns the first, unlike the other drivers, and crashes on the rest.
BEYOND_RUSTICL = {"alignment", "declarators", "hidden_types"}
# Unrepaired, these drivers disagree with the others. Repaired, they must agree.
WRONG_UNREPAIRED = {
    "pocl": ["rounds_that_differ", "counter_outlives_loop"],
    "intel": ["struct_copied_last"],
    "rusticl": ["unmarked_reads"],
}
PACKED = "types_with_variables"


def test_hard_kernels(user, driver):
    left_out = {*BEYOND_RUSTICL, PACKED} if driver.name == "rusticl" else set()
    names = sorted(KERNELS.keys() - left_out)
    reference = results(user, *names, **driver.unrestricted())
    assert {code for code, _ in reference.values()} == {0}
    assert driver.complaints() == ""
    if driver.name in WRONG_UNREPAIRED:
        oclgrind = Driver("oclgrind", user).unrestricted()
        reference |= results(user, *WRONG_UNREPAIRED[driver.name], **oclgrind)
    assert results(user, *names, **driver.limited(20)) == reference
    assert driver.complaints() == ""
    assert strategies(user) == {name: KERNELS[name][0] for name in names}
    unproven = {repair["kernel"] for repair in user.report()["repairs"] if repair["unproven"]}
    assert "counter_outlives_loop" in unproven if driver.name == "rusticl" else not unproven


@pytest.mark.other_drivers
@pytest.mark.parametrize("turns", [2, 4, 8, 16])
def test_numbers_of_turns_that_intels_compiler_vectorises(user, turns):
    driver = Driver("intel", user)
    names = [name for name, (_, *texts) in KERNELS.items() if "for (" in "".join(texts)]
    reference = results(user, *names, **driver.unrestricted())
    assert results(user, *names, **driver.limited(GROUP // turns)) == reference
    assert len(strategies(user)) == len(names)


@pytest.mark.other_drivers
def test_a_packed_struct_is_not_folded_for_mesa(user):
    results(user, PACKED, **Driver("rusticl", user).limited(20))
    assert reason(user) == "the repaired program does not build"


def tool(user, source, standard="CL1.2", status=0):
    command = f"{BUILD}/gpushim-fold k -cl-std={standard} < {user.write('a.cl', source)}"
    return user.run("sh", "-c", command, shim=False, status=status).stdout


DECLINED = {
    "o[0] = ({ 1; });":
        "it uses assembly, a block, a statement expression or another extension of C",
    "o[0] = o[1] ?: 2;": "it has an expression that is not understood",
    "__typeof__(o) p = o;": "it has a construct that is not understood",
    "o[0] = __COUNTER__;": "it uses __COUNTER__",
    "int x __attribute__((annotate(\"\")));": "it uses the attribute annotate",
    "char c; int x __attribute__((aligned(4 * sizeof c)));":
        "an attribute depends on the variable c",
    "typedef const int T; T x = o[1]; barrier(1); o[0] = x;":
        "x is const through a typedef or a member, and is needed after a barrier",
    "o[0] = *&(int){1}; barrier(1);": "it points at a compound literal",
    "o[0] = sizeof(enum { A }); barrier(1);": "it defines a type outside a declaration",
    "int waits(void);": "it declares a function inside another",
    "barrier(o[1]);": "the flags of a barrier are computed",
    "o[0] = (o[1] ? get_local_id(0) : 1) + waits();":
        "an operand whose type cannot be named is read before a barrier",
    "o[0] = get_sub_group_size();": "it uses get_sub_group_size",
    "o[0] = (o[1] ? 1.0 : 2) * waits();":
        "an operand whose type cannot be named is read before a barrier",
    "float f[] = {2}; o[0] = (1 ? *f * *f : 0) + waits();":
        "a floating-point choice with a fixed test is made before a barrier",
    "uint a[] = {[1] = o[1], [0] = waits()};":
        "the order of its operands round a barrier is not known",
    "uint4 v = 0, *p = &v; o[0] = v[waits()];":
        "the order of its operands round a barrier is not known",
    "uint a[] = {o[1], a[0]}; barrier(1); o[0] = a[1];": "the initialiser of a uses that variable",
    "other(o);": "it calls the kernel other",
    "k(o);": "it calls the kernel k",
    "int gpushim_turn;": "it has its own meaning for gpushim_turn",
    'if (o[1]) _Pragma("OPENCL EXTENSION all : disable") barrier(1);':
        "there is no place for its #pragma OPENCL EXTENSION all : disable",
}  # fmt: skip


def test_what_is_not_known_is_declined(user):
    for statement, why in DECLINED.items():
        source = f"""int waits(void) {{ barrier(1); return 1; }}
            __kernel void other(__global uint *o) {{}}
            __kernel void k(__global uint *o) {{
                {statement}
            }}"""
        assert tool(user, source, status=1) == f"declined: {why}, on line 4\n"


@pytest.mark.parametrize(
    "statement, tests",
    [
        ("if (o[1]) { twice(); barrier(1); }", 0),
        ("do o[1]--; while (twice());", 0),
        ("for (; o[1]; twice()) if (o[2]) continue;", 0),
        ("for (; o[1]; twice()) if (o[2]) break;", 1),
        ("twice(); while (o[1]) if (o[2]) { twice(); barrier(1); }", 1),
    ],
)
def test_a_barrier_gets_a_test_only_where_items_may_part(user, statement, tests):
    """PoCL's time to compile can double with each."""
    source = f"""int twice(void) {{ barrier(1); barrier(1); return 0; }}
        __kernel void k(__global uint *o) {{ {statement} }}"""
    assert tool(user, source).count("if (gpushim_any_runs") == tests


UNIFORM = {
    "int x = n; x += get_group_id(0); o += x;": [],
    "int x = min(n, s.y); for (; x > 0; x /= 2) barrier(1);": [],
    "int x = 0; if (n) { barrier(1); x++; } else x--;": [],
    "int x = get_local_id(0);": ["x"],
    "int x = *o;": ["x"],
    "int x = n * 0.1f;": ["x"],
    "int x = atomic_inc(o);": ["x"],
    "__local int t; t = 1; int x = t;": ["x"],
    "volatile int x = n;": ["x"],
    "int x = 0; for (int i = 0; i < n; i++) { barrier(1); if (*o) continue; x++; }": ["i", "x"],
    "int x = 0; if (*o) x++; n = x;": ["n", "x"],
    "int x = 0; *o = x++;": ["x"],
    "int x = 0; *&x = 1;": ["x"],
    "int x = 0; if (*o) return; x++;": ["x"],
    "int x = 0; for (; x < n; x++) { barrier(1); if (*o) break; }": ["x"],
    "int x = 0; while (*o) { barrier(1); x++; }": ["x"],
}


def test_only_what_may_differ_has_a_copy_for_each_turn(user):
    for statements, copied in UNIFORM.items():
        source = f"""__kernel void k(__global int *o, int n, int2 s) {{
            {statements} barrier(1); *o = x; }}"""
        folded = tool(user, source).partition("__kernel")[2]
        assert sorted(re.findall(r"struct gpushim_(\w)_", folded)) == copied, statements
        assert copied or "gpushim_state[gpushim_turn]" not in folded, statements


def test_a_uniform_update_does_not_hide_lockstep(user):
    source = """__kernel void k(volatile __local int *v) {
        int i = 1; v[i] = 1; i++; v[i] = 2; }"""
    assert "through volatile memory" in tool(user, source, status=1)


def test_a_variable_at_program_scope_is_not_taken_for_a_constant(user):
    source = """const int table[] = {1, 2}, one = 1; int count;
        __kernel void k(__global int *o) { int x = %s; barrier(1); *o = x; }"""
    tool(user, source % "table[one]", "CL2.0")
    declined = tool(user, source % "count", "CL2.0", status=1)
    assert declined == "declined: count is a variable at program scope, on line 2\n"


def test_other_kernels_are_no_reason_to_decline(user):
    source = """__kernel void other(__global int *o) { *o = vendor_magic(); }
        __kernel void k(__global int *o) { barrier(1); }"""
    assert "vendor_magic" not in tool(user, source)


def test_vendors_harmless_functions_are_kept(user):
    """No driver here has them all, so the tool alone is asked."""
    calls = [
        "arm_dot(a, a)",
        "dot_acc_sat(a, a, 1U)",
        "dot_4x8packed_uu_uint(1U, 2U)",
        "bitfield_insert(1U, 2U, 3, 4)",
        "bitfield_extract_signed(a, 1, 2).x",
        "amd_bfe(1U, 2U, 3U)",
        "amd_max3(1, 2, 3)",
        "(__builtin_assume(a.x < 9), __builtin_expect(a.y, 1))",
    ]
    body = "".join(f"o[0] += {call}; barrier(1);" for call in calls)
    folded = tool(user, f"__kernel void k(__global uint *o, uchar4 a) {{ {body} }}")
    assert [call for call in calls if call not in folded] == []


def test_a_programs_function_may_be_named_like_a_vendors(user):
    source = """uint bit_reverse(uint x) { return ~x; }
        __kernel void k(__global uint *o) { barrier(1); *o = bit_reverse(*o); }"""
    assert "uint bit_reverse(uint x)" in tool(user, source)


def test_samplers_in_every_scope(user):
    script = """
        source = '''__constant sampler_t edge = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
            uint at(image2d_t i, sampler_t s, int x)
            { barrier(1); return read_imageui(i, s, (int2)(x, 0)).x; }
            __kernel void k(__global uint *o, image2d_t i) {
                __constant sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
                const sampler_t same = CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
                int x = get_local_id(0);
                o[x] = at(i, (edge), x) + 10 * at(i, border, x) + 100 * at(i, same, x);
            }'''
        k = kernel(source)
        image = cl.image_from_array(context, np.array([[[1] * 4, [2] * 4]], np.uint32), 4)
        k.set_arg(1, image)
        code, out = run(k, [1024], [1024])
        assert code == 0 and list(out) == [111, 222] + [202] * 1022, out
    """
    fold(user, script)
    assert repairs(user) == [("fold", [256], 1)]


def test_generic_pointers_and_scoped_barriers(user):
    script = """
        source = '''uint wait(uint v) { __private uint *p = &v; work_group_barrier(1); return *p; }
            __kernel void k(__global uint *o) {
                uint l = get_local_id(0), *p = &l;
                o[get_global_id(0)] = *p - l + wait(l);
            }'''
        assert_repaired(kernel(source, options="-cl-std=CL2.0"))
    """
    fold(user, script, SIMBOARD="pocl")
    assert repairs(user) == [("fold", [256], 1)]


def test_lines_are_those_of_the_programs_own_files(user):
    user.write("here.h", "\n\nuint here(void) { return __LINE__; }\n")
    script = """
        source = '''#include "here.h"
            __kernel void k(__global uint *o) { barrier(1);
                o[get_global_id(0)] = 100 * here() + __LINE__; }
            __kernel void jumps(__global uint *o) { barrier(1); goto end; end:; }'''
        assert (run(kernel(source, options="-I ."), [1024], [1024])[1] == 303).all()
        assert_refused(kernel(source, "jumps", "-I ."))
    """
    fold(user, script)
    assert reason(user) == "it cannot be folded, as it uses goto, on line 4"


def test_an_id_function_that_a_macro_spells_is_not_virtualised(user):
    script = """
        source = "#define S(x) #x\\n#define T(x) S(x)\\n" + IDS.replace(
            "= get", "= sizeof T(get_local_id) + get")
        assert_refused(kernel(source))
    """
    fold(user, script)
    assert reason(user) == "a macro makes a string or another name of get_local_id"


@pytest.fixture
def without_the_tool(user):
    """Runs hard kernels on a board that has only a release's folded kernels."""

    def run(folder, *names):
        rules = shutil.copytree(SAMPLES / folder, user.home / folder)
        reference = results(user, *names, SIMBOARD="coral,unrestricted=1", shim=False)
        options = {"SIMBOARD": "coral,limit=20", "GPUSHIM_FOLD": "off", "GPUSHIM_RULES": rules}
        return reference, results(user, *names, **options)

    return run


@pytest.mark.parametrize("folder", ["folded-1", "folded-2"])
def test_released_folded_kernels_still_run(without_the_tool, folder):
    reference, folded = without_the_tool(folder, "pointer_outlives_name", "reduction_in_a_helper")
    assert folded == reference


def test_format_1_is_not_trusted_with_what_it_got_wrong(user, without_the_tool):
    faults = {
        "contract_in_kernel": "a pragma in a function",
        "read_before_a_call": "the order of operands round a barrier",
        "alignment": "an attribute of a variable",
        "named_like_a_handle": "a type that is named like an image",
        "constants_with_effects": "a constant whose initialiser has an effect",
        "barrier_that_none_reaches": "a barrier that a function may return before",
    }
    reference, folded = without_the_tool("folded-1", *faults)
    assert {code for code, _ in folded.values()} == {-54}
    assert {it["kernel"]: it["reason"] for it in user.report()["refusals"]} == {
        name: f"it uses __local, and an earlier release folded it, which may get {fault} wrong"
        for name, fault in faults.items()
    }

    rules = user.home / "folded-1"
    user.shimreport("fold", "-o", rules)
    options = {"SIMBOARD": "coral,limit=20", "GPUSHIM_FOLD": "off", "GPUSHIM_RULES": rules}
    assert results(user, *faults, **options) == reference


@pytest.mark.engine("oclgrind")
def test_an_earlier_releases_tool_is_trusted_no_more_than_its_files(user):
    earlier = stand_in_tool(user, f"cat > /dev/null; tail -n +2 {SAMPLES}/folded-1/$1-*.cl")
    names = ["read_before_a_call", "reduction_in_a_helper"]
    folded = results(user, *names, SIMBOARD="coral,limit=20", GPUSHIM_FOLD=earlier)
    assert [folded[name][0] for name in names] == [-54, 0]
    assert "an earlier release folded it" in reason(user)


def test_an_unrepaired_launch_that_the_driver_took_is_not_called_refused(user):
    options = Driver("oclgrind", user).limited(20)
    results(user, "step_from_a_struct", GPUSHIM_FOLD="off", **options)
    assert "step_from_a_struct may not run on the GPU" in user.report()["findings"][0]["title"]
