"""The tarballs' doctor and the packages' fold tool, under qemu-user with a fake vendor library."""

import json
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import ROOT, SOURCES, unwrapped
from setups import CASES, FOUND_LIMIT, Board, assert_group_is_cured
from test_release import (
    DEBIAN,
    DIST,
    QEMU,
    SYSROOTS,
    TRIPLETS,
    against,
    launcher,
    output,
    unpack,
    vendor_object,
)

ON_ARM = pytest.mark.parametrize("name", QEMU)


def debian(name):
    return [QEMU[name], "-L", SYSROOTS / f"debian-{DEBIAN[name]}"]


def doctor(release, emulator):
    words = shlex.join(map(str, emulator))
    return [*emulator, release / "bin/shimreport", "doctor", "--launcher", words]


def board_for(user, name):
    command = doctor(unpack(user, name), debian(name))
    return Board(user, f"{TRIPLETS[name]}-gcc", vendor_object(name), command)


@ON_ARM
@pytest.mark.parametrize("case", CASES)
def test_a_planted_fault(user, name, case):
    board = board_for(user, name)
    # Under qemu-arm, Debian's ICD Loader cannot list a folder on ext4, whose offsets have 64 bits.
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        board.vendors.rmdir()
        board.vendors.symlink_to(folder)
        case(board)


@pytest.mark.parametrize("name, other", [("aarch64", "armhf"), ("armhf", "aarch64")])
def test_a_driver_that_was_really_built_for_the_other_arm(user, name, other):
    board = board_for(user, name)
    driver = board.searched / "libmali.so.1"
    output(f"{TRIPLETS[other]}-gcc", "-shared", vendor_object(other), "-o", driver)
    board.problem(f"it is built for {other}, but the programs here are for {name}")


def test_an_opencl_library_that_is_not_a_driver_and_is_for_the_other_arm(user):
    command = doctor(unpack(user, "aarch64"), [QEMU["aarch64"], "-L", "/usr/aarch64-linux-gnu"])
    board = Board(user, f"{TRIPLETS['armhf']}-gcc", None, command)
    library = board.dependency(board.searched / "libOpenCL.so.1")
    board.problem(f"{library} is for another architecture: it is built for armhf")


@ON_ARM
def test_a_user_who_is_not_in_the_group(user, name):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        release = Path(shutil.move(unpack(user, name), folder))
        command = doctor(release, [QEMU[name], "-L", f"/usr/{TRIPLETS[name]}"])
        assert_group_is_cured(Path(folder), command)


@pytest.mark.parametrize("name", ["x86_64", "aarch64"])
def test_on_glibc_2_17(user, name):
    root = SYSROOTS / f"glibc-{name}/{name}-conda-linux-gnu/sysroot"
    linking = ["-shared", "-pthread", *against(root), "-o", user.folder / "libOpenCL.so.1"]
    output(f"{TRIPLETS[name]}-gcc", vendor_object(name), *linking)
    old_system = shlex.join(map(str, launcher(name, root, user.folder, None)))
    shimreport = [*([QEMU[name]] if name in QEMU else []), unpack(user, name) / "bin/shimreport"]
    text = user.run(*shimreport, "doctor", "--launcher", old_system, shim=False).stdout
    assert f"glibc 2.17 for {name}" in text and FOUND_LIMIT in text


def test_an_emulator_without_the_launcher_is_explained(user):
    command = [*debian("aarch64"), unpack(user, "aarch64") / "bin/shimreport", "doctor"]
    text = unwrapped(user.run(*command, shim=False).stdout)
    # Where the kernel starts qemu by itself, it does so without the board's root.
    assert "No driver was checked" in text or "for aarch64" in text
    assert "No problem" not in text


@ON_ARM
def test_the_package_folds_a_kernel(user, name):
    (package,) = DIST.glob(f"*_{DEBIAN[name]}.deb")
    output("dpkg", "-x", package, user.home)
    prefix, cc = user.home / "usr", f"{TRIPLETS[name]}-gcc"
    emulator = shlex.join(map(str, debian(name)))
    # qemu-user does not follow a program into exec(), so a script starts it again.
    tool = user.write(
        "fold",
        f'#!/bin/sh\ntee asked | {emulator} {prefix}/libexec/gpushim-fold "$@" | tee answer\n',
    )
    tool.chmod(0o755)
    output(cc, "-shared", vendor_object(name), "-o", user.folder / "libOpenCL.so")
    includes = [f"-I{folder}" for folder in (ROOT / "shim", ROOT / "tests", SYSROOTS / "include")]
    linking = [f"-L{user.folder}", "-lOpenCL", "-o", user.folder / "host"]
    output(cc, "-D_GNU_SOURCE", *includes, SOURCES / "fold_host.c", *linking)
    preload = f"LD_PRELOAD={prefix}/lib/{TRIPLETS[name]}/libgpushim.so"
    host = [*debian(name), "-E", preload, "-E", f"LD_LIBRARY_PATH={user.folder}", "host", "launch"]
    result = user.run(*host, shim=False, GPUSHIM_FOLD=tool, GPUSHIM_FOLD_SECONDS=300)
    assert result.stdout == "0\n", result.stderr

    report = json.loads(
        user.run(*debian(name), prefix / "bin/shimreport", "--json", shim=False).stdout
    )
    assert [repair["strategy"] for repair in report["repairs"]] == ["fold"]
    # The fake runs no OpenCL C. The same text from this machine's tool is what other tests run.
    asked = (user.folder / "asked").read_text()
    here = subprocess.check_output([ROOT / "build/gpushim-fold", "k"], input=asked, text=True)
    assert (user.folder / "answer").read_text() == here
