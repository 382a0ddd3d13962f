"""One check for each row of the table in docs/cuda.md that a card can settle."""

import importlib.util
import json
import re
import shutil
import sys

from machine import HERE, ROOT, NotRun, expect

sys.path.append(str(ROOT / "tests/apps"))
from hard_kernels import KERNELS  # noqa: E402

RUNTIME = HERE / "scenarios.cu"
DRIVER = HERE / "driver.cpp"
SAMPLE = ROOT / "tests/apps/sample.cu"
FRAMEWORKS = HERE / "frameworks.py"
GRAPHICS = HERE / "graphics.py"
OPENCL = HERE / "opencl.py"
MIB = 1 << 20

CHECKS = {}


def check(feature):
    return lambda function: CHECKS.setdefault(feature, function)


def holdings(trace, source):
    return sorted((trace.mark(held, source), held.kind, held.bytes) for held in trace.held())


def codes(trace):
    return [failure.code for failure in trace.failures()]


def expect_held(machine, source, runtime, scenario, wanted):
    """`wanted` has the mark, kind and bytes of each line that leaks. With 1, all is freed."""
    for frees in (0, 1):
        _, trace = machine.unchanged(machine.program(source, runtime), scenario, frees)
        expect(trace.failures(), [])
        expect(holdings(trace, source), [] if frees else sorted(wanted))


@check("Leaks of memory, streams and events, with their lines")
def leaks(machine):
    for runtime in machine.runtimes():
        expect_held(machine, RUNTIME, runtime, "keeps", [
            ("device", "device", 100), ("pitched", "device", 1024), ("3d", "device", 3072),
            ("managed", "managed", 200), ("host", "host", 250), ("registered", "registered", 300),
            ("array", "array", 160), ("event", "event", 0), ("stream", "stream", 0),
            ("async", "device", 400),
        ])  # fmt: skip


@check("Leaks agree with compute-sanitizer")
def threads(machine):
    machine.needs_a_card()
    program = machine.program(RUNTIME)
    _, trace = machine.unchanged(program, "threads")
    expect(holdings(trace, RUNTIME), [("threads", "device", 8 * 5 * 16)])
    sanitizer = shutil.which("compute-sanitizer") or shutil.which(
        f"{machine.nvcc[:-4]}compute-sanitizer"
    )
    told = sanitizer and machine.run(
        sanitizer, "--leak-check=full", program, "threads", status=None
    )
    if not told or "LEAK SUMMARY" not in told.stdout:
        machine.left_out.add("compute-sanitizer, which does not run here")
        return
    expect(re.findall(r"LEAK SUMMARY: (\d+) bytes", told.stdout), [str(8 * 5 * 16)])


@check("Resets")
def resets(machine):
    for runtime in machine.runtimes():
        _, trace = machine.unchanged(machine.program(RUNTIME, runtime), "resets")
        expect(holdings(trace, RUNTIME), [("async", "device", 400)])


@check("Contexts that are attached and detached")
def contexts(machine):
    wanted = [("context", "context", 0), ("in context", "device", 100)]
    expect_held(machine, DRIVER, "none", "detaches", wanted)


@check("A runtime's routine refusals are not failures")
def routine_refusals(machine):
    for runtime in machine.runtimes():
        _, trace = machine.unchanged(machine.program(RUNTIME, runtime), "polls")
        expect((trace.failures(), trace.held()), ([], []))
        machine.expect_reported(trace, "Nothing is wrong")


@check("Calls that are linked, or found by `dlsym` or `cuGetProcAddress`")
def routes(machine):
    wanted = [("linked", "device", 1), ("dlsym", "device", 2), ("looked up", "device", 4)]
    expect_held(machine, DRIVER, "none", "routes", wanted)


@check("The last error is left as it was")
def last_error(machine):
    for runtime in machine.runtimes():
        for settings in ({}, {"GPUSHIM_MEMORY_BUDGET": "1G", "GPUSHIM_CHECKSUMS": 9}):
            output, _ = machine.unchanged(machine.program(RUNTIME, runtime), "errors", **settings)
            assert re.fullmatch(r"([19]) 0 \1 \1 0 2 2 0 \| 0\n", output), output


@check("Graphs, their executables and their launches")
def graphs(machine):
    for runtime in machine.runtimes():
        settings = {"GPUSHIM_MEMORY_BUDGET": "1M", "GPUSHIM_SPILL": "1M", "GPUSHIM_CHECKSUMS": 9}
        _, trace = machine.unchanged(machine.program(RUNTIME, runtime), "captures", **settings)
        machine.needs_a_card()
        expect([n for name, n in trace.launches().items() if "add_one" in name], [3])
        expect(trace.copied(), [0, 3 * 4])
        wanted = [("graph", "graph", 0), ("executable", "graph-exec", 0)]
        expect_held(machine, RUNTIME, runtime, "captures", wanted)


@check("Textures, surfaces, and the sizes of arrays")
def arrays(machine):
    expect_held(machine, DRIVER, "none", "textures", [
        ("pixels", "array", 1024), ("texture", "texture", 0), ("surface", "surface", 0),
        ("layers", "array", 4 * (16 * 16 + 8 * 8 + 4 * 4)),
    ])  # fmt: skip
    wanted = [("packed", "array", 8 * 64 * 64), ("blocks", "array", 64 * 64 // 2)]
    expect_held(machine, DRIVER, "none", "formats", wanted)


def kinds_held(machine, *command):
    _, trace = machine.unchanged(*command)
    expect(trace.failures(), [])
    return sorted(held.kind for held in trace.held())


def expect_kinds(machine, *command, wanted):
    expect([kinds_held(machine, *command, frees) for frees in (0, 1)], [wanted, []])


@check("Memory from an IPC handle")
def ipc(machine):
    expect_kinds(machine, machine.program(DRIVER, "none"), "ipc", wanted=["ipc"])


@check("Virtual and imported memory")
def imports(machine):
    command = machine.program(DRIVER, "none"), "imports"
    # A driver may answer the import of a process's own memory with the handle that it has.
    is_same = machine.run(*command).stdout.startswith("same")
    expect_kinds(machine, *command, wanted=["virtual"] if is_same else ["imported", "virtual"])


@check("External memory")
def external(machine):
    expect_kinds(
        machine, machine.program(DRIVER, "none"), "external", wanted=["external", "imported"]
    )


@check("Green contexts")
def green_contexts(machine):
    expect_kinds(machine, machine.program(DRIVER, "none"), "green", wanted=["green-context"])


@check("OpenGL registrations")
def opengl(machine):
    expect_kinds(machine, sys.executable, GRAPHICS, "buffer", wanted=["graphics"])


@check("EGL streams")
def egl_streams(machine):
    expect_kinds(machine, sys.executable, GRAPHICS, "stream", wanted=["egl-stream"])


@check("Copies whose direction comes from their addresses")
def copies(machine):
    _, trace = machine.unchanged(machine.program(DRIVER, "none"), "copies")
    expect(trace.copied(), [1000, 300])


@check("A budget, and spilling")
def spilling(machine):
    program, budget = (
        machine.program(RUNTIME, machine.runtimes()[0]),
        {"GPUSHIM_MEMORY_BUDGET": "130M"},
    )
    expect(machine.traced(program, "fills", **budget)[0], "4 | 2\n")
    expect(machine.traced(program, "fills", GPUSHIM_SPILL="128M", **budget)[0], "8 | 0\n")


@check("Host-located and sparse allocations are outside the budget")
def outside_the_budget(machine):
    for scenario in ("sparse", "on_host"):
        _, trace = machine.unchanged(
            machine.program(DRIVER, "none"), scenario, GPUSHIM_MEMORY_BUDGET="1M"
        )
        expect(trace.failures(), [])


@check("A refusal that is retried is a note, and spilling waits for the retry")
def retries(machine):
    spills = {"GPUSHIM_SPILL": "1G", "GPUSHIM_SPILL_WHEN": "retried"}
    for settings in ({}, spills):
        program = machine.program(RUNTIME, machine.runtimes()[0])
        output, trace = machine.traced(program, "retries", GPUSHIM_MEMORY_BUDGET="100M", **settings)
        expect(output, "2 0 | 2\n")
        assert trace.failures()[0].is_retried
        machine.expect_reported(trace, "but the program recovered")


@check("A build for another architecture")
def architectures(machine):
    target = next(n for n in reversed(machine.targets()) if n // 10 != machine.capability // 10)
    for runtime in machine.runtimes()[:2]:
        program = machine.program(SAMPLE, runtime, target)
        _, trace = machine.unchanged(program, FAKECUDA="capability=30")
        assert 209 in codes(trace), trace.failures()
        machine.expect_reported(trace, f"holds sm_{target}")


@check("`archs` agrees with the card, on its family's machine code")
def family(machine):
    machine.needs_a_card()
    if not machine.shimreport:
        raise NotRun("shimreport is not built")
    for target in (n for n in machine.targets() if n // 10 == machine.capability // 10):
        program = machine.program(SAMPLE, "static", target)
        verdict = machine.run(machine.shimreport, "archs", "-d", machine.capability, program).stdout
        expect("It runs on" in verdict, machine.run(program).stdout == "42, error 0\n")


@check("The advice on block sizes")
def block_sizes(machine):
    for runtime in machine.runtimes()[:2]:
        program = machine.program(RUNTIME, runtime)
        _, trace = machine.unchanged(program, "registers", 2000)
        if runtime == "static" and not trace.failures():
            machine.left_out.add("a block that the static runtime refuses by itself")
        else:
            machine.expect_reported(trace, "has 2000 threads, and the device allows 1024.")
        output, trace = machine.unchanged(program, "registers", 1024)
        expect(output, "| 701\n")
        facts = trace.failures()[0].facts
        most = facts["block-registers"] // (-facts["registers"] // 8 * -8) // 128 * 128
        machine.expect_reported(trace, f"at most {most} threads")
        launches = [machine.run(program, "registers", n).stdout for n in (most, most + 1)]
        expect(launches, ["| 0\n", "| 701\n"])


@check("A kernel's crash, and one after a failed allocation")
def crashes(machine):
    for runtime in machine.runtimes()[:2]:
        program = machine.program(RUNTIME, runtime)
        _, trace = machine.unchanged(program, "crashes", 0)
        expect((set(codes(trace)), trace.mark(trace.failures()[0], RUNTIME)), ({700}, "wait"))
        machine.expect_reported(trace, "The kernel crash(int*) was in flight.")
        _, trace = machine.unchanged(program, "crashes", 1)
        expect((codes(trace)[:2], trace.failures()[0].is_retried), ([2, 700], False))
        if machine.shimreport:
            expect(len(machine.report(trace)["findings"]), 1)


def rules_file(machine, text):
    path = machine.folder / "forced" / "check.rules"
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"[forced]\n{text}\n")
    return path


def expect_repaired(machine, names, rules, strategy=None):
    command, variables = (sys.executable, OPENCL, "kernels"), machine.opencl()
    reference = json.loads(machine.run(*command, *names, **variables).stdout)
    refused = {name for name in names if not reference[name]}
    machine.left_out |= {f"{name}, which fails with no shim" for name in refused}
    names = [name for name in names if name not in refused]
    assert names, "the driver runs none of the kernels"
    output, trace = machine.traced(*command, *names, GPUSHIM_RULES=rules, **variables)
    expect([name for name, digest in json.loads(output).items() if digest != reference[name]], [])
    wanted = {name: strategy or KERNELS[name][0] for name in names}
    expect(sorted(trace.strategies().items() ^ wanted.items()), [])


SMALL_GROUPS = "max-work-group = 20\ncheck-before-launch = yes"
RELEASED_FOLDS = ROOT / "tests/samples/folded-2"


@check("OpenCL: forced resizing, virtual groups and splitting")
def forced_repairs(machine):
    names = [name for name, (strategy, *_) in KERNELS.items() if strategy != "fold"]
    expect_repaired(machine, names, rules_file(machine, SMALL_GROUPS))
    expect_repaired(machine, names[-1:], rules_file(machine, "split = 2"), "split")


@check("OpenCL: forced folding of the hard kernels")
def forced_folds(machine):
    rules = rules_file(machine, SMALL_GROUPS)
    names = [name for name, (strategy, *_) in KERNELS.items() if strategy == "fold"]
    if machine.can_fold:
        expect_repaired(machine, names[:1] if machine.is_rehearsal else names, rules)
    else:
        machine.left_out.add("all but two kernels, as gpushim-fold is not built")
    shutil.copytree(RELEASED_FOLDS, rules.parent, dirs_exist_ok=True)
    names = [path.name.split("-")[0] for path in RELEASED_FOLDS.glob("*.cl")]
    expect_repaired(machine, names, rules.parent)


@check("OpenCL: a leak of events, and its containment")
def event_leak(machine):
    for settings in ({}, {"GPUSHIM_CONTAIN": "events"}):
        _, trace = machine.unchanged(
            sys.executable, OPENCL, "events", **machine.opencl(), **settings
        )
        expect([(held.kind, held.objects) for held in trace.held()], [("event", 2000)])
        expect(trace.mark(trace.held()[0], OPENCL), "event")
        expect(trace.contained() > 1000, bool(settings))
        machine.expect_reported(trace, "their number keeps growing")


def need_framework(machine, module):
    machine.needs_a_card()
    if not importlib.util.find_spec(module):
        raise NotRun(f"{module} is not installed")


def run_framework(machine, workload, **variables):
    need_framework(machine, workload.split("_")[0])
    _, trace = machine.unchanged(sys.executable, FRAMEWORKS, workload, **variables)
    assert trace.launches()
    if machine.shimreport:
        expect([finding["title"] for finding in machine.report(trace)["findings"]], [])
    else:
        machine.left_out.add("its suppressions, as shimreport is not built")


@check("PyTorch, its graphs and its suppressions")
def pytorch(machine):
    run_framework(machine, "torch_training")
    run_framework(machine, "torch_training", PYTORCH_CUDA_ALLOC_CONF="expandable_segments:True")
    run_framework(machine, "torch_graph")


@check("PyTorch empties its cache before memory is spilled")
def pytorch_under_a_budget(machine):
    need_framework(machine, "torch")
    command, budget = (sys.executable, FRAMEWORKS, "torch_hoard"), {"GPUSHIM_MEMORY_BUDGET": "300M"}
    expect(machine.traced(*command, GPUSHIM_SPILL="128M", **budget)[0], "6 True\n")
    output, trace = machine.traced(*command, **budget)
    largest = max(trace.held(), key=lambda held: held.bytes)
    expect(
        (output, largest.bytes, trace.mark(largest, FRAMEWORKS)), ("4 True\n", 256 * MIB, "hoard")
    )
    _, trace = machine.traced(
        sys.executable, FRAMEWORKS, "torch_cache", GPUSHIM_SPILL="1G", **budget
    )
    expect(
        {failure.is_retried for failure in trace.failures() if "alloc" in failure.call.lower()},
        {True},
    )


@check("CuPy, its pinned pool and its suppressions")
def cupy(machine):
    run_framework(machine, "cupy_kernels")


@check("JAX and its suppressions")
def jax(machine):
    run_framework(machine, "jax_gradient", XLA_PYTHON_CLIENT_PREALLOCATE="false")
