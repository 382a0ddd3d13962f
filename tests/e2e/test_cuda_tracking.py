"""What each CUDA and HIP function makes, frees, launches and copies, on a fake of them all."""

import json
import re
import sys

import pytest
from harness import FAKE_CUDA, SOURCES, places, unwrapped

sys.path.append(str(SOURCES))
import any_api  # noqa: E402

MIB = 1 << 20
# A kind, and patterns for the functions that make one and that free it.
PAIRS = [
    ("graph", "GraphCreate|GraphClone|StreamEndCapture", "GraphDestroy"),
    ("graph-exec", "GraphInstantiate.*", "GraphExecDestroy"),
    ("texture", "TexObjectCreate|CreateTextureObject.*", "TexObjectDestroy|DestroyTextureObject"),
    ("surface", "SurfObjectCreate|CreateSurfaceObject", "SurfObjectDestroy|DestroySurfaceObject"),
    ("external", "ImportExternalMemory", "DestroyExternalMemory"),
    ("semaphore", "ImportExternalSemaphore", "DestroyExternalSemaphore"),
    ("imported", "ExternalMemoryGetMappedBuffer|MemPoolImportPointer", "MemFree_v2|Free"),
    ("imported", "ExternalMemoryGetMappedMip.*", "MipmappedArrayDestroy|FreeMipmappedArray"),
    ("imported", "MemImportFromShareableHandle", "MemRelease"),
    ("virtual", "MemCreate|MulticastCreate", "MemRelease"),
    ("reservation", "MemAddressReserve", "MemAddressFree"),
    ("pool", "MemPoolCreate|MemPoolImportFrom.*", "MemPoolDestroy"),
    ("ipc", "IpcOpenMemHandle.*", "IpcCloseMemHandle"),
    ("event", "IpcOpenEventHandle|EventCreate.*", "EventDestroy.*"),
    ("stream", ".*StreamCreate.*", "StreamDestroy.*"),
    ("context", "(GL|VDPAU)?CtxCreate_v.", "CtxDestroy_v2"),
    ("green-context", "GreenCtxCreate", "GreenCtxDestroy"),
    ("graphics", "Graphics.*Register.*", "GraphicsUnregisterResource"),
    ("egl-stream", "EGLStreamConsumerConnect.*", "EGLStreamConsumerDisconnect"),
    ("egl-stream", "EGLStreamProducerConnect", "EGLStreamProducerDisconnect"),
    ("egl-frame", "EGLStreamConsumerAcquireFrame", "EGLStreamConsumerReleaseFrame"),
    ("linker", "LinkCreate.*", "LinkDestroy"),
    ("module", "ModuleLoad.*", "ModuleUnload"),
    ("module", "LibraryLoad.*", "LibraryUnload"),
    (
        "device",
        "MemAlloc(Pitch)?(_v2)?|Malloc(Pitch|3D)?|ExtMalloc.*|.*lloc.*Async",
        "MemFree_v2|Free",
    ),
    ("managed", ".*llocManaged", "MemFree_v2|Free"),
    ("host", ".*llocHost.*|.*Host(M|A).*loc", "MemFreeHost|FreeHost"),
    ("array", "Array(3D)?Create.*|Malloc(3D)?Array", "ArrayDestroy|FreeArray"),
    (
        "array",
        "MipmappedArrayCreate|MallocMipmappedArray",
        "FreeMipmappedArray|MipmappedArrayDestroy",
    ),
]
HOOKED = any_api.hooked()


def run(user, script, **settings):
    head = "from ctypes import *\nfrom any_api import *\ngpu = Library()\n"
    return user.python(head + script, **settings).stdout


def held(user):
    leaks = user.report()["leaks"]
    return sorted((leak["call"], leak["kind"], leak["count"], leak["bytes"]) for leak in leaks)


def launches(user):
    return {kernel["name"]: kernel["launches"] for kernel in user.report()["kernels"]}


def named(prefix, pattern):
    return [name for name in HOOKED if re.fullmatch(f"{prefix}(?=[A-Z])({pattern})", name)]


def test_each_object_is_held_until_it_is_freed(user):
    cases = [
        (kind, maker, named(prefix, frees)[0])
        for kind, makes, frees in PAIRS
        for prefix in ("cu", "cuda", "hip")
        for maker in named(prefix, makes)
    ]
    makers = {
        name
        for name, (kind, parameters) in HOOKED.items()
        if kind != "NONE" and "made" in dict(map(reversed, parameters))
    }
    assert {maker for _, maker, _ in cases} == makers
    lines = []
    for number, (_, maker, freer) in enumerate(cases, 1):
        handle = "frame" if "Frame" in freer else HOOKED[freer][1][0][1]
        lines += [
            f"for made in {64 * number}, {64 * number + 32}: gpu.{maker}(made=made)",
            f"gpu.{freer}({handle}=made)",
        ]
    run(user, "\n".join(lines))
    assert [entry[:3] for entry in held(user)] == sorted(
        (re.sub(r"_v\d$", "", maker), kind, 1) for kind, maker, _ in cases
    )


@pytest.mark.parametrize("prefix, keeps_success", [("cuda", 0), ("hip", 1), ("hip", 0)])
def test_every_hook_leaves_the_last_error_as_it_was(user, prefix, keeps_success):
    script = f"""import itertools, re
gpu.set(keeps_success={keeps_success})
gpu.{prefix}StreamBeginCapture()
names = [name for name in exported() if name.lstrip("_").startswith("{prefix}")]
hooked = [name for name in names if name in gpu.hooked]
# The fake's own answers need real arguments, and the shim only forwards them.
asked = "GetDevice$|Version|IsCapturing$|GetName|TotalMem|AddressRange|Graph.*Get"
forwarded = [name for name in names if not re.search(f"{{asked}}|_(pt..|spt)$", name)]
cases = [
    *itertools.product(hooked, (0, 1, 2, 35, 101, 209, 222, 700, 701, 999), (0, 209), (400, 0)),
    *itertools.product(forwarded, (0, 999), (0, 209), [0]),
]
for name, status, pending, questions in cases:
    parameters = [name for _, name in gpu.hooked.get(name, (0, ()))[1]]
    values = dict(made=64, stream=64, direction=4, to=64, size=1)
    gpu.set(status=status, last_error=pending, questions=questions)
    result = getattr(gpu, name)(**{{key: values[key] for key in parameters if key in values}})
    kept = "last_error", *["last_status"] * ("{prefix}" == "hip")
    print(name, status, pending, questions, result, *(gpu.variable(it).value for it in kept))"""
    without = run(user, script, shim=False).splitlines()
    assert len(without) > 4000 and f"{prefix}LaunchKernel 209 0 0 209 209" in "".join(without)
    assert run(user, script, GPUSHIM_LOG="quiet").splitlines() == without


def test_a_workaround_leaves_hips_last_error_as_a_capable_library_would(user):
    script = """for keeps_success in 0, 1:
    gpu.set(status=801, keeps_success=keeps_success)
    print(gpu.hipMemAllocPitch(made=64, width=5, height=2), gpu.hipGetLastError())"""
    assert run(user, script) == "0 0\n0 0\n"


def test_references_and_numbers(user):
    run(
        user,
        """gpu.cuCtxCreate_v2(made=64); gpu.set(context=64)
gpu.cuMemAlloc_v2(made=128, size=1)
gpu.cuCtxAttach(context=64); gpu.cuCtxDetach(context=64)
for context, end in (192, gpu.cuCtxDetach), (256, gpu.cuCtxDestroy_v2):
    gpu.cuCtxCreate_v2(made=context); gpu.set(context=context)
    gpu.cuMemAlloc_v2(made=context + 8, size=2); gpu.cuTexObjectCreate(made=9)
    gpu.cuCtxAttach(context=context); end(context=context)
    if context == 192: end(context=context)
gpu.set(context=None)
for made in 320, 320, 384, 384: gpu.cuIpcOpenMemHandle_v2(made=made)
for pointer in 320, 320, 384: gpu.cuIpcCloseMemHandle(pointer=pointer)
for _ in 1, 2: gpu.cuMemImportFromShareableHandle(made=7)
for _ in 1, 2: gpu.cuMemRelease(handle=7)
gpu.cuEGLStreamConsumerConnect(made=448)
gpu.cuEGLStreamConsumerAcquireFrame(connection=448, made=512)
gpu.cuEGLStreamConsumerDisconnect(connection=448)
gpu.cuStreamBeginCaptureToGraph(graph=576); gpu.cuStreamEndCapture(made=576)
for device in 0, 1, 2:
    gpu.set(device=device); gpu.cuTexObjectCreate(made=1); gpu.cuSurfObjectCreate(made=1)
gpu.cuTexObjectDestroy(number=1); gpu.cuTexObjectDestroy(number=1)
gpu.cuImportExternalMemory(made=640, memory=(c_uint64 * 4)(1, 0, 0, 4096))""",
    )
    assert held(user) == [
        ("cuCtxCreate", "context", 1, 0),
        ("cuImportExternalMemory", "external", 1, 4096),
        ("cuIpcOpenMemHandle", "ipc", 1, 0),
        ("cuMemAlloc", "device", 1, 1),
        *[("cuSurfObjectCreate", "surface", 1, 0)] * 3,
        ("cuTexObjectCreate", "texture", 1, 0),
    ]


def test_only_device_memory_takes_from_the_budget(user):
    script = """big, host, device = 512 << 20, (c_int * 8)(1, 0, 3, 1), (c_int * 8)(1, 0, 1, 0)
shape = lambda flags: record(Extent, c_int, c_uint, c_uint)(Extent(16384, 16384, 0), 0x20, 4, flags)
gpu.cuMemPoolCreate(made=64, asked=host); gpu.cuMemPoolCreate(made=128, asked=device)
gpu.cuMemGetDefaultMemPool(pool=192, location=(c_int * 2)(1, 0), type=2)
print(*(gpu.cuMemCreate(made=1, size=big, asked=asked) for asked in (host, device)))
print(*(gpu.cuMemAllocFromPoolAsync(made=pool + 8, size=big, pool=pool) for pool in (64, 128, 192)))
print(*(gpu.cuArray3DCreate_v2(made=256 + flags, shape=shape(flags)) for flags in (64, 128, 0)))
"""
    assert run(user, script, GPUSHIM_MEMORY_BUDGET="256M") == "0 2\n0 2 0\n0 0 2\n"
    assert [entry for entry in held(user) if entry[1] != "pool"] == [
        ("cuArray3DCreate", "array", 2, 0),
        ("cuMemAllocFromPoolAsync", "host", 1, 512 * MIB),
        ("cuMemAllocFromPoolAsync", "managed", 1, 512 * MIB),
        ("cuMemCreate", "host", 1, 512 * MIB),
    ]


def test_the_sizes_of_arrays(user):
    pyramid = sum(4**level for level in range(11))
    # Extent, the driver's format and channels, the runtime's bits and kind, levels, flags, bytes.
    cases = [
        ((1024, 1024, 0), (0xC5, 4), (16, 16, 16, 16, 10), 1, 0, 8 * MIB),
        ((1024, 1024, 0), (0x50, 4), (10, 10, 10, 2, 31), 1, 0, 4 * MIB),
        ((1024, 1024, 0), (0x91, 4), (8, 8, 8, 8, 17), 1, 0, MIB // 2),
        ((8, 8, 0), (0x9B, 3), (16, 16, 16, 0, 27), 4, 0, 16 * (4 + 1 + 1 + 1)),
        ((1024, 1024, 0), (0xB0, 3), (8, 8, 8, 0, 4), 1, 0, 3 * MIB // 2),
        ((1024, 1024, 64), (0x01, 1), (8, 0, 0, 0, 1), 11, 1, 64 * pyramid),
        ((1024, 1024, 6), (0x01, 1), (8, 0, 0, 0, 1), 99, 4, 6 * pyramid),
        ((4, 4, 4), (0x10, 2), (16, 16, 0, 0, 2), 3, 0, 4 * (64 + 8 + 1)),
        ((5, 0, 0), (0x20, 1), (32, 0, 0, 0, 2), 0, 0, 20),
    ]
    lines = []
    for n, (extent, form, bits, levels, flags, _) in enumerate(cases, 1):
        shape = f"record(Extent, c_int, c_uint, c_uint)(Extent{extent}, *{form}, {flags})"
        lines += [
            f"gpu.cuMipmappedArrayCreate(made={64 * n}, shape={shape}, levels={levels})",
            f"gpu.cudaMallocMipmappedArray(made={64 * n + 8}, channels=(c_int * 5){bits},"
            f" extent={extent}, levels={levels}, flags={flags})",
        ]
    run(user, "\n".join(lines))
    leaks = sorted(user.report()["leaks"], key=lambda leak: dict(places(leak))["app.py"])
    assert [leak["bytes"] for leak in leaks] == [case[-1] for case in cases for _ in "12"]


def test_hips_launches_have_their_kernels_names(user):
    by_pointer = [
        "hipLaunchKernel",
        "hipLaunchKernel_spt",
        "hipLaunchCooperativeKernel_spt",
        "hipExtLaunchKernel",
        "hipLaunchByPtr",
    ]
    by_module = [
        "hipModuleLaunchKernel",
        "hipModuleLaunchCooperativeKernel",
        "hipExtModuleLaunchKernel",
        "hipHccModuleLaunchKernel",
    ]
    run(
        user,
        f"""name = b"compiled_in"
getattr(gpu, "__hipRegisterFunction")(host_function=64, name=name)
gpu.hipModuleGetFunction(made=128, name=b"loaded")
for launch in {by_pointer}: getattr(gpu, launch)(function=64)
for launch in {by_module}: getattr(gpu, launch)(function=128)
gpu.hipMalloc(made=192)""",
    )
    assert launches(user) == {"compiled_in": 5, "loaded": 4}
    assert [device["name"] for device in user.report()["devices"]] == ["Fake AMD GPU"]


@pytest.mark.parametrize("prefix", ["cu", "cuda", "hip"])
def test_a_graphs_launch_counts_its_kernels(user, prefix):
    module = "hip" if prefix == "hip" else "cu"
    run(
        user,
        f"""graph = lambda *nodes: (c_int64 * 16)(*nodes, -1)
gpu.{module}ModuleGetFunction(made=64, name=b"blur")
gpu.{module}ModuleGetFunction(made=128, name=b"edge")
gpu.{prefix}StreamBeginCaptureToGraph(); gpu.set(capturing=512)
gpu.{prefix}LaunchKernel(function=64, stream=512)
child = graph(0, 128)
whole = graph(0, 64, 2, 0, 0, 64, 4, addressof(child))
gpu.{prefix}GraphInstantiateWithFlags(made=192, graph=whole)
for _ in range(5): gpu.{prefix}GraphLaunch(executable=192)
gpu.{prefix}GraphExecUpdate(executable=192, graph=child); gpu.{prefix}GraphLaunch(executable=192)
gpu.{prefix}GraphExecDestroy(executable=192); gpu.{prefix}GraphLaunch(executable=192)""",
    )
    assert launches(user) == {"blur": 10, "edge": 6, "(graph)": 1}


@pytest.mark.threads
def test_threads_share_graphs_and_pools(user):
    run(
        user,
        """import threading
gpu.cuModuleGetFunction(made=64, name=b"blur")
graph = (c_int64 * 3)(0, 64, -1)
gpu.cuGraphInstantiateWithFlags(made=128, graph=graph)
def work(own):
    for _ in range(200):
        gpu.cuGraphInstantiateWithFlags(made=own, graph=graph); gpu.cuMemPoolCreate(made=own + 8)
        gpu.cuGraphLaunch(executable=own); gpu.cuGraphLaunch(executable=128)
        gpu.cuGraphExecUpdate(executable=128, graph=graph)
        gpu.cuGraphExecDestroy(executable=own); gpu.cuMemPoolDestroy(pool=own + 8)
threads = [threading.Thread(target=work, args=(256 * n,)) for n in (1, 2, 3, 4)]
for thread in threads: thread.start()
for thread in threads: thread.join()""",
    )
    assert launches(user) == {"blur": 1600}
    assert held(user) == [("cuGraphInstantiateWithFlags", "graph-exec", 1, 0)]


def test_a_graph_that_is_moved_into_another_is_no_leak(user):
    run(
        user,
        """for add, child in (gpu.cuGraphAddNode, 64), (gpu.cuGraphAddNode_v2, 128):
    for is_moved in 0, 1:
        gpu.cudaGraphCreate(made=child + 8 * is_moved)
        add(asked=(c_int64 * 4)(4, 0, child + 8 * is_moved, is_moved))""",
    )
    assert held(user) == [("cudaGraphCreate", "graph", 2, 0)]


def test_a_graphs_copies_count_at_each_launch_and_not_at_the_capture(user):
    run(
        user,
        """side = lambda kind: (0, 0, 0, 0, kind, *[0] * 6)
copy = lambda source, to, size: (c_uint64 * 25)(*side(source), *side(to), size, 1, 1)
copies = copy(1, 2, 100), copy(2, 1, 7), copy(2, 2, 1000)
gpu.cuStreamBeginCaptureToGraph(); gpu.set(capturing=512)
gpu.cuMemcpyHtoDAsync_v2(size=100, stream=512)
nodes = (c_int64 * 8)(*(word for it in copies for word in (1, addressof(it))), -1)
gpu.cuGraphInstantiateWithFlags(made=64, graph=nodes)
for _ in range(3): gpu.cuGraphLaunch(executable=64)""",
    )
    usage = user.report()["usage"]
    assert (usage["bytes_to_device"], usage["bytes_to_host"]) == (300, 21)


@pytest.mark.parametrize(
    "types, is_named", [((10, 11), False), ((10, 10, 11), True), ((13,), True)]
)
def test_a_graph_that_keeps_memory_or_has_conditions_is_named(user, types, is_named):
    words = [word for node_type in types for word in (node_type, 0)]
    run(
        user,
        f"""gpu.cuGraphInstantiateWithFlags(made=64, graph=(c_int64 * 8)(*{words}, -1))
gpu.cuGraphLaunch(executable=64); gpu.cuGraphExecDestroy(executable=64)""",
    )
    assert [found["type"] for found in user.report()["findings"]] == ["unfollowed-calls"] * is_named


def test_every_copy_is_counted_in_its_direction(user):
    script = """import re, sys
fetches = sys.argv[1:] == ["fetch"]
def described(c_type, to, source):
    sides = [(1, at, 0) if at < DEVICE else (4, 0, at) for at in (source, to)]
    pitched = [(at, 4, 4, 3) for at in (source, to)]
    words = {
        "copy2d": [word for side in sides for word in (0, 0, *side, 0, 4)] + [4, 6],
        "copy3d": [word for side in sides for word in (0, 0, 0, 0, *side, 0, 0, 4, 3)] + [4, 3, 2],
        "runtime_copy3d": [word for side in pitched for word in (0, 0, 0, 0, *side)] + [4, 3, 2, 4],
    }
    return (c_uint64 * 32)(*words[c_type.split()[2]])
to, source = (64, DEVICE + 8) if fetches else (DEVICE + 8, 64)
other_way = "Hto|ToSym|ToArr" if fetches else "toH|FromSym|FromArr"
for name, (_, parameters) in gpu.hooked.items():
    if "Memcpy" in name and not re.search(other_way, name):
        types = {name: c_type for c_type, name in parameters}
        values = {"to": to, "from": source, "size": 24, "sizes": 24, "count": 1,
                  "width": 4, "height": 6, "direction": 4}
        if "copy" in types:
            values["copy"] = described(types["copy"], to, source)
        print(name, getattr(gpu, name)(**{key: values[key] for key in types if key in values}))"""
    head = "from ctypes import *\nfrom any_api import *\ngpu = Library()\n"
    for way, counted, other in ("send", "device", "host"), ("fetch", "host", "device"):
        copies = user.python(head + script, way).stdout.splitlines()
        usage = user.report()["usage"]
        assert len(copies) > 40
        assert (usage[f"bytes_to_{counted}"], usage[f"bytes_to_{other}"]) == (24 * len(copies), 0)


def test_a_copy_to_an_array_is_measured_in_its_elements(user):
    words = [0, 0, 0, 0, 64, 0, 0, 0, 128, *[0] * 7, 4, 3, 2, 1]
    run(user, f"gpu.cuInit(0); gpu.cudaMemcpy3D(copy=(c_uint64 * 20)(*{words}))")
    assert user.report()["usage"]["bytes_to_device"] == 4 * 3 * 2 * 8


def test_the_report_names_the_untracked_functions_that_ran(user):
    names = sorted(any_api.untracked())
    run(
        user, f"for name in {names}: (getattr(gpu.library, name, 0) or gpu.library[name + '_v2'])()"
    )
    (finding,) = (f for f in user.report()["findings"] if f["type"] == "unfollowed-calls")
    assert f"{len(names)} calls that gpushim does not follow" in finding["title"]
    assert set(re.findall(r"(\w+), 1 time", json.dumps(user.report()))) == set(names)
    assert "Nothing is wrong" not in unwrapped(user.shimreport().stdout)


CACHE = """int cuMemAlloc_v2(void **, unsigned long), cuMemFree_v2(void *);
int printf(const char *, ...);
static void *cached;
void keep(unsigned long size) { cuMemAlloc_v2(&cached, size); }
void use(unsigned long size) {
    void *block = 0;
    if (cuMemAlloc_v2(&block, size)) {
        cuMemFree_v2(cached);
        printf("emptied, retry %d", cuMemAlloc_v2(&block, size));
    }
    cuMemFree_v2(block);
}"""


@pytest.mark.parametrize(
    "library, when, size, printed, finding",
    [
        ("libc10_cuda.so", "auto", 8, "emptied, retry 0", "recovered-call"),
        ("cupy/cuda/memory.so", "auto", 12, "emptied, retry 0", "spilled"),
        ("libc10_cuda.so", "refused", 8, "", "spilled"),
        ("libmine.so", "auto", 8, "", "spilled"),
        ("libmine.so", "retried", 8, "emptied, retry 0", "recovered-call"),
    ],
)
def test_a_caching_allocator_retries_before_it_is_spilled(
    user, library, when, size, printed, finding
):
    path, driver = user.write(library, ""), FAKE_CUDA / "libcuda.so.1"
    user.run("cc", "-shared", "-fPIC", user.write("cache.c", CACHE), driver, "-o", path, shim=False)
    script = f"from ctypes import *; c = CDLL('{path}'); c.keep(7 << 20); c.use({size} << 20)"
    settings = {"GPUSHIM_MEMORY_BUDGET": "10M", "GPUSHIM_SPILL": "20M", "GPUSHIM_SPILL_WHEN": when}
    assert user.python(script, LD_LIBRARY_PATH=FAKE_CUDA, **settings).stdout == printed
    types = {found["type"] for found in user.report()["findings"]}
    assert finding in types and "failed-call" not in types
    assert ("spilled" in types) == (finding == "spilled")
    assert ("GPUSHIM_SPILL_WHEN=retried." in json.dumps(user.report())) == (finding == "spilled")


def test_pytorchs_allocator_is_known_through_a_shared_runtime(user):
    source = user.write(
        "cache.c", CACHE.replace("cuMemAlloc_v2", "cudaMalloc").replace("cuMemFree_v2", "cudaFree")
    )
    runtime = FAKE_CUDA / "runtime/libcudart.so.12"
    user.run("cc", "-shared", "-fPIC", source, runtime, "-o", "libc10_cuda.so", shim=False)
    script = "from ctypes import *; c = CDLL('./libc10_cuda.so'); c.keep(7 << 20); c.use(8 << 20)"
    settings = {"GPUSHIM_MEMORY_BUDGET": "10M", "GPUSHIM_SPILL": "20M"}
    result = user.python(script, LD_LIBRARY_PATH=f"{FAKE_CUDA}:{runtime.parent}", **settings)
    assert result.stdout == "emptied, retry 0"
    assert [found["type"] for found in user.report()["findings"]] == ["recovered-call"]


def test_a_runtime_that_calls_a_large_block_an_invalid_configuration(user):
    run(user, "gpu.cuInit(0); gpu.set(status=9); gpu.cudaLaunchKernel(block=(50, 40, 1))")
    (error,) = user.report()["errors"]
    assert error["explanation"] == "The block has 2000 threads, and the device allows 1024."


@pytest.mark.parametrize(
    "threads, words",
    [(512, "512 threads, and this kernel allows 256"), (256, "although its registers fit")],
)
def test_a_lack_of_resources_when_the_registers_fit(user, threads, words):
    run(user, f"gpu.set(status=701); gpu.cuLaunchKernel(x={threads}, y=1, z=1)")
    assert words in user.report()["errors"][0]["explanation"]


def test_an_unknown_error_of_graphics_is_no_failure_to_start(user):
    run(user, "gpu.cuMemAlloc_v2(made=64); gpu.set(status=999); gpu.cuGraphicsEGLRegisterImage()")
    failure, leak = user.report()["findings"]
    assert "could not share the graphics object" in failure["title"] and leak["type"] == "leak"


@pytest.mark.parametrize(
    "sequel, is_retry, is_blamed",
    [
        ("cudaMalloc(made=first, size=9)", True, False),
        ("cudaMalloc(made=first, size=8)", True, True),
        ("cudaMalloc(made=second, size=9)", True, True),
        ("cudaMalloc(made=second, size=8)", False, True),
        ("cudaMallocHost(made=second, size=9)", False, True),
    ],
)
def test_what_makes_a_refused_allocation_good(user, sequel, is_retry, is_blamed):
    script = f"""first, second = c_void_p(64), c_void_p(64)
gpu.set(status=2); gpu.cudaMalloc(made=first, size=9); gpu.cudaGetLastError()
gpu.{sequel}; gpu.cudaFree(handle=64)\n"""
    run(user, script)
    (finding,) = user.report()["findings"]
    assert finding["type"] == ("recovered-call" if is_retry else "failed-call")
    script += "gpu.set(status=1); gpu.cudaMemcpy(); gpu.set(status=700); gpu.cudaEventSynchronize()"
    run(user, script)
    causes = [error["follows"] for error in user.report()["errors"] if error["code"] != 2]
    assert causes == ["cudaMalloc" if is_blamed else None] * 2


@pytest.mark.parametrize("prefix, is_fault", [("cuda", True), ("hip", False)])
def test_only_cudas_911_is_blamed_on_a_kernel(user, prefix, is_fault):
    run(user, f"gpu.{prefix}LaunchKernel(); gpu.set(status=911); gpu.{prefix}MallocArray()")
    assert ("in flight" in json.dumps(user.report())) == is_fault


def test_cupys_pinned_pool_is_a_known_cache(user):
    source = """int cuMemHostAlloc(void **, unsigned long, unsigned);
    void __pyx_f_4cupy_4cuda_13pinned_memory__malloc(void)
    { void *p; cuMemHostAlloc(&p, 512, 0); }"""
    driver = FAKE_CUDA / "libcuda.so.1"
    user.run("cc", "-shared", "-fPIC", user.write("p.c", source), driver, "-o", "p.so", shim=False)
    script = "import ctypes; ctypes.CDLL('./p.so')['__pyx_f_4cupy_4cuda_13pinned_memory__malloc']()"
    user.python(script, LD_LIBRARY_PATH=FAKE_CUDA)
    assert user.report()["leaks"] == []
    assert "CuPy's pinned pool" in user.shimreport("--json").stdout
