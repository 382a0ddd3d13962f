"""The parts of the shim that differ on Arm, under qemu-user: its unwinder and its spare stack."""

import pytest
from harness import ROOT, SOURCES
from test_release import SYSROOTS, TRIPLETS, launcher, output, unpack, vendor_object
from test_stacks import CASES, assert_stacks


class Board:
    """Programs for one architecture, on the fake vendor library and with its release."""

    def __init__(self, user, name, *flags):
        self.user = user
        shim = unpack(user, name) / "lib/libgpushim.so"
        self.launcher = launcher(name, None, user.folder, shim)
        self.cc = [f"{TRIPLETS[name]}-gcc", "-D_GNU_SOURCE", "-O2", "-g", "-funwind-tables", *flags]
        self.cc += [
            f"-I{folder}" for folder in (ROOT / "shim", ROOT / "tests", SYSROOTS / "include")
        ]
        output(*self.cc, "-shared", vendor_object(name), "-o", user.folder / "libOpenCL.so")

    def build(self, program):
        folder = self.user.folder
        output(
            *self.cc, SOURCES / f"{program}.c", f"-L{folder}", "-lOpenCL", "-o", folder / program
        )

    def run(self, *command, **variables):
        for trace in self.user.traces():
            trace.unlink()
        return self.user.run(*self.launcher, *command, shim=False, **variables)


@pytest.mark.parametrize(
    "name, flag",
    [("aarch64", "-mbranch-protection=standard"), ("armhf", "-mthumb"), ("armhf", "-marm")],
)
def test_stacks_that_mislead(user, name, flag):
    board = Board(user, name, flag)
    board.build("odd_stacks")
    for case, (count, callers) in CASES.items():
        print(case)
        board.run("odd_stacks", *case.split())
        # 32-bit Arm has no one form of frame pointer to guess at.
        is_lost = name == "armhf" and case in ("no_tables", "generated")
        assert_stacks(user.report(), count, [] if is_lost else callers)
