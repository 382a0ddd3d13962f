"""What make dist built, under qemu-user and an old glibc."""

import json
import re
import subprocess

import pytest
from harness import DRIVERS, ROOT, SOURCES, at, places

DIST = ROOT / "build/dist"
SYSROOTS = ROOT / "build/sysroots"
TRIPLETS = {
    "x86_64": "x86_64-linux-gnu",
    "aarch64": "aarch64-linux-gnu",
    "armhf": "arm-linux-gnueabihf",
}
DEBIAN = {"x86_64": "amd64", "aarch64": "arm64", "armhf": "armhf"}
QEMU = {"aarch64": "qemu-aarch64", "armhf": "qemu-arm"}
LARGEST_SHIM = 1536 * 1024
OF_A_GPU_API = r"cl[A-Z]|cu[A-Z]|nvrtc|_*(Z\d+)?(cuda|hip)"
AFTER_1_2 = "*SVM*; *Pipe*; *WithProperties*; *WithIL*; clCloneKernel; *SubGroup*; *Timer;"


def output(*command):
    return subprocess.check_output([str(word) for word in command], text=True)


def unpack(user, name):
    (tarball,) = DIST.glob(f"*-{name}.tar.gz")
    output("tar", "-C", user.home, "-xf", tarball)
    return user.home / tarball.name.removesuffix(".tar.gz")


@pytest.mark.parametrize("name", TRIPLETS)
def test_the_shim_is_small_and_self_contained(user, name):
    shim = unpack(user, name) / "lib/libgpushim.so"
    listing = output("readelf", "-W", "--dynamic", "--dyn-syms", shim)
    newest = max(
        tuple(map(int, version.split("."))) for version in re.findall(r"GLIBC_([\d.]+)", listing)
    )
    print(name, shim.stat().st_size // 1024, "KiB; needs glibc", newest)
    assert shim.stat().st_size < LARGEST_SHIM
    assert newest <= (2, 24)
    for library in re.findall(r"NEEDED.*\[(.*)\]", listing):
        assert re.match(r"lib(c|dl|pthread)\.so|ld-linux", library)
    exports = re.findall(r"(?:GLOBAL|WEAK) +\w+ +\d+ (\w+)", listing)
    assert {name for name in exports if not re.match(OF_A_GPU_API, name)} == {
        "dlsym",
        "dlopen",
        "dlclose",
        "__asan_default_options",
        "gpushim_join_loader",
    }


@pytest.mark.parametrize("name", TRIPLETS)
def test_the_probe_needs_no_more_than_the_shim(user, name):
    release = unpack(user, name)

    def needs(file):
        listing = output("readelf", "--dynamic", "--version-info", release / file)
        versions = [tuple(map(int, it.split("."))) for it in re.findall(r"GLIBC_([\d.]+)", listing)]
        return set(re.findall(r"NEEDED.*\[(.*)\]", listing)), max(versions)

    libraries, version = needs("libexec/gpushim-probe")
    assert libraries <= {"libc.so.6", "libdl.so.2", "libpthread.so.0"}
    assert version <= needs("lib/libgpushim.so")[1]


@pytest.mark.parametrize("name", TRIPLETS)
def test_every_release_has_relro_and_no_executable_stack(user, name):
    release = unpack(user, name)
    shim = release / "lib/libgpushim.so"
    assert re.search(r"FLAGS.*NOW", output("readelf", "--dynamic", shim))
    for binary in (shim, release / "bin/shimreport", release / "libexec/gpushim-probe"):
        segments = output("readelf", "-W", "--segments", binary)
        assert "GNU_RELRO" in segments
        assert re.search(r"GNU_STACK .* RW ", segments)


def vendor_object(name):
    """The fake vendor library, compiled but not linked."""
    folders = {"x86_64": "", **{arm: TRIPLETS[arm] for arm in QEMU}}
    return DRIVERS / folders.get(name, name) / "vendor.o"


def compiler(name):
    for_musl = {"x86_64-musl": "musl-gcc", "aarch64-musl": SYSROOTS / "musl-aarch64/musl-gcc"}
    return for_musl.get(name) or f"{TRIPLETS[name]}-gcc"


def against(root):
    """The compiler's options for an old glibc."""
    libraries = [f"-B{root}/usr/lib64", f"-L{root}/usr/lib64", f"-L{root}/lib64"]
    return [f"--sysroot={root}", f"-isystem{root}/usr/include", *libraries]


def build_for_a_board(user, name, root, *flags):
    """A vendor library with no ICD Loader and only OpenCL 1.2, a fake CUDA, and a program."""
    drivers = ROOT / "tests/drivers"
    hidden = user.write("board/hidden", f"{{ local: {AFTER_1_2} }};")
    cc = [
        compiler(name),
        "-std=gnu11",
        "-D_GNU_SOURCE",
        "-O2",
        "-g",
        "-fPIC",
        "-pthread",
        f"-I{ROOT}/shim",
        f"-I{ROOT}/tests",
    ]
    cc += [f"-I{SYSROOTS}/include", f"-L{hidden.parent}", *flags]
    if root:
        cc += against(root)
    output(
        *cc,
        "-shared",
        vendor_object(name),
        f"-Wl,--version-script={hidden}",
        "-o",
        hidden.parent / "libOpenCL.so",
    )
    output(*cc, "-shared", drivers / "fake_driver.c", "-o", hidden.parent / "libcuda.so.1")
    output(
        *cc,
        SOURCES / "on_a_board.c",
        drivers / "fake_runtime.c",
        "-lOpenCL",
        "-l:libcuda.so.1",
        "-ldl",
        "-o",
        hidden.parent / "app",
    )
    return hidden.parent


def launcher(name, root, board, shim):
    """The start of a command that runs a program with that system's own loader."""
    if name == "x86_64":
        preload = [f"LD_PRELOAD={shim}"] if shim else []
        return [
            "env",
            *preload,
            root / "lib64/ld-linux-x86-64.so.2",
            "--library-path",
            f"{root}/lib64:{board}",
        ]
    preload = ["-E", f"LD_PRELOAD={shim}"] if shim else []
    return [
        QEMU[name],
        "-L",
        root or f"/usr/{TRIPLETS[name]}",
        "-E",
        f"LD_LIBRARY_PATH={board}",
        *preload,
    ]


@pytest.mark.parametrize(
    "name, has_old_glibc, flags",
    [
        ("x86_64", True, []),
        ("aarch64", True, []),
        ("aarch64", False, ["-mbranch-protection=standard"]),
        ("armhf", False, ["-funwind-tables"]),
        ("armhf", False, []),
    ],
)
def test_on_a_board(user, name, has_old_glibc, flags):
    release = unpack(user, name)
    root = SYSROOTS / f"glibc-{name}/{name}-conda-linux-gnu/sysroot" if has_old_glibc else None
    board = build_for_a_board(user, name, root, *flags)
    assert user.run(*launcher(name, root, board, None), board / "app", shim=False).stdout == "-54\n"
    assert (
        user.run(
            *launcher(name, root, board, release / "lib/libgpushim.so"), board / "app", shim=False
        ).stdout
        == "0\n"
    )

    own_report = user.run(
        *([QEMU[name]] if name in QEMU else []), release / "bin/shimreport", "--json", shim=False
    )
    board.rename(user.folder / "copied")
    for report in (user.report("--sysroot", "copied"), json.loads(own_report.stdout)):
        assert [repair["strategy"] for repair in report["repairs"]] == ["virtualise"]
        assert report["errors"] == []
        stacks = {leak["bytes"]: places(leak) for leak in report["leaks"]}
        assert stacks.keys() == {1, 2, 1536}
        assert (stacks[1][0], stacks[2][0]) == (
            at("on_a_board.c", "linked"),
            at("on_a_board.c", "looked-up"),
        )
        if name != "armhf" or flags:
            assert stacks[1][1] == at("on_a_board.c", "main")
            assert at("on_a_board.c", "cuda") in stacks[1536]


def test_another_architecture_is_told_what_it_lacks(user):
    command = ("cc", "-U__x86_64__", "-E", f"-I{ROOT}/shim", ROOT / "shim/opencl/api/exports.S")
    assert "x86-64, aarch64 and armhf only" in user.run(*command, shim=False, status=1).stderr
