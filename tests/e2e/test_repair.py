"""Each way of being refused, what a program can see of a repair, and when there is none."""

import textwrap

import pytest
from harness import shim_lines

pytestmark = pytest.mark.engine("oclgrind")

OPENING = '''
from lab import *
PLAIN = "__kernel void k(__global uint *o) { o[get_global_id(0)] = get_global_id(0); }"
IDS = "__kernel void k(__global uint *o) { o[get_global_id(0)] = get_local_id(0); }"
ADD = "__kernel void k(__global uint *o, uint n) { o[get_global_id(0)] = get_local_id(0) + n; }"
PEERS = """__kernel void k(__global uint *o) {
    __local uint t[1024];
    t[get_local_id(0)] = get_global_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    o[get_global_id(0)] = t[get_local_size(0) - 1 - get_local_id(0)];
}"""
LOCAL_IDS = np.arange(2048) % 1024

def assert_repaired(k):
    code, out = run(k, [2048], [1024])
    assert code == 0 and (out == LOCAL_IDS).all(), (code, out)

def assert_refused(k, size=(2048,), local=(1024,), code=-54):
    got, out = run(k, size, local)
    assert got == code and (out == UNTOUCHED).all(), got
'''


def play(user, script, **options):
    """Without the fold tool, which test_fold.py covers."""
    return user.python(OPENING + textwrap.dedent(script), **{"GPUSHIM_FOLD": "off", **options})


def repairs(user):
    return [(r["strategy"], r["used"], r["count"]) for r in user.report()["repairs"]]


def reason(user):
    (refusal,) = user.report()["refusals"]
    return refusal["reason"]


@pytest.mark.parametrize(
    "board, used",
    [
        ("coral", 256),
        ("coral,limit=224", 128),
        ("midgard,limit=64", 64),
        ("videocore", 8),
        ("coral,real_limit=40", 32),
        ("coral,tight_limit=16", 16),
    ],
)
def test_the_limit_that_is_used(user, board, used):
    play(user, "assert_repaired(kernel(IDS))", SIMBOARD=board)
    assert repairs(user) == [("virtualise", [used], 1)]


def test_out_of_resources_is_repaired_only_for_its_size(user):
    play(user, "assert run(kernel(PLAIN), [256], [256])[0] == 0", SIMBOARD="midgard,limit=64")
    assert repairs(user) == [("resize", [64], 1)]

    play(user, "assert_refused(kernel(PLAIN), local=[32], code=-5)", SIMBOARD="midgard,exhausted=1")
    report = user.report()
    assert report["refusals"] == report["repairs"] == []
    codes = [error["code"] for error in report["errors"] for _ in range(error["count"])]
    assert codes == [-5] * len(user.witnessed("refused")) != []


def test_a_launch_that_the_driver_takes_is_left_alone(user):
    play(user, "assert_repaired(kernel(IDS))", SIMBOARD="coral,unrestricted=1")
    assert repairs(user) == []
    assert user.witnessed("built") == ["source"]


def test_the_global_size_may_change_and_is_never_padded(user):
    script = """
        k = kernel(PLAIN)
        for size in (4096, 1024, 3072, 1021, 1000, 1, 1021):
            out = words(size + 2048)
            k.set_arg(0, out)
            assert launch(k, [size], [1024]) == 0
            assert (read(out) == list(range(size)) + [UNTOUCHED] * 2048).all()
    """
    play(user, script)


def test_a_required_size_is_virtualised(user):
    script = """
        k = kernel("__attribute__((reqd_work_group_size(1024, 1, 1))) " + IDS)
        assert_repaired(k)
        assert_refused(k, local=[512])
    """
    result = play(user, script)
    assert "asks for groups of 512, but the kernel requires 1024x1x1" in result.stderr


@pytest.mark.parametrize("source, strategy", [("IDS", "virtualise"), ("PEERS", "fold")])
def test_no_local_size_means_the_required_one(user, source, strategy):
    script = f"""
        k = kernel("__attribute__((reqd_work_group_size(1024, 1, 1))) " + {source})
        code, out = run(k, [2048], None)
        print(code, out.tolist())
    """
    reference = play(user, script, SIMBOARD="coral,unrestricted=1", shim=False).stdout
    assert reference.startswith("0 ")
    assert play(user, script, shim=False).stdout.startswith("-54 ")
    result = play(user, script, GPUSHIM_FOLD="")
    assert result.stdout == reference
    assert "k asks for groups of 1024, but the kernel allows 256. Repaired" in result.stderr
    assert repairs(user) == [(strategy, [256], 1)]


def test_a_driver_that_wants_a_required_size_spelt_out(user):
    script = """
        k = kernel("__attribute__((reqd_work_group_size(64, 1, 1))) " + IDS)
        for local in (None, [64]):
            code, out = run(k, [256], local)
            assert code == 0 and (out == np.arange(256) % 64).all()
    """
    said = play(user, script, SIMBOARD="coral,needs_local=1").stderr
    assert "groups of 64, but the launch leaves that required size out" in said
    assert repairs(user) == [("virtualise", [64], 1)]


def test_a_driver_that_accepts_and_fails_later(user):
    user.env["SIMBOARD"] = "midgard,limit=64,silent=1"
    script = "print(run(kernel(PLAIN), [256], [256])[1][-1])"
    assert play(user, script).stdout == f"{0xDEADBEEF}\n"
    rules = user.write("mali.rules", "[early]\ndevice = Mali*\ncheck-before-launch = yes\n")
    assert play(user, script, GPUSHIM_RULES=rules).stdout == "255\n"
    assert user.witnessed("refused") == []


@pytest.mark.engine("pocl")
def test_events_wait_lists_and_reference_counts(user):
    script = """
        program = build(IDS)
        k = cl.Kernel(program, "k")
        out = words(2048)
        k.set_arg(0, out)
        counts = lambda: [x.reference_count for x in (context, queue, k, out)] + [
            program.get_info(cl.program_info.REFERENCE_COUNT)]
        gate = cl.UserEvent(context)
        done = cl.enqueue_nd_range_kernel(queue, k, [2048], [1024], wait_for=[gate])
        queue.flush()
        assert done.command_execution_status > cl.command_execution_status.RUNNING
        assert done.command_type == cl.command_type.NDRANGE_KERNEL
        assert (read(out, cl.CommandQueue(context)) == UNTOUCHED).all()
        gate.set_status(cl.command_execution_status.COMPLETE)
        assert (read(out) == LOCAL_IDS).all()
        del gate, done
        import time; time.sleep(0.5)  # PoCL lets go of a finished command on another thread
        print(counts())
        del k, program
        print(context.reference_count)
    """
    unrestricted = play(user, script, SIMBOARD="coral,unrestricted=1", shim=False)
    assert play(user, script).stdout == unrestricted.stdout
    assert user.report()["leaks"] == []


@pytest.mark.engine("pocl")
def test_arguments_are_current_on_every_launch(user):
    script = """
        program = build(ADD)
        k = cl.Kernel(program, "k")
        del program
        outs = [words(2048) for _ in range(5)]
        for n, out in enumerate(outs):
            k.set_args(out, np.uint32(n))
            assert launch(k, [2048], [1024]) == 0
        twin = k.clone()
        k.set_args(outs[0], np.uint32(50))
        twin.set_arg(1, np.uint32(70))
        assert launch(twin, [2048], [1024]) == launch(k, [2048], [1024]) == 0
        assert [(read(out) - LOCAL_IDS).max() for out in outs] == [50, 1, 2, 3, 70]

        shared = cl.csvm_empty(context, 2048, np.uint32)
        k.set_args(cl.SVM(shared), np.uint32(9))
        assert launch(k, [2048], [1024]) == 0
        with cl.SVM(shared).map_ro(queue) as mapped:
            assert (mapped == LOCAL_IDS + 9).all()
    """
    play(user, script, SIMBOARD="pocl")
    assert user.witnessed("built") == ["source", "source"]
    assert user.witnessed("refused") == ["k"]


def test_a_missing_argument_gets_the_drivers_own_answer(user):
    script = """
        k = kernel(ADD)
        assert_refused(k)
        k.set_arg(1, np.uint32(0))
        assert_repaired(k)
    """
    play(user, script)


@pytest.mark.engine("pocl")
def test_devices_contexts_and_threads(user):
    script = """
        from concurrent.futures import ThreadPoolExecutor
        devices = device.platform.get_devices()
        assert len(devices) == 2
        contexts = [cl.Context(devices), cl.Context(devices[1:])]
        programs = [build(ADD, in_context=c) for c in contexts]

        def work(n):
            c = contexts[n % 2]
            q = cl.CommandQueue(c, c.devices[n // 2 % len(c.devices)])
            k, out = cl.Kernel(programs[n % 2], "k"), words(2048, c)
            for step in range(20):
                k.set_args(out, np.uint32(100 * n + step))
                assert launch(k, [2048], [1024], on_queue=q) == 0
                assert (read(out, q) == LOCAL_IDS + 100 * n + step).all()

        list(ThreadPoolExecutor(8).map(work, range(8)))
    """
    play(user, script, POCL_DEVICES="pthread pthread")
    assert repairs(user) == [("virtualise", [256], 160)]
    assert len(user.witnessed("built")) == 2 + 3


def test_a_variant_is_compiled_once_and_a_damaged_cache_is_ignored(user):
    script = "assert_repaired(kernel('#ifdef X\\n#endif\\n' + IDS))"
    play(user, script)
    assert user.witnessed("built") == ["source", "probe", "source"]
    play(user, script)
    assert user.witnessed("built") == ["source", "binary"]
    for entry in (user.home / "cache/gpushim").iterdir():
        entry.write_bytes(entry.read_bytes()[:-1] + b"?")
    play(user, script)
    assert user.witnessed("built") == ["source", "probe", "source"]


def test_a_failed_repair_is_not_retried(user):
    script = """
        k = kernel("uint get_local_linear_id(void) { return 0; }\\n" + IDS, options="-cl-std=CL1.2")
        for _ in range(10):
            assert_refused(k)
    """
    play(user, script)
    assert user.witnessed("built") == ["source", "source"]
    assert reason(user) == "the repaired program does not build"


def test_a_refusal_gets_one_line(user):
    result = play(user, "k = kernel(PEERS)\nfor _ in range(5): assert_refused(k)")
    (refusal,) = user.report()["refusals"]
    assert refusal["count"] == 5
    assert [line for line in shim_lines(result) if "k " in line] == [
        "gpushim: k asks for groups of 1024, but the kernel allows 256. Not repaired: it uses "
        "__local, and gpushim-fold is not at hand. Run shimreport fold on this trace on a "
        "workstation, and copy what it writes to this machine. To fold the program's other "
        "kernels in the same trip, make the trace with GPUSHIM_KEEP_SOURCES=on."
    ]


def test_someone_elses_minmaxloc_is_not_rebuilt(user):
    script = """
        source = PEERS.replace("void k", "void minmaxloc").replace("1024", "WGS")
        assert_refused(kernel(source, "minmaxloc", "-D WGS=1024 -D WGS2_ALIGNED=512"))
    """
    play(user, script)


def test_program_scope_state_is_not_rebuilt(user):
    script = """
        source = "__global uint total;\\n" + IDS + PLAIN.replace("void k", "void plain")
        program = build(source, "-cl-std=CL2.0")
        assert_refused(cl.Kernel(program, "k"))
        assert run(cl.Kernel(program, "plain"), [1024], [1024])[0] == 0
    """
    play(user, script, SIMBOARD="pocl")
    assert "variables that a rebuilt copy would not share" in reason(user)


def test_a_header_that_changed_after_the_build(user):
    header = user.write("id.h", "#define ID get_local_id(0)\n")
    script = f"""
        k = kernel('#include "id.h"\\n' + IDS.replace("get_local_id(0)", "ID"), options="-I .")
        open({str(header)!r}, "w").write("#define ID 0\\n")
        assert_repaired(k)
    """
    play(user, script)
    assert repairs(user) == [("virtualise", [256], 1)]


def test_a_second_build_is_judged_afresh(user):
    script = """
        program = build(IDS.replace("get_local_id", "ID"), "-D ID=get_global_id")
        assert (run(cl.Kernel(program, "k"), [2048], [1024])[1] == np.arange(2048)).all()
        import time; time.sleep(0.5)  # PoCL lets go of a finished command on another thread
        program._build(b"-D ID=get_local_id")
        assert_repaired(cl.Kernel(program, "k"))
    """
    play(user, script)


def test_pyopencls_cache_warmed_without_the_shim(user):
    build = (
        "k = cl.Program(context, IDS.replace('get_local_id', 'ID')).build('-DID=get_local_id').k"
    )
    play(user, build + "\nassert_refused(k)", shim=False)
    play(user, build + "\nassert_repaired(k)")
    assert user.witnessed("built")[0] == "binary"


OWN_CACHE = """
import os
if os.path.exists("binary"):
    program = cl._cl._Program(context, [device], [open("binary", "rb").read()])
    program._build(b"")
else:
    program = build(IDS.replace("get_local_id", "ID"), "-D ID=get_local_id")
    open("binary", "wb").write(program.get_info(cl.program_info.BINARIES)[0])
k = cl.Kernel(program, "k")
"""


def test_a_programs_own_cache(user):
    play(user, OWN_CACHE, shim=False)
    result = play(user, OWN_CACHE + "assert_refused(k)")
    assert "Empty the program's cache" in result.stderr
    (user.folder / "binary").unlink()
    for _ in range(2):
        play(user, OWN_CACHE + "assert_repaired(k)")
