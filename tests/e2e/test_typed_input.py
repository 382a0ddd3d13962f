"""Settings and rules, as people really type them, do what the clean forms do."""

import pytest
from harness import NULL_DRIVER, ROOT, shim_lines

# Prints the driver's answer to a launch that needs a repair, and the device's memory.
PROGRAM = """#include "apps/support.h"
int main(void) {
    struct gpu gpu = gpu_open();
    const char *source = "kernel void fill(global int *o) { o[get_global_id(0)] = 1; }";
    cl_program program = clCreateProgramWithSource(gpu.context, 1, &source, NULL, NULL);
    CHECK(clBuildProgram(program, 0, NULL, "", NULL, NULL));
    size_t size = 1024;
    cl_ulong memory;
    CHECK(clGetDeviceInfo(gpu.device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL));
    cl_kernel kernel = clCreateKernel(program, "fill", NULL);
    int status = clEnqueueNDRangeKernel(gpu.queue, kernel, 1, NULL, &size, &size, 0, NULL, NULL);
    printf("%d %llu", status, (unsigned long long)memory);
}
"""


@pytest.fixture
def launch(user):
    flags = (
        "-D_GNU_SOURCE",
        f"-I{ROOT}/shim",
        f"-I{ROOT}/tests",
        f"-Wl,-rpath,{NULL_DRIVER.parent}",
    )
    user.run("cc", "-w", user.write("app.c", PROGRAM), NULL_DRIVER, *flags, shim=False)

    def run(**variables):
        result = user.run("./a.out", **variables)
        status, memory = map(int, result.stdout.split())
        return status, memory, "\n".join(shim_lines(result))

    return run


def test_switches(launch):
    for off in ["0", "false", "No", " off ", '"off"', "'0'", "off\r", "\u201cFALSE\u201d"]:
        status, _, said = launch(GPUSHIM_REPAIR=off)
        assert (status, "is not one of" in said) == (-54, False), off
    for on in ["1", "TRUE", "yes", ' "on" ', '""']:
        status, _, said = launch(GPUSHIM_REPAIR=on)
        assert (status, "is not one of" in said) == (0, False), on


def test_sizes(launch):
    for size, mebibytes in [("1.5G", 1536), ("2 GB", 2048), ('"256 MiB"', 256), ("off", 4096)]:
        assert launch(GPUSHIM_MEMORY_BUDGET=size)[1] == mebibytes << 20, size
    _, memory, said = launch(GPUSHIM_MEMORY_BUDGET="1,5G")
    assert memory == 4096 << 20
    assert "GPUSHIM_MEMORY_BUDGET=1,5G has a comma; write a size such as 1.5G" in said


def test_paths(user, launch):
    for off in ["0", " OFF", '"no"']:
        launch(GPUSHIM_TRACE=off)
    assert {path.name for path in user.folder.iterdir()} == {"app.c", "a.out"}
    launch(GPUSHIM_TRACE=' "my run.trace" ')
    launch(GPUSHIM_TRACE="true")
    assert [path.name.split(".")[0] for path in user.traces()] == ["gpushim", "my run"]


def test_rules(user, launch):
    for text in [
        "[r]\nkernel = other\uff0cfill\nforbid = all",
        "[r]\nkernel = other,\u00a0fill\u00a0\nforbid\u00a0=\u00a0all",
        "\u3000\uff3br\uff3d\nkernel \uff1d \u201cfill\u201d\nforbid = all \uff03 why",
        "[r]\ndevice = Null\u00a0driver\nkernel = fi\u200bll\nforbid = all\nfinish = TRUE",
    ]:
        rules = user.write("my.rules", text)
        user.shimreport("rules", "check", rules)
        assert launch(GPUSHIM_RULES=f" '{rules}' ")[0] == -54, text
    rules = user.write("my.rules", '[r]\nkernel = "other\uff0cfill"\nforbid = all')
    assert launch(GPUSHIM_RULES=rules)[0] == 0


@pytest.mark.parametrize(
    ("line", "mistake"),
    [
        ("kernel = 'fill'", "'fill' is in single quotes"),
        ("add-options = \u2013cl-opt-disable", "starts with a long dash"),
        ("max-work-group = \uff16\uff14", "is not a whole number"),
    ],
)
def test_mistakes_in_rules_are_named(user, line, mistake):
    rules = user.write("my.rules", f"[r]\n{line}\nforbid = all")
    result = user.shimreport("rules", "check", rules, status=2)
    assert "my.rules:2: " in result.stdout + result.stderr
    assert mistake in result.stdout + result.stderr
