"""Faults in a board's set-up, planted round a fake vendor library.

Each case checks that doctor names the fault, runs the command that it prints, and checks that
doctor then measures the library's limit. The tests of the release run the same cases under qemu.
"""

import re
import shlex
import subprocess

from harness import unwrapped

# Shell syntax in every path. Running any of it would leave a file called "ran".
AWKWARD = 'it\'s a "sdk" `touch ran` *é &'
FOUND_LIMIT = "heavy kernel: groups of up to 96 work (it reports 256; refuses more with -54)"
E_MACHINE, EM_RISCV = 18, 243


def problems_in(output):
    """Each problem's words, with its command or None."""
    listed = re.findall(r"^\d+\. +(.*(?:\n {3,4}\S.*)*)(?:\n {7}(.*))?", output, re.M)
    return [(unwrapped(words), command or None) for words, command in listed]


def says(text, words):
    """A long path may be broken across lines."""
    return "".join(words.split()) in "".join(text.split())


class Board:
    def __init__(self, user, cc, vendor_object, doctor):
        self.user, self.cc, self.vendor_object = user, cc, vendor_object
        self.top = user.home / AWKWARD
        self.vendors, self.searched, self.sdk = (
            self.top / name for name in ("vendors", "lib", "sdk")
        )
        for folder in (self.vendors, self.searched, self.sdk):
            folder.mkdir(parents=True)
        self.doctor = [str(word) for word in doctor]
        user.env.update(OCL_ICD_VENDORS=str(self.vendors), LD_LIBRARY_PATH=str(self.searched))

    def link(self, path, *arguments):
        path.parent.mkdir(exist_ok=True)
        subprocess.run([self.cc, "-shared", "-Wl,-Bsymbolic", *arguments, "-o", path], check=True)
        return path

    def driver(self, path, needs=None, exports="global: *;"):
        script = self.user.write("exports", f"{{ {exports} }};")
        needed = ["-Wl,--no-as-needed", needs] if needs else []
        return self.link(
            path, self.vendor_object, "-pthread", f"-Wl,--version-script={script}", *needed
        )

    def dependency(self, path, name=None):
        return self.link(path, "-xc", "/dev/null", f"-Wl,-soname,{name or path.name}")

    def register(self, library, ending=b"\n"):
        (self.vendors / "vendor.icd").write_bytes(bytes(library) + ending)

    def examine(self, *options, after="true"):
        script = f"{after} && {shlex.join([*self.doctor, *map(str, options)])}"
        return self.user.run("sh", "-c", script, shim=False).stdout

    def problem(self, words, *options):
        """The command for the one problem that has these words."""
        output = self.examine(*options)
        assert FOUND_LIMIT not in output
        found = [command for text, command in problems_in(output) if says(text, words)]
        assert len(found) == 1, output
        return found[0]

    def assert_cured(self, words, *options):
        output = self.examine(after=self.problem(words, *options))
        assert FOUND_LIMIT in output and not says(output, words)
        assert not list(self.user.home.rglob("ran"))


def for_another_architecture(path, machine=EM_RISCV):
    data = bytearray(path.read_bytes())
    data[E_MACHINE : E_MACHINE + 2] = machine.to_bytes(2, "little")
    path.write_bytes(data)
    return path


def no_icd_file(board):
    driver = board.driver(board.searched / "libacme-g52.so.1")
    board.assert_cured(f"{driver} has no ICD file")


def wrong_name_in_the_icd_file(board):
    driver = board.driver(board.sdk / "libmali-bifrost.so")
    board.register(board.sdk / "libmali.so")
    board.assert_cured(f"There is a driver at {driver}", "--libraries", board.sdk)


def wrong_name_and_no_icd_loader(board):
    # Empty files hide the loader, on a system that has one.
    for name in ("libOpenCL.so", "libOpenCL.so.1"):
        (board.searched / name).touch()
    driver = board.driver(board.searched / "libOpenCL.so.1.2")
    board.assert_cured(f"{driver} has the wrong name")


def dependency_in_a_folder_that_is_not_searched(board):
    needed = board.dependency(board.sdk / "extra/libGAL.so")
    board.register(board.driver(board.sdk / "libvendor.so", needs=needed))
    board.assert_cured(f"it needs libGAL.so, which is at {needed}")


def wrong_architecture(board):
    board.register(for_another_architecture(board.driver(board.sdk / "libvendor.so")))
    assert board.problem("another architecture: it is built for riscv") is None
    board.driver(board.searched / "libvendor.so")
    board.assert_cured("another architecture: it is built for riscv")


CASES = [
    no_icd_file,
    wrong_name_in_the_icd_file,
    wrong_name_and_no_icd_loader,
    dependency_in_a_folder_that_is_not_searched,
    wrong_architecture,
]

NOBODY, VIDEO = 65534, 44
# Stands for sudo, and has usermod change the accounts under the folder that holds this script.
SUDO = '#!/bin/sh\ntool=$1; shift; exec /usr/sbin/$tool --prefix "$(dirname "$0")" "$@"\n'


def assert_group_is_cured(folder, doctor, **variables):
    """Needs root. Any user must be able to reach `folder`, and to run `doctor`."""
    node = folder / "galcore"
    node.touch()
    node.chmod(0o660)
    subprocess.run(["chgrp", str(VIDEO), node], check=True)
    (folder / "etc").mkdir()
    (folder / "etc/passwd").write_text(f"nobody:x:{NOBODY}:{NOBODY}::/:/bin/sh\n")
    (folder / "etc/group").write_text(f"video:x:{VIDEO}:\n")
    (folder / "sudo").write_text(SUDO)
    (folder / "sudo").chmod(0o755)

    def log_in():
        is_member = "nobody" in (folder / "etc/group").read_text()
        output = subprocess.check_output(
            [*doctor, "--nodes", folder],
            env={"PATH": "/usr/bin:/bin", **variables},
            cwd=folder,
            user=NOBODY,
            group=NOBODY,
            extra_groups=[VIDEO] if is_member else [],
            text=True,
        )
        assert f"Node {node}: mode 660, group {VIDEO}" in output
        return [problem for problem in problems_in(output) if "may not open /" in problem[0]]

    ((words, command),) = log_in()
    assert f"may not open {node}, since nobody is not in the group video" in words
    subprocess.run(["sh", "-c", command], env={"PATH": f"{folder}:/usr/bin:/bin"}, check=True)
    assert log_in() == []
