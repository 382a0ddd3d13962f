"""The unwinder on stacks that mislead it. tests/release runs the same cases on Arm."""

import pytest
from harness import APPS, NULL_DRIVER, at, places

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


@pytest.mark.unsanitized  # it measures the C library's heap
def test_a_counter_in_the_frame_pointers_register_costs_no_memory(user):
    user.run(APPS / "odd_stacks-null", "counter_for_a_frame_pointer")


def run_c(user, source, library):
    user.run("cc", "-g", user.write("p.c", source), library, "-o", "p", shim=False)
    user.run("./p", LD_LIBRARY_PATH=library.parent)
    return user.report(*user.traces())["leaks"]


def lines_in_c(leak):
    return [line for file, line in places(leak) if file == "p.c"]


def test_stacks_that_differ_in_one_word_are_told_apart_each_time(user):
    source = """void *clCreateBuffer(void *, long, long, void *, void *);
        void descend(long size, long path, int depth) {
            if (depth == 0) clCreateBuffer(0, 0, size, 0, 0);
            else if (path % 3 == 0) descend(size, path / 3, depth - 1);
            else if (path % 3 == 1) descend(size, path / 3, depth - 1);
            else descend(size, path / 3, depth - 1);
        }
        int main(void) { for (long i = 0; i < 729; i++) descend(i * 7 % 243 + 1, i * 7, 5); }
    """
    assert {leak["bytes"]: lines_in_c(leak) for leak in run_c(user, source, NULL_DRIVER)} == {
        3 * (path + 1): [3, *(4 + path // 3**digit % 3 for digit in reversed(range(5))), 8]
        for path in range(243)
    }


# The stack is captured as the call begins, and recorded after the driver has returned.
@pytest.mark.parametrize(
    ("handler", "stacks"),
    [("clCreateBuffer(0, 0, 2, 0, 0);", [[3], [4]]), ("if (fork()) wait(0);", [[4], [4]])],
)
def test_a_handler_inside_the_driver_leaves_the_call_its_own_stack(user, handler, stacks):
    driver = """#include <signal.h>
        void *clCreateBuffer(void *context, long flags, long size, void *host, int *status) {
            static char handles[3];
            if (size == 1) raise(SIGUSR1);
            *status = 0;
            return handles + size;
        }
    """
    library = user.folder / "libdriver.so"
    user.run("cc", "-shared", "-fPIC", user.write("d.c", driver), "-o", library, shim=False)
    source = f"""#include <sys/wait.h>
        int fork(void); void *clCreateBuffer(void *, long, long, void *, void *);
        void on_signal(int number) {{ {handler} }}
        int main(void) {{ signal(SIGUSR1, on_signal); clCreateBuffer(0, 0, 1, 0, 0); }}
    """
    leaks = run_c(user, source, library)
    assert sorted(lines_in_c(leak)[:1] for leak in leaks for _ in range(leak["count"])) == stacks
