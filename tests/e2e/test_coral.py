"""OpenCV's minmaxloc on the simulated Coral."""

import pytest
from harness import PYTHON, SOURCES, places, shim_lines

ERROR = "CL_INVALID_WORK_GROUP_SIZE (-54)"
NORMALIZE = (PYTHON, SOURCES / "normalize.py")


def assert_cured(user, result):
    assert result.stdout == "the result equals the CPU's: True\n"
    assert ERROR not in result.stderr
    assert "minmaxloc" in user.witnessed("ran")
    repairs = [(r["kernel"], r["strategy"], r["count"]) for r in user.report()["repairs"]]
    assert repairs == [("minmaxloc", "rebuild", 1)]


def test_a_cache_warmed_without_the_shim(user):
    before = user.run(*NORMALIZE, shim=False)
    assert ERROR in before.stdout
    assert "'minmaxloc', dims=1, globalsize=1024x1x1, localsize=1024x1x1" in before.stdout

    assert_cured(user, user.run(*NORMALIZE))
    assert_cured(user, user.run(*NORMALIZE))
    assert set(user.witnessed("built")) == {"binary"}

    assert user.run(*NORMALIZE, shim=False).stdout == before.stdout
    assert set(user.witnessed("built")) == {"binary"}


def test_a_cold_cache(user):
    first = user.run(*NORMALIZE)
    assert_cured(user, first)
    assert (
        "gpushim: minmaxloc asks for groups of 1024, but the kernel allows 256. "
        "Repaired: rebuild, at 256." in shim_lines(first)
    )
    assert_cured(user, user.run(*NORMALIZE))
    assert ERROR in user.run(*NORMALIZE, shim=False).stdout


@pytest.mark.parametrize("variable", ["OPENCV_OPENCL_CACHE_DIR", "XDG_CACHE_HOME"])
def test_opencv_keeps_its_cache_elsewhere(user, variable):
    (user.home / ".cache").mkdir()
    user.env[variable] = str(user.home / "not there yet")
    user.run(*NORMALIZE, shim=False)
    assert_cured(user, user.run(*NORMALIZE))


def test_a_compiler_that_rejects_the_probe(user):
    assert_cured(user, user.run(*NORMALIZE, SIMBOARD="coral,fragile=1"))


@pytest.mark.parametrize("board", ["coral", "coral,units=4", "coral,units=4,limit=224"])
def test_values_and_positions_equal_the_cpus(user, board):
    result = user.run(PYTHON, SOURCES / "extremes.py", SIMBOARD=board)
    assert result.stdout == "70 cases, 0 wrong\n"
    assert user.witnessed("ran").count("minmaxloc") == 70


@pytest.mark.parametrize(
    "mode, reason",
    [("off", "repairs are off"), ("dry-run", "this is a dry run; rebuild would use groups of 256")],
)
def test_repairs_can_be_withheld(user, mode, reason):
    result = user.run(*NORMALIZE, GPUSHIM_REPAIR=mode)
    assert ERROR in result.stdout
    assert reason in result.stderr
    report = user.report()
    assert report["repairs"] == []
    (error,) = report["errors"]
    assert (error["code"], places(error)[0]) == (-54, ("normalize.py", 7))
    assert report["findings"][0]["title"].startswith("minmaxloc does not run on the GPU")


def test_a_lower_limit_prevents_the_refusal(user):
    user.run(*NORMALIZE, GPUSHIM_MAX_WORK_GROUP=256)
    assert user.witnessed("refused") == []
    assert "minmaxloc" in user.witnessed("ran")


def test_suggested_rules_prevent_the_refusal(user):
    user.run(*NORMALIZE, GPUSHIM_REPAIR="off")
    rules = user.write("board.rules", user.shimreport("rules", "suggest").stdout)
    user.run(*NORMALIZE, GPUSHIM_REPAIR="off", GPUSHIM_RULES=rules)
    assert user.witnessed("refused") == []
    assert "minmaxloc" in user.witnessed("ran")
