"""Python and native frames."""

import os
import shutil
from pathlib import Path

import pytest
from harness import APPS, FAKE_CUDA, NULL_DRIVER, PYTHON, ROOT, SOURCES, at, places

# make test-pythons names other interpreters.
PYTHONS = os.environ.get("OTHER_PYTHONS", PYTHON).split(":")

# ctypes drops the GIL around each call.
SCRIPT = f"""import ctypes, threading
driver = ctypes.CDLL({str(NULL_DRIVER)!r})
def make(size):
    driver.clCreateBuffer(None, ctypes.c_size_t(0), ctypes.c_size_t(size), None, None)
def größe(size):
    return sorted([size], key=make)
def generate():
    yield make(4)
make(1)
make(2)
größe(3)
next(generate())
thread = threading.Thread(target=lambda: make(5))
thread.start()
while thread.is_alive(): pass
"""


def python_frames(leak):
    frames = (frame for frame in leak["stack"] if frame["kind"] == "python")
    return [(frame["function"], frame["line"]) for frame in frames if "app.py" in frame["file"]]


@pytest.mark.parametrize("python", PYTHONS)
def test_python_lines_and_callers(user, python):
    user.run(python, user.write("app.py", SCRIPT))
    assert {leak["bytes"]: python_frames(leak) for leak in user.report()["leaks"]} == {
        1: [("make", 4), ("<module>", 9)],
        2: [("make", 4), ("<module>", 10)],
        3: [("make", 4), ("größe", 6), ("<module>", 11)],
        4: [("make", 4), ("generate", 8), ("<module>", 12)],
        5: [("make", 4), ("<lambda>", 13)],
    }


# Each code object is freed before the next is made at its address, and differs in one thing.
REPLACED_CODE = f"""import ctypes, os
driver = ctypes.CDLL({str(NULL_DRIVER)!r})
CALL = "    driver.clCreateBuffer(None, ctypes.c_size_t(0), ctypes.c_size_t(size), None, None)"
def model(gap):
    return compile("def f(size):\\n" + gap * "\\n" + CALL, "app.py", "exec").co_consts[0]
plain, spaced = model(0), model(3)
variants = [(plain, "f", "app.py", 1), (spaced, "f", "app.py", 1), (spaced, "f", "app.py", 11),
            (spaced, "g", "app.py", 11), (spaced, "g", "bpp.py", 11)]
def holder(): pass
addresses = []
for size, (code, name, file, line) in enumerate(variants, 1):
    holder.__code__ = plain
    holder.__code__ = code.replace(co_name=name, co_filename=file, co_firstlineno=line)
    addresses.append(id(holder.__code__))
    holder(size)
assert len(set(addresses)) == 1, addresses
if os.fork() == 0:
    holder(6)
else:
    os.wait()
"""


@pytest.mark.parametrize("python", PYTHONS)
def test_python_code_at_a_reused_address_or_in_a_child(user, python):
    user.run(python, user.write("app.py", REPLACED_CODE))
    innermost = {
        leak["bytes"]: next(frame for frame in leak["stack"] if frame["kind"] == "python")
        for leak in user.report(*user.traces())["leaks"]
    }
    assert {
        size: (frame["function"], Path(frame["file"]).name, frame["line"])
        for size, frame in innermost.items()
    } == {
        1: ("f", "app.py", 2),
        2: ("f", "app.py", 5),
        3: ("f", "app.py", 15),
        4: ("g", "app.py", 15),
        5: ("g", "bpp.py", 15),
        6: ("g", "bpp.py", 15),
    }


def test_python_frames_can_be_turned_off(user):
    user.python(SCRIPT, GPUSHIM_PYTHON="off")
    assert {frame["kind"] for leak in user.report()["leaks"] for frame in leak["stack"]} == {
        "native"
    }


def test_an_interpreter_that_is_not_understood(user):
    source = """
        void *clCreateBuffer(void *, long, long, void *, void *);
        const unsigned long Py_Version = 0x036300F0;
        int Py_IsInitialized(void) { return 1; }
        void *PyGILState_GetThisThreadState(void) { return (void *)8; }
        int PyCode_Addr2Line(void) { return 0; }
        int _PyEval_EvalFrameDefault(void) { return !clCreateBuffer(0, 0, 9, 0, 0); }
        int main(void) { return _PyEval_EvalFrameDefault(); }
    """
    user.run("cc", "-rdynamic", user.write("p.c", source), NULL_DRIVER, "-o", "python", shim=False)
    user.run("./python", LD_LIBRARY_PATH=NULL_DRIVER.parent)
    (leak,) = user.report()["leaks"]
    assert [frame["function"] for frame in leak["stack"][:2]] == [
        "_PyEval_EvalFrameDefault",
        "main",
    ]


def tool(user, *command):
    return user.run(*command, shim=False)


def build_plugin(user, *flags, compiler="g++", name="plugin.so"):
    flags += ("-fno-gnu-unique",) if compiler == "g++" else ()  # or it could not be unloaded
    usual = ["-g", "-O2", "-fomit-frame-pointer", "-fPIC", "-shared", f"-I{ROOT}/shim"]
    tool(user, compiler, *usual, *flags, SOURCES / "plugin.cpp", "-o", name)
    return user.folder / name


def assert_named(leak):
    assert places(leak)[:4] == [
        at("plugin.cpp", "inlined"),
        at("plugin.cpp", "detect"),
        at("plugin.cpp", "entry"),
        at("plugin_host.c", "host"),
    ]
    assert leak["stack"][0]["inlined"]
    assert "Frame" in leak["stack"][0]["function"]
    assert leak["stack"][1]["function"].startswith("vision::detect(_cl_context*, int)")


def only_leak(user, *arguments):
    (leak,) = user.report(*arguments)["leaks"]
    return leak


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_unloaded_plugins_with_inlined_calls(user, compiler):
    first = build_plugin(user, compiler=compiler)
    second = build_plugin(user, "-O1", compiler=compiler, name="second.so")
    user.run(APPS / "plugin_host-null", first, second)
    leaks = user.report()["leaks"]
    modules = {leak["bytes"]: Path(leak["stack"][0]["module"]).name for leak in leaks}
    assert modules == {100: "plugin.so", 200: "second.so"}
    for leak in leaks:
        assert_named(leak)


@pytest.mark.parametrize("flag", ["-pie", "-no-pie"])
def test_position_independence(user, flag):
    tool(
        user,
        "cc",
        "-g",
        "-O2",
        flag,
        f"-I{ROOT}/shim",
        f"-I{ROOT}/tests",
        SOURCES / "leaky.c",
        "-lOpenCL",
    )
    user.run("./a.out")
    assert places(only_leak(user))[:2] == [at("leaky.c", "scratch"), at("leaky.c", "loop")]


def test_a_place_with_no_line_is_a_function_without_its_parameters(user):
    source = """#include <dlfcn.h>
        namespace pool { void grow(int (*allocate)(void **, long)) { void *p; allocate(&p, 8); } }
        void *found = dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuMemAlloc_v2");
        int main() { pool::grow((int (*)(void **, long))found); }"""
    user.run("c++", user.write("a.cpp", source), "-ldl", shim=False)
    user.run("./a.out", LD_LIBRARY_PATH=FAKE_CUDA)
    assert [leak["place"] for leak in user.report()["leaks"]] == ["pool::grow"]


def test_stripped_libraries_and_separate_debug_files(user):
    plugin = build_plugin(user, "-Wl,--build-id=0xabcdef0123456789")
    tool(user, "objcopy", "--only-keep-debug", plugin, "elsewhere")
    tool(user, "strip", plugin)
    user.run(APPS / "plugin_host-null", plugin)
    bare = only_leak(user)["stack"]
    assert [(frame["function"], frame["line"]) for frame in bare[:2]] == [
        (None, None),
        ("plugin_run", None),
    ]

    by_id = user.write("root/usr/lib/debug/.build-id/ab/cdef0123456789.debug", "")
    shutil.copy(user.folder / "elsewhere", by_id)
    assert_named(only_leak(user, "--sysroot", "root"))

    tool(user, "objcopy", "--add-gnu-debuglink=elsewhere", plugin)
    assert_named(only_leak(user))


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_a_changed_binary_is_not_misread(user, build_id):
    plugin = build_plugin(user, f"-Wl,--build-id={build_id}")
    user.run(APPS / "plugin_host-null", plugin)
    copy = user.write(f"root/{plugin}", "")
    shutil.copy2(plugin, copy)
    build_plugin(user, "-O0", f"-Wl,--build-id={build_id}")

    report = user.report()
    assert report["warnings"] == [
        f"{plugin} has changed since the trace was made, so its frames have no names."
    ]
    assert places(report["leaks"][0])[0] == at("plugin_host.c", "host")
    assert_named(only_leak(user, "--sysroot", "root"))
