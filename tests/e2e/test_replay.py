"""shimreport replay, and the reproducers that it exports."""

import re

import pytest
from harness import unwrapped
from replaying import BOARD, OCLGRIND, POCL, SUM, capture, reproduce, verdicts, verify


def assert_builds_without_warnings(user, folder):
    for compiler in ("gcc", "clang"):
        flags = "-O2 -std=c99 -pedantic -Wall -Wextra -Werror -c -o /dev/null".split()
        user.run(compiler, *flags, f"{folder}/reproducer.c", shim=False)


def test_the_reproducer_shows_the_corals_refusal(user):
    capture(user, SUM, SIMBOARD=BOARD)
    said = unwrapped(user.shimreport("replay", "--no-oclgrind", SIMBOARD=BOARD).stdout)
    assert "As asked: clEnqueueNDRangeKernel gave CL_INVALID_WORK_GROUP_SIZE (-54)" in said
    assert re.search(r"Repaired: [\d.]+ .?s per launch .* Its output equals the captured one", said)

    user.shimreport("replay", "--export", "for/vendor", **OCLGRIND)
    assert_builds_without_warnings(user, "for/vendor")
    folder = user.folder / "for/vendor"
    assert folder.stat().st_mode & 0o077 == 0
    assert "#define CL_TARGET_OPENCL_VERSION 110" in (folder / "reproducer.c").read_text()
    assert "Vivante Corporation; OpenCL 1.2" in (folder / "README.txt").read_text()
    assert "clEnqueueNDRangeKernel gave -54" in reproduce(
        user, folder, 1, SIMBOARD=f"{BOARD},version=11"
    )
    assert "The output is wrong" in reproduce(user, folder, 1, SIMBOARD=f"{BOARD},silent=1")
    assert "The fault is gone" in reproduce(user, folder, 0, SIMBOARD="coral")
    reproduce(user, folder, 2, SIMBOARD="coral,no_device=1")
    reproduce(user, folder, 2, SIMBOARD="coral", DEVICE="mali")

    # Without a device, as in a static shimreport, the refusal still shows.
    said = user.shimreport("replay", "--export", "blind", OCL_ICD_VENDORS=folder).stdout
    assert "It does not check the output" in unwrapped(said)
    reproduce(user, "blind", 1, SIMBOARD=BOARD)

    mine = user.write("mine/Makefile", "mine")
    (user.folder / "link").symlink_to("nowhere")
    for taken in ("mine", "mine/Makefile", "link"):
        refusal = user.shimreport("replay", "--export", taken, status=2, **OCLGRIND)
        assert "not an empty folder" in refusal.stderr
    assert [(file, file.read_text()) for file in mine.parent.iterdir()] == [(mine, "mine")]


ARGUMENTS = """from lab import *
flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
def image(channel, shape, data, **more):
    form = cl.ImageFormat(cl.channel_order.RGBA, channel)
    return cl.Image(context, flags, form, shape, hostbuf=data, **more)

program = build('''
typedef struct { int a; float b; long c; } options;
kernel void buffers(global uint *out, global uint *whole, global uint *part, global uint *none,
                    constant uint *table, local uint *shared, options o, char small, float4 wide) {
    size_t i = get_global_id(0) - 2;
    shared[get_local_id(0)] = table[i];
    part[i] += 5;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    out[i] = shared[3 - get_local_id(0)] + whole[256 + i] + !none;
    out[i] += o.a + o.b + o.c + small + wide.w;
}
kernel void images(read_only image2d_t flat, read_only image3d_t deep, sampler_t how,
                   write_only image2d_t out) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(out, at, read_imagef(flat, how, (convert_float2(at) + 4.5f) / 4) +
                          read_imagef(deep, (int4)(at, 1, 0)));
}
kernel void layers(read_only image2d_array_t in, global float4 *out) {
    out[get_global_id(0)] = read_imagef(in, (int4)(get_global_id(0), 1, 2, 0));
}
''')
numbers = np.arange(512, dtype=np.uint32)
whole, table, out = (cl.Buffer(context, flags, hostbuf=numbers * n) for n in (1, 2, 3))
part = whole.get_sub_region(1024, 64)
options = np.array((1, 2.0, 3), [("a", "i4"), ("b", "f4"), ("c", "i8")])
what = cl.Kernel(program, "buffers")
values = options, np.int8(-4), np.float32([0, 0, 0, 9])
what.set_args(out, whole, part, None, table, cl.LocalMemory(16), *values)
assert launch(what, (8,), (4,), (2,)) == 0

pixels = np.arange(192, dtype=np.float32)
held = (
    image(cl.channel_type.UNORM_INT8, (4, 4), pixels.astype(np.uint8)),
    image(cl.channel_type.FLOAT, (4, 4, 2), pixels),
    cl.Sampler(context, True, cl.addressing_mode.REPEAT, cl.filter_mode.NEAREST),
    image(cl.channel_type.FLOAT, (4, 4), pixels * 0),
)
what = cl.Kernel(program, "images")
what.set_args(*held)
assert launch(what, (4, 4), None) == 0
layers = image(cl.channel_type.FLOAT, (4, 4, 3), pixels, is_array=True)
what = cl.Kernel(program, "layers")
what.set_args(layers, out)
assert launch(what, (4,), None) == 0

unit = lambda text: cl.Program(context, text).compile()
linked = cl.link_program(context, [
    unit("uint twice(uint x) { return 2 * x; }"),
    unit("uint twice(uint); kernel void linked(global uint *p) { p[0] = twice(p[0]); }"),
])
assert run(linked.linked, (1,), (1,))[0] == 0
queue.finish()
"""


CHAIN = """from lab import *
shared = cl.fsvm_empty(context, 64, np.uint32)
links = cl.fsvm_empty(context, 1, np.uint64)
shared[:], links[0] = range(64), shared.ctypes.data + 8
what = kernel('''kernel void chain(global uint *out, global ulong *links) {
    out[get_global_id(0)] = ((global uint *)links[0])[get_global_id(0)] + 1;
}''', "chain")
what.set_args(cl.SVM(shared[33:]), cl.SVM(links))
assert launch(what, (4,), None) == 0
queue.finish()
"""


@pytest.mark.parametrize(
    "app, names, device",
    [
        pytest.param(ARGUMENTS, ("buffers", "images", "layers", "linked"), OCLGRIND, id="objects"),
        pytest.param(CHAIN, ("chain",), POCL, id="svm"),  # which Oclgrind lacks
    ],
)
def test_every_kind_of_argument_round_trips(user, app, names, device):
    capture(user, app, "*", **device)
    assert verdicts(verify(user, "--strict", **device)) == dict.fromkeys(names, ("none", "same"))
    for name in names:
        user.shimreport("replay", "--kernel", name, "--export", name, **device)
        user.run(
            "clang",
            "-std=c99",
            "-pedantic",
            "-Wall",
            "-Wextra",
            "-Werror",
            "-fsyntax-only",
            f"{name}/reproducer.c",
            shim=False,
        )
        assert "its output is right" in reproduce(user, name, 0, **device), name


DEFECTS = """from lab import *
run(kernel('''#include "../put.h"
#include "%s"
kernel void k(global uint *out) {
    local uint unset[4];
    int i = get_global_id(0);
    if (i == 0) put(out);
    out[0] = i;
    if (i == 1) out[1] = unset[2] + get(out);
}''', options="-I headers"), (2,), (2,))
"""


def test_oclgrind_names_the_lines_of_the_source_and_its_headers(user):
    put = user.write("put.h", "#pragma once\nvoid put(global uint *out) {\n    out[1000] = 1;\n}\n")
    get = user.write("headers/get it.h", "\n\n\nuint get(global uint *out) { return out[99]; }\n")
    capture(user, DEFECTS % get, "k", **OCLGRIND)
    put.unlink()
    get.unlink()
    said = user.shimreport("replay", status=1, **OCLGRIND).stdout
    joined = "".join(said.split())  # a long path is broken anywhere
    assert re.search(r"out-of-boundswriteinglobalmemoryat[^(]*/put.h:3\(1time,", joined)
    assert re.search(r"out-of-boundsreadinglobalmemoryat[^(]*/getit.h:4", joined)
    assert "    | out[1000] = 1;\n" in said
    assert "a data race in global memory at line 7 of the source" in unwrapped(said)
    assert "uninitialised value that is written to global memory at line 8" in unwrapped(said)
    assert "Install Oclgrind" in user.shimreport("replay", PATH="/nowhere", **OCLGRIND).stdout

    before = set(user.home.rglob("*"))
    user.shimreport("replay", "--export", "out", **OCLGRIND)
    assert {path.parent for path in set(user.home.rglob("*")) - before} == {
        user.folder,
        user.folder / "out",
    }
    assert "out[1000] = 1;" in (user.folder / "out/kernel.cl").read_text()
    assert "there is no output to compare" in reproduce(user, "out", 2, **OCLGRIND)


def test_a_driver_that_crashes_or_hangs_is_reported(user):
    capture(user, SUM, "failures", SIMBOARD=f"{BOARD},crashes=1", status=-6)
    replay = ("replay", "--no-oclgrind")
    said = unwrapped(user.shimreport(*replay, SIMBOARD=f"{BOARD},crashes=1", status=1).stdout)
    assert "where the process ended during the launch" in said
    assert "the driver crashed (Aborted) while launching it" in said
    said = user.shimreport(*replay, "--timeout", "1", SIMBOARD=f"{BOARD},hangs=1", status=None)
    assert said.returncode and "hung" in said.stdout + said.stderr
    (entry,) = verify(user, status=2, **OCLGRIND)["captures"]
    assert "The capture has no output: the process ended" in entry["board"]["text"]

    user.shimreport("replay", "--export", "out", **OCLGRIND)
    assert reproduce(user, "out", 134, SIMBOARD=f"{BOARD},crashes=1").endswith("Launching.\n")
    assert "its output is right" in reproduce(user, "out", 0, **OCLGRIND)


def test_a_failed_build_and_the_texts_in_it(user):
    text = "-DNOTE=*/??/$(id)`id`%s\x1b[31m\\é -DLONG=" + "x" * 5000
    app = f"""from lab import *
try:
    build("#error \\x1b[2J broken\\nkernel void k() {{}}", {text!r})
except cl.Error:
    pass
try:
    build("kernel void k(global double *p) {{ *p = 1; }}")
except cl.Error:
    pass
"""
    capture(user, app, "failures", SIMBOARD="coral")
    broken, doubles = sorted(user.folder.glob("*.captures/*.capture"))
    said = user.shimreport("replay", broken, status=1, **OCLGRIND).stdout
    assert "CL_BUILD_PROGRAM_FAILURE (-11)" in said and "broken" in said and "\x1b" not in said
    assert "it builds" in user.shimreport("replay", doubles, **OCLGRIND).stdout
    verify(user, status=2, **OCLGRIND)

    assert "one of 2 captures" in user.shimreport("replay", "--export", "odd", **OCLGRIND).stdout
    assert_builds_without_warnings(user, "odd")
    assert "broken" in reproduce(user, "odd", 1, **OCLGRIND)
    user.shimreport("replay", doubles, "--export", "doubles", **OCLGRIND)
    odd, plain = user.folder / "odd", user.folder / "doubles"
    assert (odd / "Makefile").read_text() == (plain / "Makefile").read_text()
    assert "\x1b" not in (odd / "README.txt").read_text() + (odd / "reproducer.c").read_text()
    assert "clBuildProgram gave -11" in reproduce(user, plain, 1, SIMBOARD="coral")
    reproduce(user, plain, 0, **OCLGRIND)
