"""Which launches are captured, the limits, and the folder. The null driver runs no kernels."""

import os
import stat

import captures
import pytest
from captures import saved
from harness import APPS, SHIMREPORT, shim_lines

APP = APPS / "captured-null"
REPAIRS = ["add"] * 5


def run(user, what="repairs", before=(), **variables):
    variables.setdefault("GPUSHIM_TRACE", "x.trace")
    return user.run(*before, APP, "repeats", GPUSHIM_CAPTURE=what, **variables)


def kernels(user):
    return sorted(one.launch.kernel for one in saved(user))


def lines_with(result, words):
    return [line for line in shim_lines(result) if words in line]


def test_nothing_is_captured_by_default(user):
    user.run(APP, "repeats")
    assert list(user.folder.iterdir()) == user.traces()


def test_each_kernel_build_and_geometry_gets_its_first_launches(user):
    run(user)
    kinds = [(vars(one.launch)["global"][0], one.unit[0].options) for one in saved(user)]
    assert kinds == [(1024, ""), (512, ""), (1024, ""), (512, ""), (1024, "-DOTHER")]


@pytest.mark.parametrize(
    ("what", "expected"),
    [
        ("", []),
        (" Off ", []),
        ("failures", []),
        ("REPAIRS", REPAIRS),
        ('"Repairs , failures,"', REPAIRS),
        ("\u201crepair\u201d\r", REPAIRS),
        ("on", REPAIRS),
        ("pla*", ["place"] * 2),
        ("'nothing' 'pl?ce'", ["place"] * 2),
        ("repairs; place", [*REPAIRS, "place", "place"]),
        ("repairs,add", REPAIRS),
    ],
)
def test_the_setting_as_people_type_it(user, what, expected):
    run(user, what)
    assert kernels(user) == expected


def test_a_misspelt_keyword_is_pointed_out(user):
    assert len(lines_with(run(user, "repiars"), "did you mean repairs?")) == 1


@pytest.mark.unsanitized
def test_run_has_an_option_for_it(user):
    user.run(SHIMREPORT, "run", "--capture", "repairs", "--", APP, "repeats", shim=False)
    assert kernels(user) == REPAIRS


def test_the_folder_is_private_and_says_what_it_holds(user):
    result = run(user, before=["sh", "-c", 'umask 0; exec "$@"', "sh"])
    folder = user.folder / "x.trace.captures"
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()} == {0o600}
    assert "holds the program's data" in (folder / "README.txt").read_text()
    (line,) = lines_with(result, "holds the program's data")
    assert str(folder) in line


def test_a_folder_that_was_there_is_made_private_and_links_in_it_are_not_followed(user):
    folder = user.folder / "x.trace.captures"
    folder.mkdir()
    folder.chmod(0o777)
    (folder / "README.txt").symlink_to(user.write("precious", "kept"))
    run(user)
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert (user.folder / "precious").read_text() == "kept"
    assert kernels(user) == REPAIRS


@pytest.mark.parametrize("planted", ["link", "file", "fifo"])
def test_something_else_in_the_folders_place_gives_one_line(user, planted):
    place = user.folder / "x.trace.captures"
    elsewhere = user.home / "tmp"
    if planted == "link":
        place.symlink_to(elsewhere)
    else:
        os.mknod(place, {"file": stat.S_IFREG, "fifo": stat.S_IFIFO}[planted] | 0o600)
    (line,) = lines_with(run(user), "captures")
    assert "it is a link or a file" in line
    assert not list(elsewhere.iterdir())


def test_a_disk_that_fills_up_gives_one_line_and_leaves_no_broken_file(user):
    """The limit on a file's size stands in for the disk. It is above the trace's size."""
    result = user.run(
        *("prlimit", f"--fsize={8 * 2**20}", APPS / "captured-null", "large"), GPUSHIM_CAPTURE="add"
    )
    (line,) = lines_with(result, "cannot write captures")
    assert "File too large" in line
    assert [path.name for path in user.folder.glob("*.captures/*")] == ["README.txt"]


def test_without_a_trace_it_says_why_nothing_is_saved(user):
    (line,) = lines_with(run(user, GPUSHIM_TRACE="off"), "captures")
    assert "GPUSHIM_TRACE" in line
    assert not list(user.folder.iterdir())


def test_the_limit_on_the_count(user):
    result = run(user, "repairs,failures", GPUSHIM_CAPTURE_COUNT=3)
    assert len(saved(user)) == 3
    assert len(lines_with(result, "Raise GPUSHIM_CAPTURE_COUNT")) == 1
    assert not lines_with(run(user, GPUSHIM_CAPTURE_COUNT=5), "GPUSHIM_CAPTURE_COUNT")
    assert kernels(user) == REPAIRS


@pytest.mark.parametrize("limit", [100, 6000, 30000])
def test_the_limit_on_bytes(user, limit):
    result = run(user, GPUSHIM_CAPTURE_BYTES=limit)
    assert sum(one.path.stat().st_size for one in saved(user)) <= limit
    assert len([one for one in saved(user) if not one.obstacle]) == limit // 13000
    assert 1 <= len(lines_with(result, "GPUSHIM_CAPTURE_BYTES")) <= 2


def test_a_trace_that_is_replaced_takes_its_captures_with_it(user):
    run(user)
    notes = user.write("x.trace.captures/notes.txt", "mine")
    run(user, "place")
    assert kernels(user) == ["place"] * 2
    assert notes.exists()


def test_a_forked_child_has_captures_of_its_own(user):
    user.run(APP, "forks", GPUSHIM_CAPTURE="repairs")
    counts = [len(list(user.folder.glob(f"{t.name}.captures/*.capture"))) for t in user.traces()]
    assert sorted(counts) == [1, 2]
    assert len({one.origin.run for one in saved(user)}) == 2


def test_the_manual_is_enough_to_write_the_same_bytes(user):
    run(user)
    data = saved(user)[0].path.read_bytes()
    assert captures.encode(captures.decode(data)) == data
