"""Which frame is named, and how."""

from harness import NULL_DRIVER, shim_lines, unwrapped

LINK = (NULL_DRIVER, f"-Wl,-rpath,{NULL_DRIVER.parent}")
BINDING = f"""import ctypes
vendor = ctypes.CDLL({str(NULL_DRIVER)!r})
def call(name, *arguments):
    return getattr(vendor, name)(*map(ctypes.c_size_t, arguments))
"""
CREATE = "void *clCreateBuffer(void *, long, long, void *, int *);\n"


def where(user):
    return {leak["bytes"]: leak["place"] for leak in user.report()["leaks"]}


def test_a_ctypes_wrapper_is_passed_over(user):
    user.write("cl.py", BINDING)
    user.python("""import cl
cl.call("clCreateContext", 0, 0, 0, 0, 0, 0)
cl.call("clCreateBuffer", 0, 0, 100, 0, 0)
""")
    assert where(user) == {0: "app.py:2", 100: "app.py:3"}


def test_pyopencls_invoker_is_passed_over(user):
    result = user.python(
        """import pyopencl as cl
context = cl.Context(cl.get_platforms()[0].get_devices())
kernel = cl.Program(context, "kernel void k() {}").build().k
try:
    kernel(cl.CommandQueue(context), (1, 1, 1, 1), None)
except cl.Error:
    pass
"""
    )
    (error,) = (e for e in user.report()["errors"] if e["call"] == "clEnqueueNDRangeKernel")
    assert error["place"] == "app.py:5"
    assert any("app.py:5" in line for line in shim_lines(result))


def test_an_installed_program_is_named_rather_than_its_launcher(user):
    packages = user.folder / "venv/lib/python3/site-packages"
    user.write(packages / "pyopencl/__init__.py", BINDING)
    user.write(
        packages / "tool.py", "import pyopencl\npyopencl.call('clCreateBuffer', 0, 0, 8, 0, 0)"
    )
    user.run("/usr/bin/python3", user.write("venv/bin/tool", "import tool"), PYTHONPATH=packages)
    assert where(user) == {8: "tool.py:2"}
    user.traces()[0].unlink()
    user.python("\n\nimport tool", PYTHONPATH=packages)
    assert where(user) == {8: "app.py:3"}


def test_rows_that_would_look_the_same_are_extended(user):
    source = f"""{CREATE}void make(long size) {{ clCreateBuffer(0, 0, size, 0, 0); }}
        void shared(long size) {{ make(size); }}
        void left(long size) {{ shared(size); }}
        void right(void) {{ shared(30); }}
        int main(void) {{
            left(10);
            left(20);
            right();
            clCreateBuffer(0, 0, 40, 0, 0);
        }}"""
    name = "a_program_with_a_long_name.c"
    user.run("cc", "-g", user.write(name, source), *LINK, shim=False)
    user.run("./a.out")
    expected = {
        10: f"{name}:2 from {name}:4 from {name}:7",
        20: f"{name}:2 from {name}:4 from {name}:8",
        30: f"{name}:2 from {name}:5",
        40: f"{name}:10",
    }
    assert where(user) == expected
    table = user.shimreport().stdout.split("\nLeaks\n")[1]
    assert all(place in unwrapped(table) for place in expected.values())
    assert max(map(len, table.splitlines())) <= 80


def test_files_of_one_name_are_told_apart(user):
    for folder, size in (("a", 1), ("b", 2)):
        user.write(f"{folder}/util.py", f"{BINDING}call('clCreateBuffer', 0, 0, {size}, 0, 0)")
    user.python("import a.util, b.util")
    assert where(user) == {1: f"util.py:4 in {user.folder}/a/", 2: f"util.py:4 in {user.folder}/b/"}


def test_stripped_code_shows_the_calling_module(user):
    source = user.write("f.c", CREATE + "void filter(void) { clCreateBuffer(0, 0, 8, 0, 0); }")
    library = user.folder / "site-packages/libfilter.so"
    library.parent.mkdir()
    user.run("cc", "-s", "-shared", "-fPIC", source, *LINK, "-o", library, shim=False)
    main = user.write("main.c", "void filter(void); int main(void) { filter(); }")
    user.run("cc", "-s", main, library, shim=False)
    user.run("./a.out")
    assert where(user)[8].startswith("filter (libfilter.so) from a.out+0x")


def test_long_template_arguments_are_shortened(user):
    source = f"""#include <map>
        #include <string>
        extern "C" {CREATE}
        template <class T> struct Pool {{
            template <int N> void grow() {{ clCreateBuffer(0, 0, N, 0, 0); }}
            bool operator<(int) {{ grow<8>(); return true; }}
        }};
        int main() {{ Pool<std::map<std::string, int>>() < 1; }}"""
    user.run("g++", user.write("pool.cpp", source), *LINK, shim=False)
    user.run("./a.out")
    assert where(user) == {8: "void Pool<...>::grow<8>"}
    assert "by Pool<...>::operator<(int) (a.out+0x" in user.shimreport().stdout
    assert "basic_string" in user.report()["leaks"][0]["stack"][0]["function"]


def test_rust_names_are_demangled(user):
    """The symbols follow rustc's two schemes."""
    source = f"""{CREATE}
        void old(void) __asm__("_ZN6camera5frame13Pool$LT$T$GT$4grow17h0123456789abcdefE");
        void new(void) __asm__("_RNvNtCs1234_6camera5frame6upload");
        void old(void) {{ clCreateBuffer(0, 0, 1, 0, 0); }}
        void new(void) {{ clCreateBuffer(0, 0, 2, 0, 0); }}
        int main(void) {{ old(); new(); }}"""
    user.run("cc", user.write("rust.c", source), *LINK, shim=False)
    user.run("./a.out")
    assert where(user) == {
        1: "camera::frame::Pool<T>::grow",
        2: "camera::frame::upload",
    }
