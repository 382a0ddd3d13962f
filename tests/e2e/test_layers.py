"""scripts/check-layers, on a small tree with one fault planted at a time."""

import pytest
from harness import PYTHON, ROOT

pytestmark = pytest.mark.unsanitized

SOUND_TREE = {
    "shim/base/text.h": "void text(void);",
    "shim/base/text.c": 'const char *const names[] = {"a"}; void text(void) {}',
    "shim/runtime/log.h": "void log_line(void);",
    "shim/runtime/log.c": '#include "base/text.h"\nint level; void log_line(void) { text(); }',
    "shim/opencl/state/kernels.h": '#include "runtime/log.h"',
    "shim/opencl/api/hooks.h": '#include "opencl/state/kernels.h"',
    "shim/cuda/state/kernels.h": '#include "runtime/log.h"',
    "shim/cuda/api/hooks.h": '#include "cuda/state/kernels.h"',
    "shim/process.c": '#include "opencl/api/hooks.h"\n#include "cuda/api/hooks.h"',
    "tools/common/pool.h": "",
    "tools/fold/tree.h": "",
    "tools/report/main.c": '#include "base/text.h"\n#include "common/pool.h"',
}


def check(user, planted, status=1):
    tree = {**SOUND_TREE, **planted}
    for name, text in tree.items():
        user.write(name, text + "\n")
    for name in tree:
        if name.endswith(".c"):
            built = user.write(f"build/obj/{name[:-2]}.o", "")
            user.run("cc", "-fPIC", "-Ishim", "-Itools", "-c", name, "-o", built, shim=False)
    command = (PYTHON, ROOT / "scripts/check-layers", "--root", user.folder)
    return user.run(*command, shim=False, status=status).stderr


def test_a_sound_tree_passes(user):
    assert check(user, {}, status=0) == ""


@pytest.mark.parametrize(
    "file, included, reason",
    [
        ("shim/base/new.h", '"runtime/log.h"', "shim/runtime is a later layer than shim/base"),
        ("shim/base/new.h", '"../runtime/log.h"', "is a later layer"),
        ("shim/base/new.def", "<runtime/log.h>", "is a later layer"),
        ("shim/intercept/new.h", '"opencl/state/kernels.h"', "is a later layer"),
        ("shim/opencl/state/new.h", '"opencl/api/hooks.h"', "is a later layer"),
        ("shim/cuda/state/new.h", '"cuda/api/hooks.h"', "is a later layer"),
        ("shim/cuda/api/new.h", '"opencl/state/kernels.h"', "the APIs never use each other"),
        ("shim/opencl/api/new.h", '"cuda/state/kernels.h"', "the APIs never use each other"),
        ("shim/runtime/new.h", '"common/pool.h"', "nothing outside itself"),
        ("shim/runtime/new.h", "<uthash.h>", "include shim/base/hash_table.h instead"),
        ("tools/report/new.h", '"runtime/log.h"', "only common/ and the pure folders"),
        ("tools/report/new.h", '"fold/tree.h"', "only common/ and the pure folders"),
    ],
)
def test_an_include_the_wrong_way(user, file, included, reason):
    (problem,) = check(user, {file: f"#include {included}"}).splitlines()
    assert problem.startswith(f"{file}:1: includes ")
    assert reason in problem


@pytest.mark.parametrize("folder", ["shim/ledger", "tools/report"])
def test_a_circle_of_calls(user, folder):
    planted = {
        f"{folder}/{name}.c": f"void {callee}(void); void {name}(void) {{ {callee}(); }}"
        for name, callee in ("ab", "bc", "ca")
    }
    assert check(user, planted).splitlines() == [
        f"{folder}/a.c: is in a circle of calls: it",
        *(f"    calls {name} in {folder}/{name}.c" for name in "bca"),
    ]


def test_a_call_the_wrong_way_without_an_include(user):
    planted = {"shim/plan/new.c": "void log_line(void); void plan(void) { log_line(); }"}
    assert "shim/plan/new.c: calls log_line in shim/runtime/log.c, but" in check(user, planted)


def test_a_variable_of_a_later_layer(user):
    planted = {"shim/plan/new.c": "extern int level; int plan(void) { return level; }"}
    assert "shim/plan/new.c: calls level in shim/runtime/log.c, but" in check(user, planted)


@pytest.mark.parametrize(
    "file, line, problem",
    [
        ("shim/base/new.inl", '#include "runtime/log.h"', "is a later layer"),
        ("shim/base/new.h", '#/**/ include "runtime/log.h"', "is a later layer"),
        ("shim/base/new.h", "#include LOG", "it cannot be checked"),
    ],
)
def test_an_include_in_disguise(user, file, line, problem):
    assert problem in check(user, {file: line})


@pytest.mark.parametrize("definition", ["int n;", "static int n = 1;", "_Thread_local int n;"])
def test_state_in_a_pure_folder(user, definition):
    assert "has the variable n," in check(user, {"shim/rules/new.c": definition})


def test_a_folder_outside_the_order(user):
    assert "is not one of the layers" in check(user, {"shim/opencl/misc/new.h": ""})


@pytest.mark.parametrize(
    "function, advice",
    [
        ("pthread_once", "use RUN_ONCE"),
        ("pthread_mutex_lock", "add a lock to runtime/locks.h"),
        ("sigaction", "the host's signals are its own"),
    ],
)
def test_a_call_that_gets_round_the_rules_for_a_host(user, function, advice):
    source = f"void {function}(void); void use(void) {{ {function}(); }}"
    found = check(user, {"shim/ledger/new.c": source, "tools/fold/new.c": source})
    assert found.splitlines() == [
        f"shim/ledger/new.c: calls {function}, which is not safe inside a host: {advice}"
    ]
