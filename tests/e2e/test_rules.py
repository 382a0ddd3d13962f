"""Rules. The examples are taken from docs/rules.md, so the manual cannot go stale."""

import re

import pytest
from harness import ROOT, shim_lines
from test_repair import play, reason, repairs

pytestmark = pytest.mark.engine("oclgrind")

MANUAL = (ROOT / "docs/rules.md").read_text()
EXAMPLES = {
    re.search(r"\[(.*)\]", text)[1]: text for text in re.findall(r"```ini\n(.*?)```", MANUAL, re.S)
}
USED = {
    "coral limit", "less memory, no half", "trust the vendor kernel", "leave it alone",
    "exact maths", "patch a constant", "my own blur", "find the crash", "block sum", "mali checks",
}  # fmt: skip


def with_example(user, name):
    user.env["GPUSHIM_RULES"] = str(user.write("rules/example.rules", EXAMPLES[name]))


def test_every_example_has_a_test():
    assert EXAMPLES.keys() == USED


def test_lowering_limits(user):
    with_example(user, "coral limit")
    script = """
        k = kernel(PLAIN).get_work_group_info(cl.kernel_work_group_info.WORK_GROUP_SIZE, device)
        print(device.max_work_group_size, device.max_work_item_sizes, k)
    """
    assert play(user, script).stdout == "128 [128, 128, 128] 128\n"
    assert play(user, script, SIMBOARD="adreno").stdout == "2048 [1024, 1024, 64] 896\n"


def test_device_answers(user):
    with_example(user, "less memory, no half")
    script = "print(device.local_mem_size, device.extensions)"
    before = play(user, script, GPUSHIM_RULES="").stdout
    assert "32768" in before and " cl_khr_fp16" in before
    assert play(user, script).stdout == before.replace("32768", "16384").replace(" cl_khr_fp16", "")


def test_forcing_a_rung(user):
    with_example(user, "trust the vendor kernel")
    script = """
        source = PLAIN.replace("void k", "void vx_scale").replace("}", "barrier(0); }")
        assert (run(kernel(source, "vx_scale"), [1024], [1024])[1] == np.arange(1024)).all()
    """
    play(user, script)
    assert repairs(user) == [("resize", [256], 1)]


def test_forbidding_a_rung(user):
    with_example(user, "leave it alone")
    play(user, "assert_refused(kernel(IDS))")
    assert reason(user) == "a rule forbids virtualise"


def test_checking_before_the_launch(user):
    with_example(user, "mali checks")
    play(user, "assert_repaired(kernel(IDS))", SIMBOARD="midgard,silent=1")


def test_build_options(user):
    with_example(user, "exact maths")
    script = '''
        source = """__kernel void k(__global uint *o) {
            *o = EXACT;
        #ifdef __FAST_RELAXED_MATH__
            *o = 99;
        #endif
        }"""
        print(run(kernel(source, options="-cl-fast-relaxed-math -w"), [1], [1])[1])
    '''
    assert play(user, script).stdout == "[1]\n"


def test_replacing_text(user):
    with_example(user, "patch a constant")
    script = """
        source = "#define TILE 32\\n__kernel void NAME(__global uint *o) { *o = TILE; }"
        for name in ("convolve", "other"):
            print(run(kernel(source.replace("NAME", name), name), [1], [1])[1])
    """
    assert play(user, script).stdout == "[16]\n[32]\n"


def test_replacing_a_program(user):
    with_example(user, "my own blur")
    user.write("rules/blur.cl", "__kernel void blur(__global uint *o) { *o = 2; }")
    script = "print(run(kernel('__kernel void blur(__global uint *o) { *o = 1; }', 'blur'), [1], [1])[1])"  # noqa: E501
    assert play(user, script).stdout == "[2]\n"
    assert user.report()["leaks"] == []


@pytest.mark.engine("pocl")
def test_finishing_and_zeroing(user):
    script = """
        import threading
        gate = cl.UserEvent(context)
        k, out = kernel(PLAIN), words(8)
        k.set_arg(0, out)
        # The shim waits with the GIL held, so the gate is opened from outside Python.
        import ctypes
        opencl = ctypes.CDLL("libOpenCL.so.1")
        handle = lambda thing: ctypes.c_void_p(thing.int_ptr)
        threading.Timer(1, lambda: gate.set_status(0)).start()
        opencl.clEnqueueNDRangeKernel(handle(queue), handle(k), 1, None,
            ctypes.byref(ctypes.c_size_t(8)), None, 1, ctypes.byref(handle(gate)), None)
        print(gate.command_execution_status == 0, read(cl.Buffer(context, 1, 4000)).max() == 0)
    """
    user.env["MALLOC_PERTURB_"] = "85"
    assert play(user, script, shim=False).stdout == "False False\n"
    with_example(user, "find the crash")
    assert play(user, script).stdout == "True True\n"


BLOCK_SUM = """__kernel void block_sum(__global uint *sums, uint count, __local uint *part)
{
    uint id = get_local_id(0);
    part[id] = 0;
    for (uint i = get_global_id(0); i < count; i += get_global_size(0))
        part[id] += i;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (id == 0)
        for (uint i = 0; i < BLOCK; i++)
            atomic_add(sums, part[i]);
}
"""


def test_a_users_rebuild_rule(user):
    with_example(user, "block sum")
    source = user.write("sum.cl", BLOCK_SUM)
    assert user.shimreport("rules", "fingerprint", source).stdout[:16] in EXAMPLES["block sum"]
    script = """
        k = kernel("// A comment changes nothing.\\n" + open("sum.cl").read(), "block_sum", "-DBLOCK=1024")
        for count in (5000, 70):
            out = words(1)
            k.set_args(out, np.uint32(count), cl.LocalMemory(4096))
            assert launch(k, [2048], [1024]) == 0
            assert read(out)[0] == UNTOUCHED + sum(range(count))
        assert launch(k, [2048], [512]) == -54
    """  # noqa: E501
    play(user, script, SIMBOARD="coral,limit=224")
    assert repairs(user) == [("rebuild", [224], 2)]
    assert "not the one that the rule [block sum] describes" in reason(user)


@pytest.mark.parametrize(
    "condition, matches",
    [
        ("vendor = vivante*", True),
        ("vendor = ARM, QUALCOMM", False),
        ("driver = *V6.4.?.*", True),
        ("driver = *V6.2*", False),
        ("program = python*", True),
        ("program = ffmpeg", False),
        ("command = *app.py", True),
        ("command = *other.py", False),
        ("kernel = K", True),
        ("kernel = kk", False),
        ("source = 0123456789abcdef", False),
    ],
)
def test_conditions(user, condition, matches):
    rules = user.write("a.rules", f"[a]\n{condition}\nforbid = all\n")
    result = play(user, "print(run(kernel(PLAIN), [512], [512])[0])", GPUSHIM_RULES=rules)
    assert result.stdout == ("-54\n" if matches else "0\n")


def test_a_mistake_loses_its_rule_alone(user):
    text = "[bad]\nmax-work-group = 8\nvendro = x\n\n[good]\nmax-work-group = 64\n"
    rules = user.write("a.rules", text)
    message = (
        f'{rules}:3: there is no key "vendro"; did you mean vendor? The rule [bad] is ignored.'
    )
    result = play(user, "print(device.max_work_group_size)", GPUSHIM_RULES=f"{rules}:missing")
    assert result.stdout == "64\n"
    assert shim_lines(result)[:2] == [
        f"gpushim: {message}",
        f"gpushim: {user.folder}/missing: No such file or directory.",
    ]
    assert user.shimreport("rules", "check", rules, status=2).stderr == f"shimreport: {message}\n"


def test_layers_and_the_list(user):
    rule = "[{0}]\ndevice-info = CL_DEVICE_NAME={0}\n"
    user.write("ignored.rules", rule.format("working folder"))
    user.write("../.config/gpushim/a.rules", rule.format("mine"))
    assert play(user, "print(device.name)").stdout == "mine\n"
    user.env["GPUSHIM_RULES"] = str(user.write("extra/b.rules", rule.format("extra")).parent)
    assert play(user, "print(device.name)").stdout == "extra\n"

    listed = user.shimreport("rules").stdout
    origins = re.findall(r"^# (.*):\d+$", listed, re.M)
    assert origins[0] == "(built in) opencv.rules"
    assert origins[-2:] == [f"{user.home}/.config/gpushim/a.rules", f"{user.folder}/extra/b.rules"]
    checked = user.shimreport("rules", "check", user.write("copy", listed))
    assert checked.stdout == f"{len(origins)} sound rules\n"
