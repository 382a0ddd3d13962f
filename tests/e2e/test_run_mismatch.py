"""shimreport run, for a program that the library was not built for."""

import struct

import pytest
from harness import SHIM, unwrapped

pytestmark = pytest.mark.unsanitized  # a sanitizer's build has no library for the other programs
MACHINE_OFFSET, RISC_V = 18, 243


def program(user, *options):
    source = user.write("p.c", 'int puts(const char *); int main(void) { return puts("ran") < 0; }')
    user.run("cc", source, *options, "-o", "p", shim=False)
    return user.folder / "p"


def complaint(user, *command, status):
    result = user.shimreport("run", "--", *command, status=status)
    return result.stdout, unwrapped(result.stderr)


@pytest.mark.parametrize(
    "linker, words, advice",
    [
        ("/lib/ld-musl-x86_64.so.1", "musl", "Use the release for that system"),
        ("/lib/ld-uClibc.so.0", "another C library", "supports only glibc and musl"),
    ],
)
@pytest.mark.parametrize("way", ["directly", "by env", "by a script"])
def test_another_c_library(user, linker, words, advice, way):
    path = program(user, f"-Wl,--dynamic-linker={linker}")
    script = user.write("script", f"#!/usr/bin/env {path}\n")
    script.chmod(0o755)
    command = {"directly": [path], "by env": ["env", "A=1", path], "by a script": [script]}[way]
    printed, message = complaint(user, *command, status=2)
    assert printed == ""
    assert f"{path} is built for {words} on " in message
    assert f"but {SHIM} is for glibc on " in message and advice in message


@pytest.mark.parametrize(
    "command",
    [
        ["timeout", "60", "bin/p"],
        ["env", "-u", "A", "bin/p"],
        ["sh", "-c", "cd . && bin/p; true"],
        ["./start"],
        ["sh", "beside.sh"],
    ],
    ids=" ".join,
)
def test_a_program_behind_a_wrapper_gets_a_warning(user, command):
    """The wrapper may only read the file, so it is run."""
    path = program(user, "-Wl,--dynamic-linker=/lib/ld-musl-none.so.1")
    path.rename(user.write("bin/p", ""))
    user.write("start", '#!/bin/sh\nexec "$(dirname "$0")"/bin/p "$@"\n').chmod(0o755)
    user.write("beside.sh", "HERE=.\n$HERE/bin/p\n")
    _, message = complaint(user, *command, status=None)
    assert message.count("bin/p is built for musl on ") == 1
    assert "If the command runs it, it will not start" in message


def for_risc_v(user):
    path = program(user)
    contents = bytearray(path.read_bytes())
    struct.pack_into("<H", contents, MACHINE_OFFSET, RISC_V)
    path.write_bytes(contents)
    return path


def test_the_gate_does_not_pass_a_program_that_cannot_be_seen(user):
    gated = ("run", "--fail-on", "leaks", "--", "true")
    result = user.shimreport(*gated, for_risc_v(user), status=2)
    assert "--fail-on cannot judge" in result.stderr
    user.shimreport(*gated, program(user), status=0)


def test_another_architecture(user):
    path = for_risc_v(user)
    _, message = complaint(user, path, status=None)
    assert f"{path} is built for glibc on RISC-V, but {SHIM} is for glibc on " in message
    assert "Its calls will not be seen" in message


def test_a_static_program_runs_with_a_warning(user):
    printed, message = complaint(user, program(user, "-static"), status=0)
    assert printed.startswith("ran\n") and "is linked statically" in message


def test_a_program_that_matches_gets_no_warning(user):
    printed, message = complaint(user, program(user), status=0)
    assert printed.startswith("ran\n")
    assert "is built for" not in message and "statically" not in message


def test_a_cut_program_is_left_to_the_system(user):
    path = program(user)
    path.write_bytes(path.read_bytes()[:70])
    _, message = complaint(user, path, status=None)
    assert "is built for" not in message and "is linked statically" not in message
