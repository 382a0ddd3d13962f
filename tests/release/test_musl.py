"""The tarballs for musl. That of aarch64 runs under qemu-user."""

import json
import re
import shutil

import pytest
from harness import ROOT, SOURCES, at, places, unwrapped
from setups import Board, wrong_name_and_no_icd_loader
from test_release import (
    LARGEST_SHIM,
    QEMU,
    SYSROOTS,
    build_for_a_board,
    compiler,
    output,
    unpack,
    vendor_object,
)

ON_EACH = pytest.mark.parametrize("architecture", ["x86_64", "aarch64"])
NATIVE = "x86_64-musl"


def launcher(architecture, **variables):
    settings = [f"{name}={value}" for name, value in variables.items()]
    if architecture not in QEMU:
        return ["env", *settings]
    options = [word for setting in settings for word in ("-E", setting)]
    return [QEMU[architecture], "-L", SYSROOTS / f"musl-{architecture}", *options]


def on_a_board(user, source):
    """A program for musl, whose vendor library programs then find."""
    board = build_for_a_board(user, NATIVE, None)
    user.env["LD_LIBRARY_PATH"] = str(board)
    headers = (f"-I{ROOT}/shim", f"-I{ROOT}/tests", f"-I{SYSROOTS}/include")
    linking = (f"-L{board}", "-lOpenCL", "-o", board / "program")
    output(compiler(NATIVE), "-D_GNU_SOURCE", "-g", *headers, SOURCES / source, *linking)
    return board / "program"


@ON_EACH
def test_it_needs_only_musl(user, architecture):
    release = unpack(user, f"{architecture}-musl")
    shim = release / "lib/libgpushim.so"
    assert shim.stat().st_size < LARGEST_SHIM
    for binary in (shim, release / "libexec/gpushim-probe"):
        listing = output("readelf", "-W", "--dynamic", "--segments", binary)
        assert re.findall(r"NEEDED.*\[(.*)\]", listing) == ["libc.so"]
        assert "GNU_RELRO" in listing and re.search(r"GNU_STACK .* RW ", listing)


@ON_EACH
def test_a_repair_and_leaks_linked_and_by_dlsym(user, architecture):
    release = unpack(user, f"{architecture}-musl")
    board = build_for_a_board(user, f"{architecture}-musl", None)
    bare = launcher(architecture, LD_LIBRARY_PATH=board)
    shim = launcher(architecture, LD_LIBRARY_PATH=board, LD_PRELOAD=release / "lib/libgpushim.so")
    for how in ([], ["dlsym"]):
        assert user.run(*bare, board / "app", *how, shim=False).stdout == "-54\n"
        assert user.run(*shim, board / "app", *how, shim=False).stdout == "0\n"
        command = (*launcher(architecture), release / "bin/shimreport", "--json")
        report = json.loads(user.run(*command, shim=False).stdout)
        assert [repair["strategy"] for repair in report["repairs"]] == ["virtualise"]
        assert report["errors"] == []
        stacks = {leak["bytes"]: places(leak) for leak in report["leaks"]}
        assert stacks.keys() == {1, 2, 1536}
        assert stacks[1][:2] == [at("on_a_board.c", "linked"), at("on_a_board.c", "main")]
        assert stacks[2][0] == at("on_a_board.c", "looked-up")
        assert at("on_a_board.c", "cuda") in stacks[1536]


def test_every_way_to_end_is_recorded(user):
    """musl tells an exit handler no status."""
    shim = unpack(user, NATIVE) / "lib/libgpushim.so"
    program = on_a_board(user, "outcomes.c")
    for arguments, status, words in [
        (["works"], 0, "Nothing is wrong"),
        (["exits", 7], 7, "status 7"),
        (["skips_handlers", 8], 8, "status 8"),
        (["crashes_in_a_call", 1], -11, "inside clGetDeviceInfo"),
    ]:
        user.run(program, *arguments, status=status, LD_PRELOAD=shim)
        summary = unwrapped(user.shimreport().stdout)
        assert words in summary
        assert ("Nothing is wrong" in summary) == (status == 0)


def test_run_with_either_release_and_with_both(user):
    for_glibc, for_musl = unpack(user, "x86_64"), unpack(user, NATIVE)
    program = on_a_board(user, "outcomes.c")

    def run(release, *command, **options):
        return user.run(release / "bin/shimreport", "run", "--", *command, shim=False, **options)

    result = run(for_musl, program, "works")
    assert "Nothing is wrong" in result.stdout + result.stderr
    refusal = unwrapped(run(for_glibc, program, "works", status=2).stderr)
    assert re.search("is built for musl on x86-64, but .* is for glibc on x86-64", refusal)
    refusal = unwrapped(run(for_musl, "true", status=2).stderr)
    assert re.search("is built for glibc on x86-64, but .* is for musl on x86-64", refusal)

    (for_glibc / "lib/musl").mkdir()
    shutil.copy(for_musl / "lib/libgpushim.so", for_glibc / "lib/musl")
    for command in ([program], ["env", "A=1", program]):
        result = run(for_glibc, *command, "works")
        assert "Nothing is wrong" in result.stdout + result.stderr


@pytest.fixture
def board(user):
    doctor = [unpack(user, NATIVE) / "bin/shimreport", "doctor"]
    return Board(user, compiler(NATIVE), vendor_object(NATIVE), doctor)


def test_doctor_cures_a_wrong_name(board):
    wrong_name_and_no_icd_loader(board)


def test_doctor_cures_a_missing_dependency(board):
    needed = board.dependency(board.sdk / "libGAL.so")
    board.driver(board.searched / "libOpenCL.so.1", needs=needed)
    board.assert_cured(f"it needs libGAL.so, which is at {needed}", "--libraries", board.sdk)


def test_doctor_names_a_driver_for_glibc(board):
    board.cc = "cc"
    source = board.user.write("glibc.c", "void argp_help(); void *used = argp_help;")
    driver = board.driver(board.searched / "libOpenCL.so.1", needs=source)
    assert board.problem(f"{driver} cannot be loaded: it was built for Android or for") is None
