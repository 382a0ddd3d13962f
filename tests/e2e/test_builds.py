"""A repair uses the code that the kernel was built from, whatever has happened since."""

import os
import shutil
import textwrap

import pytest
from drivers import VARIABLES
from harness import DRIVERS
from test_repair import OWN_CACHE, play, reason, repairs

pytestmark = pytest.mark.engine("oclgrind")

OPENING = """
import ctypes, os, shutil, threading
from ctypes import c_char_p, c_int, c_uint, c_void_p
VALUE = "__kernel void k(__global uint *o) { o[get_global_id(0)] = V + get_local_id(0); }"
WITH_HEADER = '#include "v.h"\\n' + VALUE

def header(path, value):
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(path, "w") as file:
        file.write(f"#define V {value}\\n" if isinstance(value, int) else value)

def value_of(k):
    '''What the kernel took V to be, or the error code.'''
    code, out = run(k, [2048], [1024])
    assert code or (out - out[0] == LOCAL_IDS).all()
    return code or int(out[0])

Callback = ctypes.CFUNCTYPE(None, c_void_p, c_void_p)
build_program = ctypes.CFUNCTYPE(c_int, c_void_p, c_uint, c_void_p, c_char_p, c_void_p, c_void_p)(
    ("clBuildProgram", ctypes.CDLL("libOpenCL.so.1")))

def build_again(program, options, callback=None, only=None):
    devices = only and ctypes.byref(c_void_p(only.int_ptr))
    return build_program(program.int_ptr, bool(only), devices, options.encode(), callback, None)
"""


def values(user, script, **options):
    return play(user, OPENING + textwrap.dedent(script), **options).stdout.split()


def assert_as_unrestricted(user, script, expected, board="coral", **options):
    alone = values(user, script, SIMBOARD=f"{board},unrestricted=1", shim=False, **options)
    assert alone == expected.split()
    shutil.rmtree(user.folder)
    user.folder.mkdir()
    assert values(user, script, SIMBOARD=board, **options) == alone
    assert user.report()["refusals"] == [] != repairs(user)


def test_headers_are_as_they_were_at_the_build(user):
    script = """
        header("generated/v.h", 1); header("default/v.h", 2)
        deleted = build(WITH_HEADER, "-I generated -I default")
        shutil.rmtree("generated")

        shadowed = build(WITH_HEADER, "-I generated -Idefault")
        header("generated/v.h", 3)

        header("a/v.h", 4); header("b/v.h", 5); os.symlink("a", "link")
        relinked = build(WITH_HEADER, "-I link")
        os.remove("link"); os.symlink("b", "link")

        os.chdir("b")
        left = build(WITH_HEADER, "-I .")
        os.chdir("../a")

        for program in (deleted, shadowed, relinked, left):
            print(value_of(cl.Kernel(program, "k").clone()))
    """
    assert_as_unrestricted(user, script, "1 2 4 5", board="pocl")


def test_a_header_beside_its_includer_comes_first(user):
    script = """
        for n, folder in enumerate(["a", "b"], 1):
            header(f"{folder}/v.h", '#pragma once\\n#include "inner.h"\\n')
            header(f"{folder}/inner.h", n)
        header("first/inner.h", 9)
        print(value_of(kernel(WITH_HEADER, options="-I first -I a -I b")))
        print(value_of(kernel(WITH_HEADER, options="-I first -I b -I a")))
    """
    assert_as_unrestricted(user, script, "1 2")


def test_a_quoted_folder_with_a_space(user):
    script = """
        header("my headers/v.h", 7)
        print(value_of(kernel(WITH_HEADER, options='-I "my headers"')))
    """
    oclgrind = {"OCL_ICD_VENDORS": VARIABLES["oclgrind"]["OCL_ICD_VENDORS"]}
    assert values(user, script, **oclgrind, OCLGRIND_MAX_WGSIZE=64) == ["7"]
    assert repairs(user) == [("virtualise", [64], 1)]


@pytest.mark.parametrize(
    "other, options",
    [
        ("v.h", "-I a"),  # some drivers search the working folder first, some last, and some never
        ("b/v.h", '-I "a" -I b'),  # some take the quotes for part of the name
    ],
)
def test_a_header_that_depends_on_the_drivers_search(user, other, options):
    script = f"""
        header("a/v.h", 1); header({other!r}, 2)
        print(value_of(kernel(WITH_HEADER, options={options!r})))
        header({other!r}, 1)
        print(value_of(kernel(WITH_HEADER, options={options!r})))
    """
    assert values(user, script) == ["-54", "1"]
    assert reason(user) == 'its header "v.h" is in more than one folder'


def test_doubtful_headers_in_a_dead_branch_do_not_matter(user):
    script = """
        header("v.h", 1); header("open.h", "#undef X /* ")
        header("closes.h", "#endif\\n#define V 2\\n#if 0")
        dead = "".join(f'#include "{name}.h"\\n' for name in ("open", "closes", "missing"))
        print(value_of(kernel(f'#include "v.h"\\n#if 0\\n{dead}#endif\\n' + VALUE, options="-I .")))
    """
    assert_as_unrestricted(user, script, "1")


def test_line_numbers_survive_headers(user):
    script = """
        header("lines.h", "\\n\\n\\n")
        for opening in ('#include "lines.h"', '#line 100\\n\\n#include "lines.h"',
                        '#ifdef NEVER\\n#include "lines.h"\\n#endif',
                        '#ifdef NEVER\\n#include "lines.h"\\n#else\\n#include "lines.h"\\n#endif'):
            source = opening + "\\n" + VALUE.replace("V", "__LINE__")
            print(value_of(kernel(source, options="-I .")))
    """
    assert_as_unrestricted(user, script, "2 102 4 6")


def test_line_numbers_that_depend_on_a_branch(user):
    script = """
        header("v.h", 1)
        source = "#ifndef NEVER\\n#line 100\\n#endif\\n" + WITH_HEADER
        print(value_of(kernel(source, options="-I .")))
    """
    assert values(user, script) == ["-54"]
    assert reason(user) == "its own #line directives leave its line numbers unclear"


@pytest.mark.parametrize("board", ["coral", "coral,asynchronous=1"])
def test_a_header_that_changes_while_the_compiler_runs(user, board):
    script = """
        header("v.h", 1)
        os.mkfifo("gate")
        program, done = cl._cl._Program(context, WITH_HEADER), threading.Event()
        callback = Callback(lambda *_: done.set())
        builder = threading.Thread(target=build_again, args=(program, "-I .", callback))
        builder.start()
        with open("gate", "w"):
            header("v.h", 2)
            os.remove("gate")
        done.wait(), builder.join()
        print(value_of(cl.Kernel(program, "k")))
    """
    assert values(user, script, SIMBOARD=board, SIMBOARD_GATE="gate") == ["-54"]
    assert reason(user) == "its headers changed while it was being built"


@pytest.mark.parametrize("board", ["coral", "coral,asynchronous=1"])
def test_a_callback_that_deletes_the_header_and_launches(user, board):
    script = """
        header("v.h", 1)
        program, done = cl._cl._Program(context, WITH_HEADER), threading.Event()

        @Callback
        def callback(*_):
            os.remove("v.h")
            print(value_of(cl.Kernel(program, "k")))
            done.set()

        assert build_again(program, "-I .", callback) == 0
        done.wait()
        print(value_of(cl.Kernel(program, "k")))
    """
    assert_as_unrestricted(user, script, "1 1", board=board)


def test_a_second_build_while_a_kernel_of_the_first_exists(user):
    script = """
        program = build(VALUE, "-DV=100")
        old = cl.Kernel(program, "k")
        print(value_of(old))
        print(build_again(program, "-DV=200"), value_of(cl.Kernel(program, "k")))
        print(end="", flush=True)
        os._exit(0)  # Oclgrind has freed the old kernel's code
    """
    oclgrind = {"OCL_ICD_VENDORS": VARIABLES["oclgrind"]["OCL_ICD_VENDORS"]}
    assert values(user, script, **oclgrind, OCLGRIND_MAX_WGSIZE=64) == ["100", "0", "200"]


@pytest.mark.engine("pocl")
def test_a_kernel_from_before_a_second_build_is_not_repaired(user):
    script = """
        program = build(VALUE, "-DV=100")
        old = cl.Kernel(program, "k")
        print(value_of(old), build_again(program, "-DV=200"), value_of(old), value_of(old.clone()))
    """
    assert values(user, script, SIMBOARD="pocl,rebuilds=1") == ["100", "0", "-54", "-54"]
    assert reason(user) == "its program was built again after it was made"


@pytest.mark.engine("pocl")
def test_a_second_build_that_the_driver_rejects_changes_nothing(user):
    script = """
        program = build(VALUE, "-DV=100")
        old = cl.Kernel(program, "k")
        print(build_again(program, "-DV=200"), value_of(old), value_of(cl.Kernel(program, "k")))
    """
    assert_as_unrestricted(user, script, "-59 100 100")


def test_a_failed_build_between_two_that_succeed(user):
    script = """
        program = build(VALUE, "-DV=100")
        print(build_again(program, "-DV=;"), build_again(program, "-DV=300"))
        print(value_of(cl.Kernel(program, "k")))
    """
    assert_as_unrestricted(user, script, "-11 0 300")


@pytest.mark.engine("pocl")
def test_a_build_for_one_device(user):
    script = """
        devices = device.platform.get_devices()
        both = cl.Context(devices)
        program = build(VALUE, "-DV=100", in_context=both)
        assert build_again(program, "-DV=200", only=devices[1]) == 0
        k, out = cl.Kernel(program, "k"), words(2048, both)
        second = cl.CommandQueue(both, devices[1])
        k.set_arg(0, out)
        print(launch(k, [2048], [1024], on_queue=second), read(out, second)[1025])
    """
    assert_as_unrestricted(user, script, "0 201", POCL_DEVICES="pthread pthread")


def test_our_cache_keeps_the_headers_of_a_binary(user):
    script = OWN_CACHE.replace('IDS.replace("get_local_id", "ID")', "WITH_HEADER")
    script = script.replace("-D ID=get_local_id", "-I .") + "print(value_of(k))"
    for text in ("#define V 1\n", "#define V 2\n"):
        user.write("v.h", text)
        assert values(user, script) == ["1"]
    assert user.witnessed("built")[0] == "binary"


def test_pyopencls_cache_has_a_binary_from_other_headers(user):
    script = """
        os.chdir(os.environ["FOLDER"])
        k = cl.Program(context, WITH_HEADER).build("-I .").k
        exec(os.environ.get("THEN", ""))
        print(value_of(k))
    """
    user.write("a/v.h", '#include "inner.h"\n')
    user.write("a/inner.h", "#define V 1\n")
    user.write("b/v.h", "#define V 2\n")
    assert values(user, script, FOLDER="a", SIMBOARD="coral,unrestricted=1", shim=False) == ["1"]
    assert values(user, script, FOLDER="a", THEN="os.chdir('../b')") == ["1"]
    assert user.witnessed("built")[0] == "binary"

    # pyopencl's key has no working folder, so it hands back the binary that has a's headers.
    assert values(user, script, FOLDER="b", SIMBOARD="coral,unrestricted=1", shim=False) == ["1"]
    assert values(user, script, FOLDER="b") == ["-54"]
    assert "may not be the one that pyopencl's cached binary was built with" in reason(user)
    assert values(user, script, FOLDER="a", THEN="header('inner.h', 3)") == ["-54"]
    assert reason(user) == 'its header "inner.h" has changed since the build'


@pytest.mark.engine("pocl")
def test_cached_variants_and_probes_are_keyed_on_the_driver(user):
    driver = shutil.copy(DRIVERS / "libsimboard.so", user.home)
    user.env["OCL_ICD_VENDORS"] = driver
    script = """
        branches = "#ifdef __FAST_RELAXED_MATH__\\n#define V 2\\n#else\\n#define V 1\\n#endif\\n"
        print(value_of(kernel(branches + VALUE)))
    """
    cold, warm = ["source", "probe", "source"], ["source", "binary"]
    assert (values(user, script), user.witnessed("built")) == (["1"], cold)
    assert (values(user, script), user.witnessed("built")) == (["1"], warm)
    assert values(user, script, POCL_EXTRA_BUILD_FLAGS="-cl-fast-relaxed-math") == ["2"]
    assert user.witnessed("built") == cold
    os.utime(driver, (0, 0))
    assert (values(user, script), user.witnessed("built")) == (["1"], cold)


@pytest.mark.engine("pocl")
def test_macros_that_a_drivers_variable_adds(user):
    source = "PLAIN.replace('= get_global_id(0)', '= ID')"
    flags = "-DID=get_local_id(0)"
    result = play(user, f"assert_refused(kernel({source}))", POCL_EXTRA_BUILD_FLAGS=flags)
    assert reason(user) == "POCL_EXTRA_BUILD_FLAGS may change what its source means"
    assert "add-options in a rule" in result.stderr
    rules = user.write("a.rules", f"[id]\nadd-options = {flags}\n")
    play(user, f"assert_repaired(kernel({source}))", GPUSHIM_RULES=rules)
