"""shimreport verify. Oclgrind stands for the workstation where it can, as it compiles quickly."""

import json
import re
import shutil

import pytest
from drivers import VARIABLES
from harness import APPS, PRELOAD, PYTHON, ROOT, SHIMREPORT, unwrapped
from replaying import BOARD, OCLGRIND, POCL, SUM, capture, reproduce, verdicts, verify


def test_the_manuals_three_commands(user):
    block = re.search(r"```sh\n(.*?)```", (ROOT / "docs/verify.md").read_text(), re.S)[1]
    on_board, copy, check = (line.split() for line in block.splitlines())
    variables = dict(word.split("=") for word in on_board[:-2] if "LD_PRELOAD" not in word)
    user.run(PYTHON, user.write(on_board[-1], SUM).name, SIMBOARD=BOARD, **variables)
    assert copy == ["scp", "-r", "'board:app.trace*'", "."]
    workstation = user.home / "workstation"
    workstation.mkdir()
    user.run("cp", "-r", *user.folder.glob("app.trace*"), workstation, shim=False)
    shutil.rmtree(user.folder)
    user.folder = workstation

    before = unwrapped(user.shimreport().stdout)
    assert "fold not yet" in before and "run: shimreport verify ./app.trace" in before
    said = unwrapped(user.shimreport(*check[1:], **POCL).stdout)
    assert "sum: 512 in groups of 256, repaired by fold at 64" in said
    assert "Repair: kept the result" in said and "Board: right" in said
    assert said.endswith("Verified: each repair kept its result, and the board computed it right.")
    after = unwrapped(user.shimreport("--html", "page.html").stdout)
    assert "fold yes" in after and "shimreport verify" not in after
    assert '"verified":true' in "".join((workstation / "page.html").read_text().split())

    # A device that cannot run the original gives no verdict, and does not undo the one there is.
    for board in (BOARD, f"{BOARD},silent=1"):
        (entry,) = verify(user, status=2, SIMBOARD=board)["captures"]
        assert "The original does not run here" in entry["repair"]["text"]
    assert user.report()["repairs"][0]["verification"]["verified"]
    # Nor may a preloaded shim repair the original behind our back.
    user.run(SHIMREPORT, "verify", status=2, SIMBOARD=BOARD, LD_PRELOAD=PRELOAD)


def test_a_forced_resize_of_a_cooperating_kernel_is_caught(user):
    forcing = user.write("rules/force.rules", "[trust me]\nkernel = sum\nforce = resize\n")
    capture(user, SUM, SIMBOARD=BOARD, GPUSHIM_RULES=forcing)
    said = user.shimreport("verify", status=1, **OCLGRIND).stdout
    assert "Repair: CHANGED the result. In argument 0, element 0 (uint; byte 0)" in unwrapped(said)
    assert "is 32640 in the original and 2016 in the repair" in unwrapped(said)
    assert "Board: not checked. The repair that it ran is at fault" in unwrapped(said)
    summary = unwrapped(user.shimreport("--fail-on", "errors", status=1).stdout)
    assert "1. sum gave a wrong result, because of its repair" in summary

    user.write("../.config/gpushim/verify.rules", re.search(r"^\[.*?\n\n", said, re.S | re.M)[0])
    assert user.python(SUM, SIMBOARD=BOARD, GPUSHIM_RULES=forcing).stdout.startswith("-54")


def test_a_board_that_corrupts_one_element_is_caught(user):
    faulty = f"{BOARD},miscompiles=1"
    capture(user, SUM, SIMBOARD=faulty)
    (entry,) = verify(user, status=1, **OCLGRIND)["captures"]
    assert (entry["repair"]["verdict"], entry["board"]["verdict"]) == ("same", "different")
    difference = entry["board"]["difference"]
    assert (difference["element"], difference["count"], difference["expected"]) == (0, 1, "32640")
    assert "sum gave a wrong result on the device" in user.shimreport().stdout

    user.shimreport("replay", "--export", "out", **OCLGRIND)
    assert "element 0 (byte 0)" in reproduce(user, "out", 1, SIMBOARD=faulty)
    assert "its output is right" in reproduce(user, "out", 0, SIMBOARD=BOARD)

    rules = user.write("forbid.rules", entry["rule"])
    assert "device = Vivante" in entry["rule"]
    assert user.python(SUM, SIMBOARD=faulty, GPUSHIM_RULES=rules).stdout.startswith("-54")


# Each kernel has its parameter, its body, and the verdict on the board. BOARD is 1 in the capture,
# and 0 in verify. A type is given where verify should name one.
STEP = "as_float(as_int(3.0f + I) + BOARD * {})"
ARITHMETIC = {
    "one_ulp": ("float", f"p[I] = {STEP.format(1)};", "rounding", "float"),
    "many_ulp": ("REAL", f"p[I] = {STEP.format('(I == 5) * 300')};", "different", "float"),
    "loose": ("float", f"p[I] = {STEP.format(300)} + native_sin(0.0f);", "rounding", "float"),
    "cancelled": ("float", f"p[I] = I ? {STEP.format(1)} : BOARD * 1e-5f;", "rounding", "float"),
    "lone": ("float", "p[I] = I ? 1e6f : BOARD;", "unclear", "float"),
    "named": (
        "float",
        f"int half_size = 300; p[I] = {STEP.format('half_size')};",
        "different",
        "float",
    ),
    "denormal": ("float", "p[I] = BOARD ? 0.0f : 1e-40f;", "rounding", "float"),
    "nans": ("float", "p[I] = as_float(0x7fc00000 + 999 * BOARD);", "rounding", "float"),
    "nan": ("float", "p[I] = BOARD ? NAN : 1.0f;", "different", "float"),
    "doubles": ("double", "p[I] = as_double(as_long(3.0) + BOARD);", "rounding", "double"),
    "halves": ("half", "vstore_half(1.0f + BOARD / 1024.0f, I, p);", "rounding", "half"),
    "far_halves": ("half", "vstore_half(1.0f + BOARD / 32.0f, I, p);", "different", "half"),
    "padding": ("float3", "p[I] = 1; ((global int *)p)[4 * I + 3] = BOARD;", "same", None),
    "integers": (
        "unsigned short",
        "int doubled = 7; p[I] = doubled + BOARD;",
        "different",
        "ushort",
    ),
    "converted": ("int", "p[I] = convert_int_rte(2.4f + BOARD * 0.2f);", "unclear", "int"),
    "member": ("pair", f"p[I].n = 1; p[I].x[1] = {STEP.format(2)};", "rounding", "struct"),
    "counter": ("pair", "p[I].n = 1 + 2 * BOARD;", "different", "struct"),
    "bytes": ("uchar", f"((global REAL *)p)[I] = {STEP.format(3)};", "rounding", "float"),
    "mixed": ("uchar", "((global float *)p)[I] = as_float(5 + BOARD);", "different", "float"),
    "copied": (
        "uchar",
        f"global uchar *q = p + 4 * I; *(global real *)q = {STEP.format(3)};",
        "rounding",
        "float",
    ),
    "pixels": (
        "uchar",
        "p[I] = 64 + 9 * BOARD * !I + *(global real *)(64 + p) * 0;",
        "unclear",
        "float",
    ),
    "as_ints": ("float", "((global int *)p)[I] = 5 + 99 * BOARD;", "unclear", "float"),
    "as_floats": ("uint", f"((global real *)p)[I] = {STEP.format(3)};", "unclear", "float"),
    "unions": ("either", f"p[I].x = {STEP.format(1)};", "unclear", "byte"),
}
TYPES = """
#define I get_global_id(0)
#define REAL real
typedef float real;
typedef struct { char n; real x[2]; } pair;
typedef union { int n; float x; } either;
"""


@pytest.mark.unsanitized  # for time
def test_a_board_is_not_accused_of_legal_rounding(user):
    sources = {
        name: f"{TYPES}kernel void {name}(global {parameter} *p) {{ {body} }}"
        for name, (parameter, body, *_) in ARITHMETIC.items()
    }
    app = f"""from lab import *
for name, source in {sources!r}.items():
    what, out = kernel(source, name, "-DBOARD=1"), words(32)
    what.set_arg(0, out)
    launch(what, (8,), (8,))
"""
    on_board = {**OCLGRIND, "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable"}
    here = {**OCLGRIND, "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable -DBOARD=0", "PATH": "/nowhere"}
    capture(user, app, "*", **on_board)
    boards = {e["kernel"]: e["board"] for e in verify(user, status=1, **here)["captures"]}
    assert {
        name: (board["verdict"], board["difference"] and board["difference"]["type"])
        for name, board in boards.items()
    } == {name: row[2:] for name, row in ARITHMETIC.items()}
    assert "element 5 (float; byte 20) is 8 here and 8.0002861" in boards["many_ulp"]["text"]
    assert boards["many_ulp"]["difference"]["ulp"] == 300
    assert "assumed from a cast" in boards["bytes"]["text"]
    verify(user, "--kernel", "one_ulp", "--ulp", "0", status=1, **here)
    verify(user, "--kernel", "many_ulp", "--ulp", "300", **here)

    # The reproducer draws the same line.
    for name, status in (("cancelled", 0), ("far_halves", 1), ("mixed", 1)):
        user.shimreport("replay", "--kernel", name, "--export", name, **here)
        reproduce(user, name, status, **on_board)


CHOICES = """from lab import *
source = '''
#ifndef BOARD
#define BOARD 1
#endif
#define I get_global_id(0)
kernel void grouped(global uint *p) { p[I] = get_local_size(0) + 9 * BOARD; }
kernel void sampled(global float *p, sampler_t how) { p[I] = 1 + BOARD / 8192.0f; }
kernel void pixels(global uchar *to, global uchar *from) {
    global uchar *row = from + 4 * I;
    to[I] = 64 + 9 * BOARD * !I + (*(global float *)row > 0);
}
kernel void fast(global float *p) { p[I] = as_float(as_int(3.0f) + (int)get_local_size(0) / 64); }
'''
program = build(source)
run(cl.Kernel(program, "grouped"), (8,), None)
linear = cl.Sampler(context, False, cl.addressing_mode.CLAMP, cl.filter_mode.LINEAR)
for name, second in (("sampled", linear), ("pixels", words(8))):
    what = cl.Kernel(program, name)
    what.set_arg(1, second)
    run(what, (8,), (8,))
run(kernel(source, "fast", "-cl-fast-relaxed-math"), (128,), (128,))
"""


STATE = """from lab import *
part = cl.Program(context, '''global uint kept = 1;
kernel void sets(global uint *p) { *p = kept = 50; }
kernel void gets(global uint *p) { *p = kept; }''').compile("-cl-std=CL2.0")
program = cl.link_program(context, [part])
for what in (program.sets, program.gets):
    run(what, (1,), (1,))
"""


def test_what_a_driver_may_choose_is_not_blamed_and_bytes_are_not_taken_for_floats(user):
    forcing = user.write("force.rules", "[trust me]\nkernel = fast\nforce = resize\n")
    capture(
        user,
        CHOICES,
        "*",
        GPUSHIM_RULES=forcing,
        OCLGRIND_MAX_WGSIZE=64,
        **OCLGRIND,
    )
    here = {**OCLGRIND, "OCLGRIND_BUILD_OPTIONS": "-cl-opt-disable -DBOARD=0", "PATH": "/nowhere"}
    result = verify(user, *sorted(user.folder.glob("*.trace*")), status=1, **here)
    assert len(result["captures"]) == 4, "a trace and its folder name the same captures"
    assert verdicts(result) == {
        "grouped": ("none", "unclear"),
        "sampled": ("none", "rounding"),
        "pixels": ("none", "different"),
        "fast": ("unclear", "rounding"),
    }


@pytest.mark.parametrize(
    "name", ["oclgrind", pytest.param("intel", marks=pytest.mark.other_drivers)]
)
def test_a_board_is_not_blamed_for_a_global_variable(user, name):
    """Oclgrind tells the shim that there is one, and Intel's runtime does not."""
    device = OCLGRIND if name == "oclgrind" else VARIABLES[name]
    capture(user, STATE, "gets", **device)
    (entry,) = verify(user, status=2, **device)["captures"]
    assert "global variable" in entry["board"]["text"]


def test_a_launch_that_fails_here_does_not_spoil_the_next(user):
    app = """from lab import *
program = build('''kernel void before(global uint *p) { *p = 1; }
kernel void refused(global uint *p) { p[get_global_id(0)] = 2; }
kernel void after(global uint *p) { *p = 3; }''')
for name, size in (("before", 1), ("refused", 128), ("after", 1)):
    run(cl.Kernel(program, name), (size,), (size,))
"""
    capture(user, app, "*", **OCLGRIND)
    found = verdicts(verify(user, OCLGRIND_MAX_WGSIZE=64, **OCLGRIND))
    assert [board for _, board in found.values()] == ["same", "unchecked", "same"]


DOUBTFUL = """from lab import *
SOURCE = '''
#define I get_global_id(0)
kernel void plain(global uint *p) { p[I] = I; }
kernel void idle(global uint *p) { if (p[I] == 0) p[I] = 1; }
kernel void ticket(global uint *p) { p[1 + atomic_inc(p) % 255] = I; }
kernel void race(global uint *p) { p[I % 2] = get_local_id(0); }
'''
MACRO = '''kernel void macro(global uint *p) {
#ifdef __x86_64__
    p[get_global_id(0)] = 1;
#else
    p[get_global_id(0)] = 9;
#endif
}'''
program = build(SOURCE)
for name in ("plain", "idle", "ticket", "race"):
    run(cl.Kernel(program, name), (256,), (256,))
run(kernel(MACRO, "macro"), (256,), (256,))
"""


def test_a_kernel_with_no_single_result_is_not_called_wrong(user):
    capture(user, DOUBTFUL, SIMBOARD=f"{BOARD},miscompiles=2")
    found = verdicts(verify(user, status=1, **OCLGRIND))
    assert found["plain"] == ("same", "different")
    assert found["ticket"][1] == found["race"][1] == "varies"
    assert found["ticket"][0] != "different" and found["race"][0] != "different"
    assert found["idle"] == ("idle", "idle")
    assert found["macro"] == ("unchecked", "unclear")
    assert "depends on __x86_64__" in unwrapped(
        user.shimreport("verify", "--kernel", "macro", status=2, **OCLGRIND).stdout
    )
    verify(user, "--kernel", "idle", status=2, **OCLGRIND)


def test_what_was_not_checked_is_never_called_verified(user):
    app = """from lab import *
names = ("plain", "other", "missed")
source = "kernel void %s(global uint *p) { p[get_global_id(0)] = 4; }"
program = build("".join(source % name for name in names))
for name in names:
    run(cl.Kernel(program, name), (256,), (256,))
"""
    small = {**OCLGRIND, "OCLGRIND_MAX_WGSIZE": "128"}
    user.python(app, **small)
    assert "GPUSHIM_CAPTURE=repairs" in user.shimreport("verify", status=2, **OCLGRIND).stderr
    assert "GPUSHIM_CAPTURE=repairs" in user.shimreport().stdout
    capture(user, app, "plain,other", **small)

    assert verdicts(verify(user, status=2, **small))["plain"][0] == "unchecked"
    result = verify(user, **OCLGRIND)
    assert result["not_captured"] == [{"kernel": "missed", "strategy": "resize"}]
    assert result["conclusion"].startswith("Verified in part") and not result["complete"]
    verify(user, "--strict", status=2, **OCLGRIND)
    verify(user, "--strict", "--kernel", "PLAIN", **OCLGRIND)
    states = {r["kernel"]: r["verification"]["state"] for r in user.report()["repairs"]}
    assert states == {"plain": "yes", "other": "yes", "missed": "no: not captured"}


def test_an_address_width_that_shows_in_memory_is_a_doubt(user):
    app = """from lab import *
what = kernel("kernel void k(global uint *p) { p[get_global_id(0)] = sizeof(size_t); }")
run(what, (256,), (256,))
"""
    capture(user, app, SIMBOARD=f"{BOARD},miscompiles=2")
    (entry,) = verify(user, status=2, **OCLGRIND)["captures"]
    assert "32 bits on the board and 64 here" in entry["board"]["text"]


def test_a_binary_runs_only_on_its_own_device(user):
    app = """from lab import *
import sys
if sys.argv[1:]:
    program = build("kernel void k(global uint *p) { p[get_global_id(0)] = 3; }")
    open("k.bin", "wb").write(program.get_info(cl.program_info.BINARIES)[0])
else:
    program = cl._cl._Program(context, [device], [open("k.bin", "rb").read()])
    program._build(b"")
    run(cl.Kernel(program, "k"), (4,), (4,))
"""
    user.python(app, "save", shim=False, **OCLGRIND)
    capture(user, app, "k", **OCLGRIND)
    assert verdicts(verify(user, **OCLGRIND)) == {"k": ("none", "same")}
    (entry,) = verify(user, status=2, **POCL)["captures"]
    assert "only Oclgrind Simulator can run that" in entry["board"]["text"]
    user.shimreport("replay", "--export", "out", **OCLGRIND)
    assert "It ran, but" in reproduce(user, "out", 2, **OCLGRIND)


@pytest.mark.parametrize("command", ["verify", "replay"])
def test_bad_input_gets_a_clear_error(user, command):
    def error(*arguments, **variables):
        return user.shimreport(command, *arguments, status=2, **{**OCLGRIND, **variables}).stderr

    assert "no trace in this folder" in error()
    user.run(APPS / "captured", "adds", GPUSHIM_CAPTURE="add", **OCLGRIND)
    assert "There are captures of: add" in error("--kernel", "other")
    assert "matches none of the devices here: 0 (Oclgrind Simulator)" in error("--device", "mali")
    assert "has no OpenCL device" in error(OCL_ICD_VENDORS=user.folder)
    assert "--timeout must be" in error("--timeout", "0")
    user.shimreport(command, "--device", " oclGRIND", **OCLGRIND)

    (file,) = user.folder.glob("*.captures/*.capture")
    other = file.with_name(file.name.replace("-add", "-other"))
    other.write_bytes(file.read_bytes()[:-1])
    assert other.name in error()


def test_a_damaged_verdict_counts_as_none(user):
    user.run(APPS / "captured", "adds", GPUSHIM_CAPTURE="on", OCLGRIND_MAX_WGSIZE=64, **OCLGRIND)
    verify(user, **OCLGRIND)
    (file,) = user.folder.glob("*.captures/*.verdict")
    saved = json.loads(file.read_text())
    for text in ("{", "[]", json.dumps({**saved, "devices": [1]})):
        file.write_text(text)
        assert not user.report()["repairs"][0]["verification"]["verified"]
    verify(user, **OCLGRIND)
    assert user.report()["repairs"][0]["verification"]["verified"]
