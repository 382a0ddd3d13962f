"""The shim as a standard OpenCL layer: OPENCL_LAYERS=libgpushim.so."""

import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import (
    APPS,
    DRIVERS,
    FAKE_CUDA,
    NULL_DRIVER,
    PRELOAD,
    ROOT,
    SHIM,
    SOURCES,
    at,
    places,
    shim_lines,
    unwrapped,
)
from test_coral import NORMALIZE, assert_cured

DEBIANS = subprocess.check_output(["cc", "-print-file-name=libOpenCL.so.1"], text=True).strip()
OTHER = APPS / "other_layer.so"
ALL_CLEAR = "Nothing is wrong"
# A sanitizer's runtime must be preloaded even when the shim is not.
NO_SHIM = ":".join(library for library in PRELOAD.split(":") if library != str(SHIM))
WAYS = {
    "preloaded": {},
    "layered": {"LD_PRELOAD": NO_SHIM, "OPENCL_LAYERS": SHIM},
    "both": {"OPENCL_LAYERS": SHIM},
}
LAYERED = WAYS["layered"]
EACH_WAY = pytest.mark.parametrize("way", ["layered", "both"])
pytestmark = pytest.mark.engine("oclgrind")


def use_loader(user, path):
    """Programs that were linked with the null driver get it too, with that driver behind it."""
    folder = user.home / "loader"
    folder.mkdir()
    for name in ("libOpenCL.so", "libOpenCL.so.1", NULL_DRIVER.name):
        (folder / name).symlink_to(path)
    user.env.update(LD_LIBRARY_PATH=str(folder), OCL_ICD_VENDORS=str(DRIVERS / "libnullicd.so"))
    return path


@pytest.fixture(params=["debian", pytest.param("current", marks=pytest.mark.extra)])
def loader(request, user):
    """Debian's calls clInitLayer. The one in pyopencl's wheel calls clInitLayerWithProperties."""
    if request.param == "debian":
        return use_loader(user, DEBIANS)
    folder = subprocess.check_output([ROOT / "scripts/fetch-loader"], text=True).strip()
    return use_loader(user, f"{folder}/libOpenCL.so.1")


def on_the_coral(user):
    user.env["OCL_ICD_VENDORS"] = str(DRIVERS / "libsimboard.so")


def findings(user, *command, **variables):
    """What a report says of a run, with the innermost frame of each thing."""
    output = user.run(*command, GPUSHIM_TRACE="one.trace", **variables).stdout
    report = user.report("one.trace")
    return {
        "output": output,
        "launches": [(kernel["name"], kernel["launches"]) for kernel in report["kernels"]],
        "findings": sorted(finding["type"] for finding in report["findings"]),
        **{
            part: sorted(
                (each.get("call"), each["count"], each.get("stack", [{}])[0].get("line"))
                for each in report[part]
            )
            for part in ("leaks", "errors", "misuse", "repairs")
        },
    }


def leaks(user, *traces):
    return sorted(
        (leak["bytes"], leak["count"], places(leak)[0]) for leak in user.report(*traces)["leaks"]
    )


@pytest.mark.engine("pocl")
@pytest.mark.unsanitized
def test_the_coral_case_with_no_preload(user, loader):
    on_the_coral(user)
    user.env["LD_LIBRARY_PATH"] += f":{SHIM.parent}"
    assert_cured(user, user.run(*NORMALIZE, shim=False, OPENCL_LAYERS="libgpushim.so"))


@pytest.mark.unsanitized
def test_run_finds_a_layer_that_is_not_installed(user):
    use_loader(user, DEBIANS)
    user.env["OPENCL_LAYERS"] = SHIM.name
    command = ("env", "-u", "LD_PRELOAD", APPS / "leaky")
    report = user.shimreport("run", "--fail-on", "leaks", "--", *command, status=1).stdout
    assert "process_frame" in report


@EACH_WAY
def test_a_leak_has_the_programs_line(user, loader, way):
    user.run(APPS / "leaky", **WAYS[way])
    (leak,) = user.report()["leaks"]
    assert (leak["count"], leak["stack"][0]["function"]) == (12, "process_frame")
    assert places(leak)[:2] == [at("leaky.c", "scratch"), at("leaky.c", "loop")]
    user.run(APPS / "leaky", "corrected", **WAYS[way])
    assert ALL_CLEAR in user.shimreport().stdout


@pytest.mark.parametrize(
    "command",
    [
        "objects-null one_of_each",
        "extensions import leak",
        "extensions unlisted",
    ],
)
def test_each_way_gives_the_same_report(user, loader, command):
    program, *arguments = command.split()
    seen = [findings(user, APPS / program, *arguments, **way) for way in WAYS.values()]
    assert seen[0]["findings"]
    assert seen[0] == seen[1] == seen[2]


@EACH_WAY
def test_a_repair_with_calls_of_the_shims_own(user, loader, way):
    """Timing holds each launch's event, and releases it in a callback, outside any call."""
    on_the_coral(user)
    command = (APPS / "captured", "repaired")
    preloaded = findings(user, *command, GPUSHIM_TIMING="on")
    assert preloaded["repairs"]
    assert findings(user, *command, GPUSHIM_TIMING="on", **WAYS[way]) == preloaded


@pytest.mark.engine("pocl")  # Oclgrind never returns from a flush that waits for a user event
@EACH_WAY
def test_functions_that_an_old_driver_lacks(user, loader, way):
    on_the_coral(user)
    user.env["SIMBOARD"] = "coral,version=11"
    for scenario in ("barrier", "impossible"):
        command = (APPS / "newer_calls", scenario)
        assert findings(user, *command, **WAYS[way]) == findings(user, *command)
    assert findings(user, *command)["errors"]


def test_every_function_of_the_loader_counts_once(user, loader):
    script = """import ctypes, sys
loader = ctypes.CDLL("libOpenCL.so.1")
loader.clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))
for name in sys.argv[1:]:
    getattr(loader, name)(*[ctypes.c_void_p()] * 14)
"""
    exports = subprocess.check_output(["nm", "-D", "--defined-only", loader], text=True)
    names = sorted(set(re.findall(r" T (cl\w+)", exports)))
    seen = []
    for way in WAYS.values():
        user.python(script, *names, GPUSHIM_TRACE="a.trace", **way)
        seen.append(sorted((e["call"], e["count"]) for e in user.report("a.trace")["errors"]))
    assert len(seen[0]) > 120
    assert seen[0] == seen[1] == seen[2]


@pytest.mark.parametrize("preload", [NO_SHIM, PRELOAD], ids=["layered", "both"])
@pytest.mark.parametrize(
    "order, refusals", [(f"{SHIM}:{OTHER}", 0), (f"{OTHER}:{SHIM}", 1)], ids=["above", "beneath"]
)
def test_with_another_layer(user, loader, preload, order, refusals):
    """The last in the list is nearest to the program, and never hears of the rejected launch."""
    on_the_coral(user)
    command = (APPS / "captured", "repaired")
    alone = findings(user, *command)
    together = findings(user, *command, LD_PRELOAD=preload, OPENCL_LAYERS=order)
    counts = re.search(r"the other layer saw (\d+) buffers and (\d+) .*\n", together["output"])
    assert int(counts[1]) > 0
    assert (int(counts[2]) > 0) == (refusals > 0)
    assert {**together, "output": alone["output"]} == alone
    user.run(APPS / "leaky", LD_PRELOAD=preload, OPENCL_LAYERS=order)
    (leak,) = user.report()["leaks"]
    assert (leak["count"], leak["stack"][0]["function"]) == (12, "process_frame")


def test_a_preload_does_not_take_another_layers_place(user, loader):
    result = user.run(APPS / "leaky", OPENCL_LAYERS=OTHER)
    assert int(re.search(r"saw (\d+) buffers", result.stdout)[1]) >= 24
    assert leaks(user) == [(12 * 640 * 480, 12, at("leaky.c", "scratch"))]


@pytest.mark.unsanitized  # a sanitizer refuses two copies of a variable
@pytest.mark.parametrize("way", WAYS)
def test_two_copies_of_the_library(user, loader, way):
    copy = shutil.copy(SHIM, user.home)
    variables = {**WAYS[way], "OPENCL_LAYERS": copy if way == "preloaded" else f"{copy}:{SHIM}"}
    result = user.run(APPS / "leaky", **variables)
    assert sum("still held" in line for line in shim_lines(result)) == 1
    assert leaks(user, ".") == [(12 * 640 * 480, 12, at("leaky.c", "scratch"))]


def plugin(user, name, loader):
    """It has a copy of the loader under another name, as a wheel has."""
    contents = Path(loader).read_bytes()
    soname = re.search(rb"soname: \[(.*)\]", subprocess.check_output(["readelf", "-d", loader]))[1]
    renamed = soname[:-1] + name.encode()
    copy = user.write(renamed.decode(), contents.replace(soname, renamed))
    command = ("cc", "-DPLUGIN", "-g", "-shared", "-fPIC", f"-I{ROOT}/shim", f"-I{ROOT}/tests")
    linking = (copy, "-Wl,-rpath,$ORIGIN", "-o", f"{name}.so")
    user.run(*command, SOURCES / "through_a_loader.c", *linking, shim=False)
    return user.folder / f"{name}.so"


IN_PLUGIN = at("through_a_loader.c", "plugin")


@pytest.mark.unsanitized  # a sanitizer refuses RTLD_DEEPBIND
@EACH_WAY
def test_two_loaders_behind_deepbind(user, loader, way):
    plugins = plugin(user, "a", loader), plugin(user, "b", DEBIANS)
    user.run(APPS / "through_a_loader", *plugins, DEEPBIND=1)
    assert user.traces() == []
    user.run(APPS / "through_a_loader", *plugins, DEEPBIND=1, **WAYS[way])
    assert leaks(user) == [(100, 1, IN_PLUGIN), (200, 1, IN_PLUGIN)]
    assert [each["type"] for each in user.report()["findings"]].count("incomplete-trace") == 0


@EACH_WAY
def test_plugins_that_take_each_others_addresses(user, loader, way):
    """Twenty loaders' tables would use up the spare stubs."""
    plugins = [plugin(user, "a", loader), plugin(user, "b", loader)] * 10
    user.run(APPS / "through_a_loader", *plugins, UNLOAD=1, **WAYS[way])
    found = {
        leak["stack"][0]["module"]: (leak["bytes"], leak["count"])
        for leak in user.report()["leaks"]
    }
    assert found == {str(plugins[0]): (10000, 10), str(plugins[1]): (11000, 10)}


def test_a_program_that_clears_the_preload(runner, loader):
    command = ("run", "--json", "--", "env", f"LD_PRELOAD={NO_SHIM}", APPS / "leaky")
    assert "set OPENCL_LAYERS=libgpushim.so" in unwrapped(runner.shimreport(*command).stdout)
    runner.env["LD_LIBRARY_PATH"] += f":{SHIM.parent}"
    assert '"process_frame"' in runner.shimreport(*command, OPENCL_LAYERS="libgpushim.so").stdout


@pytest.mark.parametrize("library", [FAKE_CUDA / "libcuda.so.1", NULL_DRIVER], ids=["cuda", "cl"])
def test_a_library_that_a_layer_cannot_see_stops_the_all_clear(user, library):
    user.env["OCL_ICD_VENDORS"] = str(DRIVERS / "libnullicd.so")
    command, loaded = (APPS / "leaky", "corrected"), f"{DEBIANS}:{library}"
    result = user.run(*command, **{**LAYERED, "LD_PRELOAD": f"{NO_SHIM}:{loaded}"})
    warning = f"an OpenCL layer cannot see calls to {library.name}. LD_PRELOAD can"
    assert f"gpushim: {warning}." in shim_lines(result)
    summary = unwrapped(user.shimreport().stdout)
    assert warning in summary and ALL_CLEAR not in summary
    user.shimreport("--fail-on", "leaks", status=2)
    user.run(*command, OPENCL_LAYERS=SHIM, LD_PRELOAD=f"{PRELOAD}:{loaded}")
    assert ALL_CLEAR in user.shimreport().stdout


@pytest.mark.parametrize(
    "scenario", ["exits", pytest.param("skips_handlers", marks=pytest.mark.unsanitized)]
)
def test_the_exit_status_is_recorded(user, loader, scenario):
    user.run(APPS / "outcomes", scenario, 7, status=7, **LAYERED)
    assert "status 7" in unwrapped(user.shimreport().stdout)


@pytest.mark.unsanitized  # the sanitizers hook _exit() themselves
def test_an_end_that_a_layer_cannot_check_stops_the_all_clear(user):
    user.run(APPS / "outcomes", "skips_handlers", 0)
    assert ALL_CLEAR in user.shimreport().stdout
    user.run(APPS / "outcomes", "skips_handlers", 0, **LAYERED)
    summary = unwrapped(user.shimreport().stdout)
    assert "could not look for other GPU libraries" in summary and ALL_CLEAR not in summary


def test_a_second_loader_that_does_not_get_the_layer_is_named(user):
    """Debian's loader cuts the variable at its first colon, and the next one reads what is left."""
    use_loader(user, DEBIANS)
    plugins = plugin(user, "a", DEBIANS), plugin(user, "b", DEBIANS)
    user.run(
        APPS / "through_a_loader", *plugins, LD_PRELOAD=NO_SHIM, OPENCL_LAYERS=f"{OTHER}:{SHIM}"
    )
    assert leaks(user) == [(100, 1, IN_PLUGIN)]
    assert "cannot see calls to libOpenCL.so.b" in unwrapped(user.shimreport().stdout)


@EACH_WAY
def test_containment_stays_off_with_the_reason(user, way):
    command, reason = (APPS / "leaking", "service", 100), "the shim runs as an OpenCL layer"
    result = user.run(*command, GPUSHIM_CONTAIN="events,buffers", **WAYS[way])
    assert result.stdout == user.run(*command, shim=False).stdout
    assert f"gpushim: leaks are not contained: {reason}." in shim_lines(result)
    report = user.report()
    assert (report["containment"]["stopped_by"], report["containment"]["sites"]) == (
        "OPENCL_LAYERS",
        [],
    )
    assert [leak["count"] for leak in report["leaks"] if leak["kind"] == "buffer"] == [100]
    assert f"Containment is off: {reason}" in unwrapped(user.shimreport("--all").stdout)


def test_no_rebuild_while_a_setter_can_be_looked_up_unseen(user):
    preload = f"{NO_SHIM}:{DRIVERS}/libvendor_setters.so"
    source = "kernel void k(global uint *o) { o[get_global_id(0)] = get_local_id(0); }"
    command = (APPS / "small_stack", "thread", user.write("k.cl", source))
    result = user.run(*command, **{**LAYERED, "LD_PRELOAD": preload})
    assert result.stdout.split()[0] == "-54"
    assert "can set its arguments in a way that is not seen" in result.stderr


def test_most_of_the_reserve_of_static_tls_is_left():
    """glibc keeps 1,664 bytes for all opened libraries. libgomp and libGL need some of them."""
    segments = subprocess.check_output(["readelf", "-W", "--segments", SHIM], text=True)
    assert int(re.search(r"TLS( +\w+){5}", segments)[1], 16) <= 768
