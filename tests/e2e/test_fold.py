"""Folding: exact or declined, unnoticed by the host, and possible without the tool on the board."""

import json
import shutil

import pytest
from harness import BUILD, PRELOAD, PYTHON, SHIM, SOURCES
from test_repair import play, reason, repairs

pytestmark = pytest.mark.engine("oclgrind")

REVERSED = """
code, out = run(kernel(PEERS), [2048], [1024])
assert code == 0 and (out == np.arange(2048).reshape(2, -1)[:, ::-1].ravel()).all()
"""


def fold(user, script, **options):
    return play(user, script, **{"GPUSHIM_FOLD": "", **options})


@pytest.mark.parametrize(
    "board, used",
    [("coral", 256), ("coral,limit=224", 205), ("videocore", 12), ("coral,tight_limit=40", 40)],
)
def test_the_fewest_turns_that_fit(user, board, used):
    fold(user, REVERSED, SIMBOARD=board)
    assert repairs(user) == [("fold", [used], 1)]


@pytest.mark.parametrize(
    "statement, why",
    [
        ("switch (o[1]) { case 1: barrier(1); }", "it has a barrier inside a switch"),
        ("if (o[1]) goto end; barrier(1); end: o[0] = 1;", "it uses goto"),
        ("o[0] = o[1] && waits();", "it reaches a barrier in the middle of an expression"),
        ("volatile __local uint *v = t; v[0] = 1; atomic_inc(o); o[1] = v[1];",
         "it passes values through volatile memory without a barrier"),
    ],
)  # fmt: skip
def test_what_cannot_be_exact_is_declined_by_name_and_line(user, statement, why):
    source = f"""int waits(void) {{ barrier(1); return 1; }}
        __kernel void k(__global uint *o) {{
            __local uint t[2];

            {statement}
        }}"""
    fold(user, f"assert_refused(kernel({source!r}))")
    assert reason(user) == f"it cannot be folded, as {why}, on line 5"


def test_sub_group_operations_are_declined(user):
    source = user.write(
        "a.cl", "__kernel void k(__global int *o)\n{ *o = sub_group_reduce_add(1); }"
    )
    result = user.run(
        "sh", "-c", f"{BUILD}/gpushim-fold k -cl-std=CL2.0 < {source}", shim=False, status=1
    )
    assert result.stdout == "declined: it uses sub_group_reduce_add, on line 2\n"


def stand_in_tool(user, script):
    tool = user.write("tool", f"#!/bin/sh\n{script}\n")
    tool.chmod(0o755)
    return tool


def test_the_host_sees_no_child_or_signal_and_a_fold_is_cached(user):
    tool = stand_in_tool(user, f'echo >> {user.folder}/runs; exec {BUILD}/gpushim-fold "$@"')
    script = """
import os, signal
k = kernel(PEERS)
out = words(2048); k.set_arg(0, out)
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGCHLD])
assert launch(k, [2048], [1024]) == -54  # a dry run folds, but starts none of PoCL's own children
assert not signal.sigpending() and signal.pthread_sigmask(signal.SIG_BLOCK, []) == {signal.SIGCHLD}
assert open(f"/proc/self/task/{os.getpid()}/children").read() == ""
"""
    fold(user, REVERSED, GPUSHIM_FOLD=tool)
    for entry in (user.home / "cache/gpushim").glob("fold-*"):
        entry.unlink()
    fold(user, script, GPUSHIM_FOLD=tool, GPUSHIM_REPAIR="dry-run")
    assert "fold would use groups of 256" in reason(user)
    fold(user, REVERSED, GPUSHIM_FOLD=tool)
    assert (user.folder / "runs").read_text() == "\n\n"

    stand_in_tool(user, "echo 'declined: it is a later tool'")
    fold(user, script, GPUSHIM_FOLD=tool)
    assert reason(user).endswith("it is a later tool")


def test_what_the_tool_prints_on_stderr_does_not_reach_its_input(user):
    tool = stand_in_tool(user, f'echo a warning >&2; exec {BUILD}/gpushim-fold "$@"')
    fold(user, REVERSED, GPUSHIM_FOLD=tool)
    assert repairs(user) == [("fold", [256], 1)]


@pytest.mark.parametrize("script", ["exec sleep 600", "echo '__kernel void k'; kill -SEGV $$"])
def test_a_tool_that_hangs_or_crashes(user, script):
    fold(
        user,
        "assert_refused(kernel(PEERS))",
        GPUSHIM_FOLD=stand_in_tool(user, script),
        GPUSHIM_FOLD_SECONDS=1,
    )
    assert reason(user) == "gpushim-fold failed, or took too long"


def test_folding_for_a_board_without_the_tool(user):
    alone = shutil.copy(SHIM, user.home)
    user.env["SIMBOARD"] = "coral,tight_limit=100"
    on_the_board = {"LD_PRELOAD": PRELOAD.replace(str(SHIM), alone)}
    result = fold(user, "assert_refused(kernel(PEERS))", **on_the_board)
    assert "gpushim-fold is not at hand. Run shimreport fold on this trace" in result.stderr
    assert user.shimreport("fold", "-o", "kernels").stdout.startswith("folded k\n")

    on_the_board["GPUSHIM_RULES"] = user.folder / "kernels"
    fold(user, REVERSED, **on_the_board)
    assert repairs(user) == [("fold", [94], 1)]
    # The same source with another meaning is not the one that was folded.
    fold(
        user,
        "assert_refused(kernel(PEERS, options='-D get_global_id=get_group_id'))",
        **on_the_board,
    )


@pytest.mark.extra
@pytest.mark.parametrize("library", ["clfft", "clblast", "pyopencl"])
def test_libraries_that_it_was_not_developed_on(user, library):
    """The board reports a limit of 256, so the libraries do not adapt, and takes only 32."""
    command = (PYTHON, SOURCES / "other_libraries.py", library)
    # pyopencl sizes its scans to local memory. With all of PoCL's, they take minutes to compile.
    board = "coral" if library == "pyopencl" else "pocl"
    # PoCL's optimiser takes minutes too, for the dozens of barriers in a folded scan.
    rules = user.write("scans.rules", "[scans]\nkernel = *scan*\nadd-options = -cl-opt-disable\n")
    user.env.update(GPUSHIM_RULES=str(rules), PYOPENCL_NO_CACHE="1")
    unrestricted = user.run(*command, SIMBOARD=f"{board},unrestricted=1", shim=False)
    reference = json.loads(unrestricted.stdout)
    results = json.loads(user.run(*command, SIMBOARD=f"{board},real_limit=32").stdout)
    report = user.report()
    folded = {repair["kernel"] for repair in report["repairs"] if repair["strategy"] == "fold"}
    declined = {refusal["kernel"]: refusal["reason"] for refusal in report["refusals"]}
    print(library, len(results), "routines; folded", sorted(folded), "declined", declined)
    assert "refused" not in reference.values()
    assert all(results[name] in (reference[name], "refused") for name in reference)
    assert folded
