"""Libraries that are written against the real headers, and have few of the functions that the shim
would like to ask. Old releases and other vendors' CUDAs are like that."""

import pytest
from toolkit import needs_toolkit, toolkit_file

CUDA = "#include <cuda.h>\n#include <cuda_runtime_api.h>\n#include <cudaEGL.h>\n"
HIP = "#define __HIP_PLATFORM_AMD__\n#include <hip/hip_runtime_api.h>\n"
COMMON = "#include <stdio.h>\n#include <stdlib.h>\n"


def play(user, header, library, main):
    include = [f"-I{toolkit_file('include')}"] if header == CUDA else []
    for name, text, flags in (
        ("libsmall.so", library, ("-shared", "-fPIC")),
        ("app", f"int main(void) {{ {main} }}", ("./libsmall.so",)),
    ):
        source = user.write("small.c", header + COMMON + text)
        user.run("cc", "-w", *include, source, *flags, "-o", name, shim=False)
    return user.run("./app", GPUSHIM_TRACE="a.trace").stdout, user.report()


def launches(report):
    return {kernel["name"]: kernel["launches"] for kernel in report["kernels"]}


def graph_library(prefix, status, graph, node, node_type):
    """Every graph has one node."""
    return f"""
{status} {prefix}GraphGetNodes({graph} graph, {node} *nodes, size_t *count)
{{ *count = 1; return 0; }}
{status} {prefix}GraphNodeGetType({node} node, {node_type} *type) {{ *type = KERNEL; return 0; }}
"""


@needs_toolkit
def test_a_driver_with_only_todays_variants_names_a_graphs_kernels(user):
    library = "#define KERNEL CU_GRAPH_NODE_TYPE_KERNEL"
    library += graph_library("cu", "CUresult", "CUgraph", "CUgraphNode", "CUgraphNodeType")
    library += """
CUresult cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *about)
{ *about = (CUDA_KERNEL_NODE_PARAMS){.kern = (CUkernel)"blur"}; return 0; }
CUresult cuKernelGetName(const char **name, CUkernel kernel) { *name = (char *)kernel; return 0; }
CUresult cuGraphInstantiate(CUgraphExec *made, CUgraph graph, unsigned long long flags)
{ *made = malloc(1); return 0; }
CUresult cuGraphLaunch(CUgraphExec executable, CUstream stream) { return 0; }"""
    main = "CUgraphExec it; cuGraphInstantiate(&it, 0, 0); cuGraphLaunch(it, 0);"
    assert launches(play(user, CUDA, library, main)[1]) == {"blur": 1}


@pytest.mark.parametrize(
    "header, prefix",
    [pytest.param(CUDA, "cuda", marks=needs_toolkit), (HIP, "hip")],
    ids=("cuda", "hip"),
)
def test_a_runtime_alone_names_a_graphs_kernels(user, header, prefix):
    """HIP 5.2 numbers its nodes from 1."""
    library = "#define KERNEL apiGraphNodeTypeKernel"
    library += graph_library(
        "api", "apiError_t", "apiGraph_t", "apiGraphNode_t", "enum apiGraphNodeType"
    )
    library += """
apiError_t apiPeekAtLastError(void) { return 0; }
apiError_t apiRuntimeGetVersion(int *version) { *version = VERSION; return 0; }
apiError_t apiGraphKernelNodeGetParams(apiGraphNode_t node, struct apiKernelNodeParams *about)
{ about->func = (void *)64; return 0; }
apiError_t apiGraphInstantiateWithFlags(apiGraphExec_t *made, apiGraph_t graph,
    unsigned long long flags)
{ *made = malloc(1); return 0; }
apiError_t apiGraphLaunch(apiGraphExec_t executable, apiStream_t stream) { return 0; }
void __apiRegisterFunction(void) {}"""
    main = """apiGraphExec_t it; __apiRegisterFunction(0, 64L, "blur", "blur");
apiGraphInstantiateWithFlags(&it, 0, 0); apiGraphLaunch(it, 0);"""
    library = library.replace("VERSION", "HIP_VERSION" if prefix == "hip" else "CUDART_VERSION")
    _, report = play(user, header, library.replace("api", prefix), main.replace("api", prefix))
    assert launches(report) == {"blur": 1}


@needs_toolkit
def test_a_driver_that_cannot_say_where_memory_is(user):
    library = """static CUcontext current;
CUresult cuCtxCreate(CUcontext *made, CUctxCreateParams *about, unsigned flags, CUdevice device)
{ *made = current = malloc(1); return 0; }
CUresult cuCtxGetCurrent(CUcontext *context) { *context = current; return 0; }
CUresult cuCtxDestroy(CUcontext context) { return 0; }
CUresult cuMemAlloc(CUdeviceptr *made, size_t size) { *made = (CUdeviceptr)malloc(size); return 0; }
CUresult cuMemcpy(CUdeviceptr to, CUdeviceptr from, size_t size) { return 0; }"""
    main = """CUcontext context; CUdeviceptr device, host = (CUdeviceptr)&context;
cuCtxCreate(&context, 0, 0, 0); cuMemAlloc(&device, 100);
cuMemcpy(device + 99, host, 1); cuMemcpy(host, device + 8, 2); cuMemcpy(device + 8, device, 4);
cuMemcpy(device + 100, host, 8); cuCtxDestroy(context);"""
    _, report = play(user, CUDA, library, main)
    assert (report["usage"]["bytes_to_device"], report["usage"]["bytes_to_host"]) == (1, 2)
    assert report["leaks"] == []


@pytest.mark.parametrize(
    "version, names", [(6000, ["cudaErrorLaunchFailure"]), (10010, [None] * 2)]
)
def test_a_runtime_that_has_no_names_for_its_codes(user, version, names):
    library = f"""int cudaRuntimeGetVersion(int *version) {{ *version = {version}; return 0; }}
int cudaStreamQuery(int code) {{ return code; }}"""
    main = 'printf("%d ", cudaStreamQuery(34)); printf("%d", cudaStreamQuery(4));'
    output, report = play(user, "", library, main)
    errors = report["errors"] + report["suppressed_errors"]
    assert (output, [error["name"] for error in errors]) == ("34 4", names)


@needs_toolkit
@pytest.mark.parametrize("tries, finding", [(2, "failed-call"), (3, "recovered-call")])
def test_a_late_frame_is_no_fault_of_a_kernel(user, tries, finding):
    library = """CUresult cuEGLStreamConsumerAcquireFrame(CUeglStreamConnection *connection,
    CUgraphicsResource *frame, CUstream *stream, unsigned timeout)
{ *frame = 0; return timeout < 2 ? CUDA_ERROR_LAUNCH_TIMEOUT : 0; }"""
    main = f"""CUeglStreamConnection connection = 0; CUgraphicsResource frame;
for (int i = 0; i < {tries}; i++) cuEGLStreamConsumerAcquireFrame(&connection, &frame, 0, i);"""
    _, report = play(user, CUDA, library, main)
    (found,) = (it for it in report["findings"] if it["type"].endswith("-call"))
    assert found["type"] == finding
    assert found["title"].endswith("No frame came from the other end of the EGL stream in time.")
