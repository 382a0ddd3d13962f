"""The unwinder on stacks that mislead it. tests/release runs the same cases on Arm."""

import pytest
from harness import APPS, at, places

# For each case: how many buffers it leaks, and the lines that must follow those of the leak itself.
CASES = {
    "context": (1, []),
    "dummies 20": (4 * 20 * 24, []),
    "freed_neighbour": (2, []),
    "carved": (1, []),
    "wild_frame_pointer": (1, []),
    "on_the_heap": (1, []),
    "realigned": (1, ["caller-realigned"]),
    "no_tables": (1, ["caller-no_tables"]),
    "generated": (1, ["caller-generated"]),
    **{f"in_a_handler {kind}": (1, ["fault", "caller-in_a_handler"]) for kind in range(4)},
}
WITHOUT_STACK_LIMIT = ("sh", "-c", 'ulimit -s "$(ulimit -H -s)" && exec "$@"', "sh")


def assert_stacks(report, count, callers):
    leaks = [leak for leak in report["leaks"] if leak["kind"] == "buffer"]
    assert sum(leak["count"] for leak in leaks) == count
    for leak in leaks:
        lines = places(leak)
        assert lines[:3] == [at("odd_stacks.c", mark) for mark in ("leak", "realigned", "work")]
        wanted = [at("odd_stacks.c", mark) for mark in callers]
        assert [line for line in lines[3:] if line in wanted] == wanted


# A sanitizer must be told of each change of stack.
@pytest.mark.unsanitized
@pytest.mark.parametrize("case", CASES)
def test_the_line_is_named_and_nothing_unmapped_is_read(user, case):
    user.run(*WITHOUT_STACK_LIMIT, APPS / "odd_stacks-null", *case.split())
    assert_stacks(user.report(), *CASES[case])
