"""The hosts of the end-to-end tests, built with Debian's musl-gcc, on the null driver."""

import pytest
import test_extensions
from harness import BUILD, ROOT, SOURCES, at, places
from test_interruptions import assert_all_went_on, play
from test_musl import NATIVE
from test_release import SYSROOTS, compiler, output, unpack
from test_small_stacks import REVERSING, STACK, kernel

# musl lacks these. The scenarios that need the first three are not run.
LACKED = [
    *(f"-Wl,--defsym={name}context=0" for name in ("get", "make", "swap")),
    "-DTEMP_FAILURE_RETRY(call)=({ long r; while ((r = (call)) == -1 && errno == EINTR); r; })",
]


@pytest.fixture
def shim(user):
    return unpack(user, NATIVE) / "lib/libgpushim.so"


def build(user, name, *arguments):
    """Optimised, so that there is no chain of frame pointers to follow."""
    headers = (f"-I{ROOT}/shim", f"-I{ROOT}/tests", f"-I{SYSROOTS}/include")
    flags = ("-D_GNU_SOURCE", "-O1", "-g", "-fPIC", *headers)
    output(compiler(NATIVE), *flags, *arguments, "-o", user.home / name)
    return user.home / name


def host(user, source, *flags):
    driver = build(user, "libnullcl.so", "-shared", *(ROOT / "tests/drivers").glob("null*.c"))
    return build(user, "host", SOURCES / source, driver, *LACKED, *flags)


def test_cancellation_signals_and_jumps(user, shim):
    app = host(user, "interrupted.c")
    meddler = build(user, "meddler.so", "-shared", SOURCES / "meddler.c")
    for scenario, repairs in [
        ("is_cancelled_in_the_driver", 1),
        ("is_cancelled_in_a_repair", 2),
        ("is_cancelled_in_a_callback", 1),
        ("jumps_out_of_the_driver", 1),
        ("jumps_out_of_a_repair", 1),
    ]:
        play(user, scenario, app=app, preload=f"{shim}:{meddler}", GPUSHIM_MEMORY_BUDGET=1000)
        assert_all_went_on(user, repairs)


def test_each_child_goes_on_with_its_own_trace(user, shim):
    play(user, "forks_while_a_thread_allocates", 10, app=host(user, "forking.c"), preload=shim)
    report = user.report(".")
    assert len(report["processes"]) == 11
    assert (
        sum(leak["count"] for leak in report["leaks"] if leak["bytes"] == 77 * leak["count"]) == 11
    )


def test_a_fold_on_a_small_stack(user, shim):
    """The tool is the workstation's, for glibc, so it must not inherit the preload."""
    source = user.write("k.cl", kernel("t[511 - get_local_id(0)]", statement=REVERSING))
    command = (host(user, "small_stack.c"), "thread", source)
    result = user.run(*command, LD_PRELOAD=shim, GPUSHIM_FOLD=BUILD / "gpushim-fold")
    status, _, used = map(int, result.stdout.split())
    assert status == 0 and used < STACK
    report = user.report()
    assert [repair["strategy"] for repair in report["repairs"]] == ["fold"]
    assert at("small_stack.c", "buffer") in [places(leak)[0] for leak in report["leaks"]]


def test_linked_extensions_in_a_program_that_opens_no_library(user, shim):
    app = host(user, "extensions.c", "-DLINKED")
    for scenario in ("import", "usm"):
        user.run(app, scenario, "leak", LD_PRELOAD=shim)
        assert test_extensions.held(user.report()) == test_extensions.LEAKS[scenario]


def test_stacks_without_an_index_and_a_disk_that_cannot_reserve(user, shim):
    """A library stands in for a file system such as UBIFS. So many sites make the trace grow."""
    refusing = user.write("refusing.c", "int posix_fallocate(void) { return 95; }")
    preload = f"{shim}:{build(user, 'refusing.so', '-w', '-shared', refusing)}"
    app = host(user, "lifetimes.c")
    assert "GNU_EH_FRAME" not in output("readelf", "--segments", app)
    user.run(app, "many_sites", 1000, LD_PRELOAD=preload)
    report = user.report()
    assert (len(report["leaks"]), report["warnings"]) == (1000, [])


def test_run_finds_the_library_for_a_program_behind_a_wrapper(user, shim):
    both = unpack(user, "x86_64")
    (both / "lib/musl").mkdir()
    shim.rename(both / "lib/musl" / shim.name)
    script = user.write("start.sh", f"timeout 600 {host(user, 'outcomes.c')} works\n")
    result = user.run(both / "bin/shimreport", "run", "--", "sh", script, shim=False)
    assert "Nothing is wrong" in result.stdout + result.stderr
