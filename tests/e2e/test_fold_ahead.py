"""Folding in one trip, for a board without the tool: from a trace of every source, or files."""

import pytest
from harness import PYTHON, shim_lines, unwrapped
from test_repair import play, reason

pytestmark = pytest.mark.engine("oclgrind")

MIRROR = """__kernel void mirror(__global uint *o) {
    __local uint t[1024];
    t[get_local_id(0)] = get_global_id(0) * SCALE;
    barrier(CLK_LOCAL_MEM_FENCE);
    o[get_global_id(0)] = t[get_local_size(0) - 1 - get_local_id(0)];
}
__kernel void plain(__global uint *o) { o[get_global_id(0)] = 1; }
__kernel void first(__global uint *o) {
    __local uint t;
    if (get_local_id(0) == 0) t = get_global_id(0) + OFFSET;
    barrier(CLK_LOCAL_MEM_FENCE);
    o[get_global_id(0)] = t;
}
"""
SUM = """#include "step.h"
__kernel void sum(__global uint *o) {
    __local uint t;
    t = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&t, STEP);
    barrier(CLK_LOCAL_MEM_FENCE);
    o[get_global_id(0)] = t;
}
"""
STEP = "#if __OPENCL_VERSION__ >= 120\n#define STEP 2\n#else\n#define STEP 3\n#endif\n"
OPTIONS = "-D SCALE=3 -DOFFSET=5"

# It ends at the first launch that fails. Each kernel has groups of another size.
PROGRAM = f"""
one = build(open("mirror.cl").read(), {OPTIONS!r})
other = lambda: build(open("my kernels/sum.cl").read(), "-I include")
if "LAZY" not in __import__("os").environ:
    other = lambda built=other(): built
ids = np.arange(2048)
def check(program, name, group, expected):
    code, out = run(cl.Kernel(program, name), [2048], [group])
    assert code == 0 and (out == expected).all(), (name, code, out)
check(one, "mirror", 1024, 3 * ids.reshape(2, -1)[:, ::-1].ravel())
check(one, "first", 512, ids // 512 * 512 + 5)
check(other(), "sum", 256, 512)
"""


@pytest.fixture(autouse=True)
def sources(user):
    user.write("mirror.cl", MIRROR)
    user.write("my kernels/sum.cl", SUM)
    user.write("include/step.h", STEP)
    user.env["SIMBOARD"] = "coral,limit=100"


def folded(result):
    lines = result.stdout.splitlines()
    return sorted(line.split()[1] for line in lines if line.startswith("folded "))


def assert_runs(user, **options):
    play(user, PROGRAM, GPUSHIM_RULES="folded", **options)
    report = user.report()
    assert {it["kernel"]: it["strategy"] for it in report["repairs"]} == dict.fromkeys(
        ["mirror", "first", "sum"], "fold"
    )


def test_three_kernels_in_one_trip(user):
    line = shim_lines(play(user, PROGRAM, status=1))[0]
    assert line.endswith("in the same trip, make the trace with GPUSHIM_KEEP_SOURCES=on.")
    result = user.shimreport("fold", "-o", "unused")
    assert folded(result) == ["mirror"]
    assert "GPUSHIM_KEEP_SOURCES=on" in result.stdout
    assert b"atomic_add" not in user.traces()[0].read_bytes()

    result = play(user, PROGRAM, status=1, GPUSHIM_KEEP_SOURCES="on")
    assert "GPUSHIM_KEEP_SOURCES" not in result.stderr
    header = user.folder / "include/step.h"
    header.unlink()  # the workstation has only the trace
    assert folded(user.shimreport("fold")) == ["first", "mirror", "sum"]
    assert len(list(user.folder.glob("folded/*.cl"))) == 3
    header.write_text(STEP)
    assert_runs(user)

    header.write_text("#define STEP 4\n")
    assert "('sum', -54" in play(user, PROGRAM, GPUSHIM_RULES="folded", status=1).stderr
    assert "no folded file of its name fits it" in reason(user)


@pytest.mark.unsanitized  # shimreport run does not put the runtime first
def test_a_program_that_builds_as_it_goes_is_traced_where_it_runs_to_its_end(user):
    play(user, PROGRAM, LAZY=1, status=1, GPUSHIM_KEEP_SOURCES="on")
    result = user.shimreport("fold", "-o", "unused")
    assert folded(result) == ["first", "mirror"]
    assert "on a device where it runs to its end" in unwrapped(result.stdout)

    command = ("run", "--keep-sources=on", "--trace", "board.trace", "--", PYTHON, "app.py")
    user.shimreport(*command, LAZY=1, SIMBOARD="coral,unrestricted=1")
    result = user.shimreport("fold", "board.trace")
    assert folded(result) == ["first", "mirror", "sum"]
    assert "missing" not in result.stdout
    assert_runs(user, LAZY=1)


def test_a_program_that_comes_from_a_cache_of_binaries(user):
    script = f"""
        built = build(open("mirror.cl").read(), {OPTIONS!r})
        open("binary", "wb").write(built.get_info(cl.program_info.BINARIES)[0])
    """
    play(user, script)
    script = "cl._cl._Program(context, [device], [open('binary', 'rb').read()])._build(b'')"
    play(user, script, GPUSHIM_KEEP_SOURCES="on")
    assert folded(user.shimreport("fold")) == ["first", "mirror"]
    result = play(user, script, GPUSHIM_KEEP_SOURCES="on", XDG_CACHE_HOME=user.home / "empty")
    assert "the source of a program is not kept: it came as a binary" in result.stderr


def test_pyopencls_random_ending_does_not_spoil_the_fit(user):
    """It adds another to the source whenever its own cache lacks the program."""
    script = f"""
        mirror = cl.Program(context, open("mirror.cl").read()).build({OPTIONS!r}).mirror
        code, out = run(mirror, [1024], [1024])
        assert code == 0 and (out == 3 * np.arange(1024)[::-1]).all()
    """
    play(user, script, status=1)
    user.shimreport("fold", "-o", "refused")
    play(user, script, status=1, GPUSHIM_KEEP_SOURCES="on")
    user.shimreport("fold", "-o", "kept")
    user.shimreport("fold", "mirror.cl", "--options", OPTIONS, "-o", "file")
    for folder in ("refused", "kept", "file"):
        play(user, script, GPUSHIM_RULES=folder, XDG_CACHE_HOME=user.home / folder)


def test_files_with_their_options(user):
    """The copies on the workstation have other comments, line ends and neighbours."""
    copy = "\ufeff// A copy\n\n" + MIRROR + "__kernel void more(__global int *o) { *o = 1; }"
    user.write("copy.CL", copy.replace("\n", "\r\n"))
    user.write("my kernels/copy.cl", SUM.replace("step.h", "beside.h"))
    user.write("my kernels/beside.h", STEP)
    result = user.shimreport("fold", "copy.CL", "my kernels/copy.cl", "--options", OPTIONS)
    assert folded(result) == ["first", "mirror", "sum"]
    assert len(list(user.folder.glob("folded/sum-*.cl"))) == 2  # one for each branch
    assert_runs(user)


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["missing.cl"], "missing.cl: No such file or directory"),
        (["wide.cl"], "wide.cl: it is not plain text"),
        (["mirror.cl"], "mirror.cl: mirror: declined: clang cannot read it (use of undeclared "
                        "identifier 'SCALE'), on line 3"),
        (["my kernels/sum.cl"], "step.h"),
        (["mirror.cl", "--options", "-include x"], "its build option -include is not known"),
        (["--options", "-DN"], "--options is for files that end in .cl"),
        (["mirror.cl", "-o", ""], "--output needs the name of a folder"),
        (["include/step.h"], "It must end in .cl, .clc, .ocl or .opencl"),
    ],
)  # fmt: skip
def test_a_file_that_cannot_be_read(user, arguments, message):
    user.write("wide.cl", MIRROR.encode("utf-16"))
    assert message in unwrapped(user.shimreport("fold", *arguments, status=2).stderr)
    assert not (user.folder / "folded").exists()


def test_a_kernel_that_is_declined_does_not_stop_the_others(user):
    jumps = "__kernel void jumps(__global int *o) { barrier(1); goto end; end:; }\n"
    unknown = "__kernel void unknown(__global int *o) { *o = vendor_magic(); }\n"
    user.write("all.cl", jumps + unknown + MIRROR)
    result = user.shimreport("fold", "all.cl", "--options=-DSCALE=1", "--options", "-D OFFSET")
    assert folded(result) == ["first", "mirror"]
    assert "all.cl: jumps: declined: it uses goto, on line 1" in result.stderr
    assert "all.cl: unknown: declined: it uses vendor_magic" in result.stderr
    user.write("none.cl", "__kernel void k(__global int *o) { *o = 1; }")
    assert "no kernel in these sources needs folding" in user.shimreport("fold", "none.cl").stdout


@pytest.mark.unsanitized  # for time
def test_more_source_than_the_trace_has_room_for(user):
    script = """
        cl._cl._Program(context, PEERS)._build(b"")
        for number in range(26):
            text = "".join(f"{number}.{i}" for i in range(200000))[: 2**20]
            cl._cl._Program(context, f'__constant char text[] = "{text}";')._build(b"")
    """
    play(user, script, GPUSHIM_KEEP_SOURCES="on")
    result = user.shimreport("fold", status=2)
    assert folded(result) == ["k"]
    assert "the trace had no room for 3 of the programs" in result.stderr
