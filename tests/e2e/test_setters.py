"""However a kernel's argument is set, a repair uses it, or that kernel is left unrepaired."""

import textwrap

import pytest
from harness import DRIVERS, NULL_DRIVER
from test_repair import play, reason, repairs

VENDOR = DRIVERS / "libvendor_setters.so"
KNOWN = ["clSetKernelArgSVMPointerARM", "clSetKernelArgMemPointerINTEL"]
UNKNOWN = "clSetKernelArgPointerFAKE"

OPENING = f"""
import ctypes
from ctypes import c_char_p, c_int, c_uint, c_void_p
Setter = ctypes.CFUNCTYPE(c_int, c_void_p, c_uint, c_void_p)
vendor = ctypes.CDLL({str(VENDOR)!r})
look_up = ctypes.CFUNCTYPE(c_void_p, c_char_p)(("clGetExtensionFunctionAddress", vendor))
ROUTES = {{
    "dlsym": lambda name: Setter((name, vendor)),
    "extension": lambda name: Setter(look_up(name.encode())),
    "linked": lambda name: Setter(("set", ctypes.CDLL("./plugin.so", 1))),  # lazily, if it can be
}}

def through(setter, k):
    '''Replaces a buffer with shared memory, and launches. The code, and who was written to.'''
    replaced, shared = words(2048), cl.fsvm_empty(context, 2048, np.uint32)
    shared[:] = 0
    k.set_arg(0, replaced)
    assert setter(k.int_ptr, 0, shared.ctypes.data) == 0
    code = launch(k, [2048], [1024])
    assert (read(replaced) == UNTOUCHED).all()
    assert (shared == (0 if code else LOCAL_IDS)).all()
    return code
"""


def with_plugin(user, name, script, *flags, body="return NAME(kernel, index, pointer);"):
    """The plugin is linked with the vendor's library, and calls the setter directly."""
    source = user.write(
        "plugin.c",
        "int NAME(void *, unsigned, void *);\n"
        f"int set(void *kernel, unsigned index, void *pointer) {{ {body} }}\n",
    )
    command = ["cc", "-shared", "-fPIC", f"-DNAME={name}", source, VENDOR, "-o", "plugin.so"]
    user.run(*command, *flags, shim=False)
    return play(user, OPENING + textwrap.dedent(script), SIMBOARD="pocl")


@pytest.mark.parametrize("route", ["dlsym", "extension", "linked"])
@pytest.mark.parametrize("name", KNOWN)
def test_a_known_setter_is_followed(user, name, route):
    script = f"""
        setter = ROUTES[{route!r}]({name!r})
        k = kernel(IDS)
        assert through(setter, k) == through(setter, k.clone()) == 0
    """
    with_plugin(user, name, script)
    assert repairs(user) == [("virtualise", [256], 2)]


def test_a_linked_setter_whose_slot_is_read_only(user):
    script = """
        setter = ROUTES["linked"](None)
        protections = lambda: [l.split()[:2] for l in open("/proc/self/maps") if "plugin.so" in l]
        before = protections()
        assert through(setter, kernel(IDS)) == 0
        assert protections() == before
    """
    with_plugin(user, KNOWN[0], script, "-Wl,-z,relro,-z,now")


@pytest.mark.parametrize("route", ["dlsym", "extension", "linked"])
def test_an_unknown_setter_blocks_only_the_kernel_that_it_is_called_for(user, route):
    script = f"""
        setter = ROUTES[{route!r}]({UNKNOWN!r})
        program = build(IDS + PLAIN.replace("void k", "void plain"))
        k = cl.Kernel(program, "k")
        assert_repaired(k)
        assert through(setter, k) == through(lambda *_: 0, k.clone()) == -54
        assert_repaired(cl.Kernel(program, "k"))

        plain, shared = cl.Kernel(program, "plain"), cl.fsvm_empty(context, 2048, np.uint32)
        assert setter(plain.int_ptr, 0, shared.ctypes.data) == launch(plain, [2048], [1024]) == 0
        queue.finish()
        assert (shared == np.arange(2048)).all()
    """
    with_plugin(user, UNKNOWN, script)
    assert reason(user) == "an unknown extension has set its arguments"
    assert sorted(repairs(user)) == [("resize", [256], 1), ("virtualise", [256], 2)]


def test_a_library_that_is_loaded_after_the_kernel_was_made(user):
    script = """
        program = build(IDS)
        early = cl.Kernel(program, "k")
        assert_repaired(early)
        setter = ROUTES["linked"](None)
        assert through(setter, early) == -54
        assert through(setter, cl.Kernel(program, "k")) == 0
    """
    with_plugin(user, KNOWN[0], script)
    assert reason(user).startswith("a library that was loaded after it was made")


def test_a_linked_setter_whose_address_is_kept(user):
    body = """static int (*volatile kept)(void *, unsigned, void *) = NAME;
              return kept(kernel, index, pointer);"""
    script = 'assert through(ROUTES["linked"](None), kernel(IDS)) == -54'
    with_plugin(user, KNOWN[0], script, body=body)
    assert reason(user) == "the program can set its arguments in a way that is not seen"


def test_a_setter_that_the_driver_lacks_is_not_claimed(user):
    source = f"extern int {KNOWN[0]}(void) __attribute__((weak));\n"
    source += f"int has(void) {{ return {KNOWN[0]} != 0; }}\n"
    user.run("cc", "-shared", "-fPIC", user.write("weak.c", source), "-o", "weak.so", shim=False)
    script = f"""
        import ctypes
        weak = ctypes.CDLL("./weak.so")
        assert_repaired(kernel(IDS))
        assert not weak.has() and not hasattr(ctypes.CDLL(None), {KNOWN[0]!r})
    """
    play(user, script)


@pytest.mark.parametrize("name", ["clSetKernelArg_pfn", "clSetKernelArgPointer"])
def test_a_variable_that_is_named_like_a_setter(user, name):
    """OpenCV exports the first. It stays a variable, and importing it stops no repair."""
    user.write("loader.c", f"int {name} = 7;")
    user.write("user.c", f"extern int {name}; int get(void) {{ return {name}; }}")
    for command in ("loader.c -o loader.so", "user.c ./loader.so -o user.so"):
        user.run("cc", "-shared", "-fPIC", *command.split(), shim=False)
    script = f"""
        import ctypes
        assert ctypes.c_int.in_dll(ctypes.CDLL("./user.so"), {name!r}).value == 7
        assert_repaired(kernel(IDS))
    """
    play(user, script)


def test_a_linked_setter_leaves_dlerror_alone(user):
    source = """
        #include <dlfcn.h>
        #define CL_TARGET_OPENCL_VERSION 120
        #include <CL/cl.h>
        int clSetKernelArgSVMPointerARM(void *, unsigned, void *);
        int main(int count, char **arguments) {
            const char *text = "kernel void k(void) {}";
            cl_context context = clCreateContextFromType(0, CL_DEVICE_TYPE_ALL, 0, 0, 0);
            cl_program program = clCreateProgramWithSource(context, 1, &text, 0, 0);
            clBuildProgram(program, 0, 0, "", 0, 0);
            dlopen("/no/such/library.so", RTLD_NOW);
            cl_kernel kernel = clCreateKernel(program, "k", 0);
            return count > 1 ? clSetKernelArgSVMPointerARM(kernel, 0, 0) : !kernel || !dlerror();
        }
    """
    libraries = (NULL_DRIVER, VENDOR, f"-Wl,-rpath,{NULL_DRIVER.parent}")
    user.run("cc", user.write("host.c", source), *libraries, "-o", "host", shim=False)
    user.run("./host")
