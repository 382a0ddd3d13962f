"""The tables of CUDA's and HIP's functions agree with the real headers."""

import re
import subprocess
import sys

import pytest
from harness import ROOT, SHIM, SOURCES
from test_interception import exported
from toolkit import needs_toolkit, toolkit_file

sys.path.append(str(SOURCES))
import any_api  # noqa: E402

HOOKED = any_api.hooked()
OWN_CALLS = re.findall(r"^OWN_CALL\((\w+)", (any_api.TABLES / "own_calls.def").read_text(), re.M)
VENDORS = [pytest.param("nvidia", marks=needs_toolkit), "amd"]

MAKES_OR_FREES = (
    "Create|[Aa]lloc|Destroy|Free|Retain|Release|Import|Open|Close|[Rr]egister|[Cc]onnect"
    "|Instantiate|Clone|EndCapture|Load|Unload|Attach|Detach|Acquire|Map|Unmap|Bind|Reserve"
    "|Launch|Memcpy"
)
# Those that need no row, and why.
HARMLESS = {
    "they only ask or set": r"Get(?!Mapped)|Set|Is[A-Z]|FindInClone|FuncLoad|StreamAttachMem",
    "nodes and handles belong to their graph": r"Graph\w*(Memcpy|Destroy)Node|ConditionalHandle",
    "they are views of a registration": r"Graphics\w*(Mapped|apResources)|GL(Map|Unmap)Buffer",
    "they hold no memory": r"egister\w*(Callback|Notification)|BindTexture|HostFunc|TensorMap",
    "they stay on the devices": r"Memcpy([AD]to[AD]|Peer|\w*ArrayToArray)|cudaMemcpy3DPeer",
    "the driver says when a primary context ends": r"cuDevicePrimaryCtxRetain",
    "HIP's contexts are its devices": r"hipCtx|hipDevicePrimaryCtx",
    "what they act on is made by an untracked function": r"UserObject|TexRefDestroy|GLUnregister",
    "the program is the host's": r"nvrtc",
}
# Later releases took parameters away. The shim passes on the longest form.
SHORTENED = {"cudaGraphInstantiate", "cudaGraphExecUpdate", "cudaMemcpyBatchAsync"}


def compiler(vendor):
    include = [f"-I{toolkit_file('include')}"] if vendor == "nvidia" else []
    return [
        "g++",
        "-w",
        "-std=c++17",
        "-x",
        "c++",
        f"-I{ROOT}/shim",
        f"-I{ROOT}/tests/cuda",
        *include,
    ]


def declared(vendor):
    """Each function that returns a status, and the text of its parameters."""
    text = subprocess.check_output(
        [*compiler(vendor), "-E", "-P", ROOT / f"tests/cuda/{vendor}.h"], text=True
    )
    status = "(?:CUresult|cudaError_t|hipError_t|nvrtcResult)"
    return dict(re.findall(rf"{status}\s+(\w+)\s*\(([^;{{]*)\)\s*;", text))


@pytest.mark.parametrize("vendor", VENDORS)
def test_whatever_makes_or_frees_is_tracked_or_listed(vendor):
    functions = {re.sub("_spt$", "", name) for name in declared(vendor)}
    candidates = {name for name in functions if re.search(MAKES_OR_FREES, name)}
    assert len(candidates) > 120
    assert [
        name
        for name in sorted(candidates - HOOKED.keys())
        if re.sub(r"_v\d$", "", name) not in any_api.untracked()
        and not re.search("|".join(HARMLESS.values()), name)
    ] == []
    listed = {
        name
        for name in functions
        if name in HOOKED or re.sub(r"_v\d$", "", name) in any_api.untracked()
    }
    assert listed <= exported(SHIM)


@pytest.mark.parametrize("vendor", VENDORS)
def test_each_function_has_its_real_type_or_fits_the_forwarder(user, vendor):
    functions = declared(vendor)
    typed = functions.keys() & {*HOOKED, *OWN_CALLS} - SHORTENED
    forwarded = functions.keys() & exported(SHIM) - HOOKED.keys()
    assert len(typed) > 100 and len(forwarded) > 150
    lines = [f'#include "{header}.h"' for header in (vendor, "signatures", "forwarded")]
    # Declared again, since C++ overloads many of the names.
    lines += ["enum status {};"]
    lines += [f"status real_{name}({functions[name]});" for name in sorted(typed | forwarded)]
    lines += [f"static_assert(agrees<ours::{name}_type>::with(real_{name}));" for name in typed]
    lines += [f"static_assert(fits(real_{name}));" for name in forwarded]
    lines += ['#include "amd_types.h"'] if vendor == "amd" else []
    ours = (ROOT / "shim/intercept/any_arguments.h").read_text()
    room = [
        f"-DARGUMENT_{name.upper()}={count}"
        for name, count in re.findall(r" (words|reals)\[(\d+)\];", ours)
    ]
    source = user.write("types.cpp", "\n".join(lines))
    user.run(*compiler(vendor), *room, "-fsyntax-only", source, shim=False)


@needs_toolkit
def test_every_format_of_an_array_has_its_size():
    header = toolkit_file("include/cuda.h").read_text()
    real = set(re.findall(r"CU_AD_FORMAT_(\w+) += (0x\w\w)\b", header))
    table = (ROOT / "shim/formats/cuda_formats.def").read_text()
    assert len(real) > 50
    assert set(re.findall(r"^\w+\((\w+), (0x\w+)", table, re.M)) == real
    header = toolkit_file("include/driver_types.h").read_text()
    kinds = set(re.findall(r"BlockCompressed(\d)\w* += +([1-9]\d*)", header))
    assert set(re.findall(r"^BLOCKS\(BC(\d).* (\d+)\)", table, re.M)) == kinds
