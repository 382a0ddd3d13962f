"""The tables that come from outside agree with the real headers and libraries."""

import re
import subprocess

from harness import ROOT, SHIM
from test_interception import exported
from toolkit import needs_toolkit, toolkit_file

KHRONOS = ROOT / "shim/formats/opencl_types.h"
COUNTED = {"cl_context", "cl_command_queue", "cl_program", "cl_kernel", "cl_event", "cl_sampler"}
COUNTED |= {"cl_command_buffer_khr", "cl_semaphore_khr", "cl_accelerator_intel"}


def preprocess(header, *flags, language="c"):
    command = ["cc", "-E", "-w", "-x", language, *flags, "-include", str(header), "/dev/null"]
    return subprocess.check_output(command, text=True)


def opencl_rows():
    """For each function: its handler, and the role, type and name of each parameter."""
    table = (ROOT / "shim/opencl/driver/api.def").read_text()
    return {
        row.split(",")[0]: (
            re.match(r"(?:[^,]*,\s*){4}(\w+)", row)[1],
            re.findall(r"\(([A-Z_]+), ([^,]+), (\w+)\)", row),
        )
        for row in re.split(r"^API\(", table, flags=re.M)[1:]
    }


def khronos_functions():
    """For each function: the header that declares it, and its parameters' names."""
    functions = {}
    for header, text in re.findall(r'^# \d+ "(.*?)".*?\n([^#]*)', preprocess(KHRONOS), re.M):
        for name, parameters in re.findall(r"extern [^;(]*\b(cl[A-Z]\w+) ?\(([^;]*)", text):
            callbacks_named = re.sub(r"\(\s*\*\s*(\w+)\s*\)\s*\([^)]*\)", r"\1", parameters)
            names = re.findall(r"(\w+)(?:\[\])?\s*(?:,|$)", callbacks_named.split(")")[0])
            functions[name] = (header.split("/")[-1], [n for n in names if n != "void"])
    return functions


def test_every_core_opencl_function_has_a_row():
    core = {name for name, (header, _) in khronos_functions().items() if header == "cl.h"}
    assert len(core) > 100
    assert core <= opencl_rows().keys()


def test_opencl_parameters_have_khronos_names():
    functions = khronos_functions()
    for name, (_, parameters) in opencl_rows().items():
        assert [parameter for _, _, parameter in parameters] == functions[name][1], name


def possible_roles(handler, c_type, name, next_type):
    if c_type in ("cl_platform_id", "cl_device_id"):
        return {"ID"}
    if handler == "RELEASE":
        return {"RELEASED"}
    if c_type in COUNTED:
        return {"HANDLE"}
    if next_type == "const cl_event *":
        return {"WAIT_COUNT"}
    if name == "errcode_ret":
        return {"ERROR_CODE"}
    by_type = {"cl_mem": "MEMORY", "const cl_event *": "WAIT_LIST", "cl_event *": "NEW_EVENT"}
    if c_type in by_type:
        return {by_type[c_type]}
    if c_type.startswith("const") or name == "queues" or not c_type.endswith("*"):
        return {"IN"}
    return {"IN", "OUT"} if c_type.startswith("void") else {"OUT"}


def test_opencl_parameters_have_the_roles_of_their_types():
    for function, (handler, parameters) in opencl_rows().items():
        next_types = [c_type for _, c_type, _ in parameters[1:]] + [None]
        for (role, c_type, name), next_type in zip(parameters, next_types):
            assert role in possible_roles(handler, c_type, name, next_type), (function, name)


def test_every_opencl_error_has_its_name():
    macros = re.findall(r"^#define (CL_\w+) +-(\d+)$", preprocess(KHRONOS, "-dM"), re.M)
    # Some negative numbers are not errors. The codes from 1000 up belong to extensions.
    others = r"\w+_EXP|\w+_LIST_END_\w+|CL_BUILD_(NONE|ERROR|IN_PROGRESS)"
    core = {name for name, code in macros if int(code) < 1000 and not re.fullmatch(others, name)}
    named = set(re.findall(r"NAMED\((CL_\w+)", (ROOT / "shim/formats/opencl_errors.c").read_text()))
    assert len(core) > 60
    assert core <= named


def test_device_queries_have_the_types_of_the_cpp_bindings(user):
    table = (ROOT / "shim/rules/device_queries.c").read_text()
    queries = re.findall(r"QUERY\((CL_\w+), (\w+)\)", table)
    bindings = preprocess("CL/opencl.hpp", "-dM", language="c++")
    answers = dict(re.findall(r"F\(cl_device_info, (\w+), ([\w:<>]+)\)", bindings))
    # The bindings leave these out. Their types are from the specification.
    answers["CL_DEVICE_MAX_NUM_SUB_GROUPS"] = "cl_uint"
    types = {
        "UINT": "cl_uint",
        "ULONG": "cl_ulong",
        "SIZE": "size_type",
        "SIZES": "cl::vector<size_type>",
        "STRING": "string",
    }
    checks = [
        f'static_assert(std::is_same<{answers[name]}, {types[kind]}>::value, "{name}");'
        for name, kind in queries
    ]
    assert len(checks) > 60
    source = "\n".join(["#include <CL/opencl.hpp>", "using namespace cl;", *checks])
    user.run("g++", "-fsyntax-only", user.write("queries.cpp", source), shim=False)


@needs_toolkit
def test_the_exports_are_the_cuda_drivers_but_for_those_left_out():
    driver = exported(toolkit_file("lib/stubs/libcuda.so"))
    ours = {name for name in exported(SHIM) if re.match("cu[A-Z]", name)}
    assert {name for name in ours - driver if not re.search("GL|Egl|VDPAU", name)} == set()
    left_out = (
        "cu(GetError|GetExportTable|Checkpoint|Coredump|Logs|ProfilerInitialize"
        # Retired: texture and surface references, and the first way to launch.
        "|(ModuleGet)?(Tex|Surf)Ref|Param|FuncSet(BlockShape|SharedSize))"
    )
    for name in driver - ours:
        assert re.match(left_out, name) or f"{name}_v2" in ours, name


def test_the_hip_exports_are_the_real_librarys():
    hip = subprocess.check_output(["cc", "-print-file-name=libamdhip64.so.5"], text=True).strip()
    ours = {name for name in exported(SHIM) if "hip" in name}
    # Debian's library is ROCm 5.2's, which lacks these.
    newer = (
        r"\w+(_spt|R0600)|hip(\w+SurfaceObject|\w*UserObject\w*|\w*ModuleLaunch\w+|Array\w*Get\w+"
        r"|Ext(GetLastError|HostAlloc|ernalMemoryGetMappedMipmappedArray)"
        r"|Get(FuncBySymbol|ProcAddress)|Device(\w*GraphMem\w+|SetLimit)|SetValidDevices"
        r"|DrvGraph\w+|Graph(AddMem(Alloc|Free)Node|AddExternalSemaphores\w+|AddNode|Upload"
        r"|DebugDotPrint|ExecGetFlags|InstantiateWithParams|KernelNode\w+Attributes?"
        r"|Node[GS]etEnabled|(Exec)?NodeSetParams)"
        r"|(Drv)?Launch(HostFunc|KernelExC?)|LibraryLoad\w+|LinkCreate|ModuleLoadFatBinary"
        r"|Memcpy(Ato[AD]|DtoA|2DArrayToArray|(AtoH|HtoA|(3D)?Batch)Async)|PointerSetAttribute"
        r"|Stream(BatchMemOp|BeginCaptureToGraph|GetDevice))"
    )
    assert len(ours & exported(hip)) > 250
    assert {name for name in ours - exported(hip) if not re.fullmatch(newer, name)} == set()
