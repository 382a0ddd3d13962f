"""Groups that do not divide the global size get the meaning that OpenCL 2.0 gives them."""

import shutil

import pytest
from drivers import Driver
from harness import PYTHON, ROOT, SOURCES
from test_repair import reason, repairs

pytestmark = pytest.mark.engine("oclgrind")

# Two have one kernel and group, and differ only in what is left over. One has no whole group.
LAUNCHES = ["ids:757:8", "ids:9x5x7:4x2x3:3x0x11", "mirror:9x5x7:4x2x3:3x0x11", "mirror:3x9:5x4",
            "sum:103:32:7", "sum:65:32:7", "sum:14x7:8x4", "sum:103:32:7"]  # fmt: skip


def outcomes(user, options, launches, **variables):
    return user.run(PYTHON, SOURCES / "ranges.py", options, *launches, **variables).stdout.split()


def strategies(user):
    return {repair["kernel"]: repair["strategy"] for repair in user.report()["repairs"]}


def test_on_a_simulated_board_whose_limit_they_break_too(user):
    launches = ["ids:757:8", "sum:200:128"]
    user.env["SIMBOARD"] = "coral,limit=20"
    assert outcomes(user, "", launches, shim=False) == ["-54"] * 2
    assert outcomes(user, "", launches) == ["right"] * 2
    assert sorted(repairs(user)) == [("fold", [19], 1), ("virtualise", [1], 1)]


@pytest.mark.parametrize(
    "name, options",
    [
        ("oclgrind", "-cl-std=CL2.0"),
        pytest.param("intel", "-cl-std=CL2.0", marks=pytest.mark.other_drivers),
    ],
)
def test_the_same_as_on_a_driver_that_has_them(user, name, options):
    driver = Driver(name, user)
    assert outcomes(user, options, LAUNCHES, **driver.unrestricted()) == ["right"] * len(LAUNCHES)
    assert outcomes(user, options, LAUNCHES, **driver.limited(7)) == ["right"] * len(LAUNCHES)
    assert driver.complaints() == ""
    assert strategies(user) == {"ids": "virtualise", "mirror": "fold", "sum": "fold"}
    assert sum(count for _, _, count in repairs(user)) == len(LAUNCHES)


@pytest.mark.other_drivers
def test_on_rusticl_which_lacks_them(user):
    rusticl = Driver("rusticl", user)
    launches = LAUNCHES[1:5]
    assert outcomes(user, "", launches, **rusticl.unrestricted()) == ["-54"] * len(launches)
    assert outcomes(user, "", launches, **rusticl.variables) == ["right"] * len(launches)


def test_a_kernel_that_was_folded_before_they_were_known_is_not_used_for_them(user):
    script = """
import hard_kernels, lab
kernel = lab.kernel(hard_kernels.source_of("reduction_in_a_helper"), "reduction_in_a_helper")
kernel.set_arg(0, out := lab.words(512))
assert lab.launch(kernel, [100], [96]) == -54
"""
    rules = shutil.copytree(ROOT / "tests/samples/folded-2", user.home / "folded")
    user.python(script, GPUSHIM_FOLD="off", GPUSHIM_RULES=rules)
    assert reason(user).endswith("gpushim-fold is not at hand")
