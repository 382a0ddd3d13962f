"""doctor finds what is wrong with a machine's set-up, and its commands cure it."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest
from harness import BUILD, DRIVERS, NULL_DRIVER, SHIMREPORT, unwrapped
from setups import (
    CASES,
    FOUND_LIMIT,
    NOBODY,
    Board,
    assert_group_is_cured,
    for_another_architecture,
    problems_in,
    says,
)

pytestmark = pytest.mark.engine("oclgrind")
needs_root = pytest.mark.skipif(os.getuid() != 0, reason="only root can be another user")
EM_386 = 3
E_SHOFF, E_SHNUM_AND_SHSTRNDX = slice(40, 48), slice(60, 64)
# Replaces the fake driver's function. Its one device is also its platform.
STARTS_BY_CALLING = """void {0}(void);
int clGetDeviceIDs(void *, unsigned long long, unsigned, void *, unsigned *);
int clGetPlatformIDs(unsigned room, void *list, unsigned *count)
{{ {0}(); return clGetDeviceIDs(0, -1, room, list, count); }}
"""


@pytest.fixture
def board(user):
    return Board(user, "cc", DRIVERS / "vendor.o", [SHIMREPORT, "doctor"])


@pytest.fixture
def open_folder():
    """Has doctor and a driver, for any user."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        for file in (SHIMREPORT, BUILD / "gpushim-probe", DRIVERS / "libnullicd.so"):
            shutil.copy(file, name)
        yield Path(name)


def stand_in(board, *names):
    """Commands that would change this machine only log their arguments."""
    for name in names:
        board.user.write(f"bin/{name}", f'#!/bin/sh\necho {name} "$@" >>commands\n').chmod(0o755)
    board.user.write("bin/sudo", '#!/bin/sh\nexec "$@"\n').chmod(0o755)
    board.user.env["PATH"] = f"{board.user.folder}/bin:/usr/bin:/bin"


def driver_that_calls(board, function, path):
    start = board.user.write("start.c", STARTS_BY_CALLING.format(function))
    return board.link(path, "-fPIC", "-Wl,-z,muldefs,-z,lazy", start, board.vendor_object)


def commands_of(board, cure):
    board.user.run("sh", "-c", cure, shim=False)
    return (board.user.folder / "commands").read_text().splitlines()


@pytest.mark.parametrize("case", CASES)
def test_a_planted_fault(board, case):
    case(board)


def test_a_path_that_a_terminal_cannot_show(board):
    folder = board.sdk / os.fsdecode(b"\x1b[2J\t\xff$(touch ran)%s")
    board.driver(folder / "libvendor.so")
    assert board.problem("has no ICD file", "--libraries", board.sdk).isprintable()
    board.assert_cured("has no ICD file", "--libraries", board.sdk)


def test_an_icd_file_from_windows(board):
    board.register(board.driver(board.sdk / "libvendor.so"), ending=b"\r\n")
    board.assert_cured("has more than the driver's name")


def test_an_icd_file_from_powershell(board):
    driver = board.driver(board.user.folder / "libvendor.so")
    (board.vendors / "vendor.icd").write_text(f"{driver}\r\n", encoding="utf-16")
    board.assert_cured("has more than the driver's name")


def test_a_driver_too_old_for_the_icd_loader(board):
    old = "local: clGetExtensionFunctionAddress*;"
    driver = board.driver(board.searched / "libvendor.so", exports=old)
    board.assert_cured(f"{driver} has the wrong name or place: programs get /")


def test_a_driver_that_the_icd_loader_passes_over(board):
    """It works, but does not list cl_khr_icd."""
    silent = board.user.write("silent.c", "int clGetPlatformInfo(void) { return -30; }")
    driver = board.link(board.sdk / "libvendor.so", "-Wl,-z,muldefs", silent, board.vendor_object)
    board.register(driver)
    board.assert_cured("which cannot lead to it")


def test_a_driver_that_only_an_icd_loader_can_call(board):
    stand_in(board, "apt-get")
    for name in ("libOpenCL.so", "libOpenCL.so.1"):
        (board.searched / name).touch()
    only = "global: clGetExtensionFunctionAddress; local: *;"
    board.register(board.driver(board.sdk / "libvendor.so", exports=only))
    cure = board.problem("needs an ICD Loader")
    assert commands_of(board, cure) == ["apt-get install ocl-icd-libopencl1"]


def test_a_dependency_that_lacks_its_link(board):
    needed = board.dependency(board.sdk / "libGAL.so.6.4.2", "libGAL.so.6")
    board.driver(board.searched / "libOpenCL.so.1", needs=needed)
    board.user.env["LD_LIBRARY_PATH"] += f":{board.sdk}"
    board.assert_cured(f"it needs libGAL.so.6, which is at {needed}")


def test_a_dependency_that_is_not_installed(board):
    stand_in(board, "apt-get")
    needed = board.dependency(board.user.folder / "libacme-dri2.so.0")
    board.register(board.driver(board.sdk / "libvendor.so", needs=needed))
    cure = board.problem("it needs libacme-dri2.so.0, which is not installed")
    assert commands_of(board, cure) == ["apt-get install libacme-dri2-0"]
    for_another_architecture(Path(shutil.copy(needed, board.searched)))
    board.problem(f"({board.searched}/libacme-dri2.so.0 is for riscv")


def test_a_dependency_in_an_unusual_place(board):
    needed = board.dependency(board.user.folder / "libGAL.so")
    board.register(board.driver(board.sdk / "libvendor.so", needs=needed))
    search = board.problem("it needs libGAL.so, which is in none of the usual folders")
    nearby = search.replace("find / ", "find . ")
    assert board.user.run("sh", "-c", nearby, shim=False).stdout == "./libGAL.so\n"
    board.assert_cured("it needs libGAL.so", "--libraries", needed.parent)


@pytest.mark.unsanitized  # the cure is a preload, which would come before the sanitizer
@pytest.mark.parametrize("has_spaces", [True, False])
def test_a_dependency_that_the_driver_does_not_name(board, has_spaces):
    user = board.user.write("user.c", "extern int acme_table; int *used = &acme_table;")
    board.register(board.driver(board.sdk / "libvendor.so", needs=user))
    assert board.problem("the symbol acme_table, which no library here has") is None
    folder = board.top / "window" if has_spaces else board.user.folder
    owner = board.link(folder / "libwindow.so.0", board.user.write("owner.c", "int acme_table;"))
    board.assert_cured(f"acme_table, which is in {owner}", "--libraries", board.user.folder)


def test_a_driver_without_section_headers(board):
    driver = board.driver(board.searched / "libvendor.so")
    data = bytearray(driver.read_bytes())
    data[E_SHOFF], data[E_SHNUM_AND_SHSTRNDX] = bytes(8), bytes(4)
    driver.write_bytes(data)
    board.assert_cured(f"{driver} has no ICD file")


def test_the_two_usual_names_lead_to_different_libraries(board):
    """OpenCV opens libOpenCL.so, which the machine's ICD Loader has."""
    board.driver(board.searched / "libOpenCL.so.1")
    other = board.searched / "libOpenCL.so"
    other.symlink_to(subprocess.check_output(["cc", "-print-file-name=libOpenCL.so"]).strip())
    (cure,) = (cure for words, cure in problems_in(board.examine()) if "leads to no GPU" in words)
    assert "leads to no GPU" not in unwrapped(board.examine(after=cure))
    assert other.samefile(board.searched / "libOpenCL.so.1")


def test_a_link_that_was_copied_as_text(board):
    needed = board.dependency(board.searched / "libGAL.so.6.4.2", "libGAL.so.6")
    board.register(board.driver(board.sdk / "libvendor.so", needs=needed))
    (board.searched / "libGAL.so.6").write_text(needed.name)
    board.assert_cured("libGAL.so.6: file too short")


def test_a_driver_for_a_newer_system(board):
    def runtime(version):
        script = board.user.write("versions", f"{version} {{ *; }};")
        source = board.user.write("runtime.c", "int acme_table;")
        options = ("-Wl,-soname,libacme++.so.6", f"-Wl,--version-script={script}")
        return board.link(board.searched / "libacme++.so.6", source, *options)

    user = board.user.write("user.c", "extern int acme_table; int *used = &acme_table;")
    board.register(board.link(board.sdk / "libvendor.so", user, runtime("ACME_3.4.32")))
    runtime("ACME_3.4.30")
    assert board.problem("was built for a newer system") is None


def test_a_driver_for_android(board):
    bionic = board.dependency(board.user.folder / "libc.so")
    board.register(board.link(board.sdk / "libGLES_mali.so", "-Wl,--no-as-needed", bionic))
    assert board.problem("built for Android or for another C library than glibc") is None


@pytest.mark.unsanitized  # the cure is a preload, which would come before the sanitizer
@pytest.mark.parametrize("name", ["libvendor.so", "libOpenCL.so.1"])
def test_a_driver_that_calls_a_function_of_a_library_that_it_does_not_name(board, name):
    board.register(driver_that_calls(board, "acme_connect", board.searched / name))
    defines = board.user.write("owner.c", "void acme_connect(void) {}")
    owner = board.link(board.searched / "libwindow.so.0", defines)
    board.assert_cured(f"acme_connect, which is in {owner}")


def test_one_driver_that_crashes_stops_the_others(board):
    board.register(board.driver(board.sdk / "libvendor.so"))
    stale = driver_that_calls(board, "abort", board.sdk / "libstale.so")
    (board.vendors / "stale.icd").write_text(f"{stale}\n")
    board.assert_cured(f"{stale} crashed (Aborted) as it started")


@pytest.mark.parametrize("is_named", [False, True])
def test_a_driver_that_crashes_is_not_put_to_use(board, is_named):
    driver = driver_that_calls(board, "abort", board.searched / "libstale.so")
    if is_named:
        board.register(board.sdk / driver.name)
    problems = problems_in(board.examine())
    assert any(says(words, driver.name) for words, _ in problems)
    assert not any(driver.name in (cure or "") for _, cure in problems)


def test_a_namesake_that_is_no_driver_is_not_offered(board):
    board.dependency(board.searched / "libvendor.so")
    board.register(board.sdk / "libvendor.so")
    board.problem("Install that driver, or stop naming it")


def test_a_driver_for_another_c_library_is_neither_offered_nor_set_aside(board):
    bionic = board.dependency(board.user.folder / "libc.so")
    board.driver(board.top / "android/libvendor.so", needs=bionic)
    board.register(Path("libvendor.so"))
    assert board.problem("built for Android", "--libraries", board.top) is None
    board.driver(board.searched / "libnative.so")
    assert board.problem("has no ICD file", "--libraries", board.top).endswith("/native.icd'")


def test_a_dependency_for_another_c_library_is_not_offered(board):
    bionic = board.dependency(board.user.folder / "libc.so")
    needed = board.dependency(board.user.folder / "libGAL.so")
    board.link(board.sdk / "libGAL.so", "-Wl,--no-as-needed", bionic)
    board.register(board.driver(board.sdk / "libvendor.so", needs=needed))
    assert board.problem("is for Android or another C library").startswith("find ")
    board.assert_cured(f"which is at {needed}", "--libraries", needed.parent)


def test_a_dependency_beside_the_c_library_of_an_sdk(board):
    needed = board.dependency(board.sdk / "libGAL.so")
    board.dependency(board.sdk / "libc.so.6")
    board.register(board.driver(board.sdk / "libvendor.so", needs=needed))
    board.assert_cured(f"it needs libGAL.so, which is at {needed}")


def test_an_icd_file_with_a_relative_path(board):
    board.driver(board.user.folder / "libvendor.so")
    board.register(Path("../" + board.user.folder.name) / "libvendor.so")
    (cure,) = (cure for words, cure in problems_in(board.examine()) if "relative path" in words)
    assert FOUND_LIMIT in board.examine(after=f"{cure} && cd /")


@pytest.mark.unsanitized  # the shim would come before the sanitizer
def test_a_shim_that_cannot_be_kept_out_is_not_taken_for_the_driver(board):
    board.register(board.driver(board.sdk / "libvendor.so"))
    shutil.copy(BUILD / "libgpushim.so", board.user.folder / "renamed.so")
    output = board.examine(after="export LD_PRELOAD=./renamed.so")
    assert "No OpenCL driver was checked" in unwrapped(output) and "simboard:" not in output
    assert not list(board.user.folder.glob("*.trace"))


def test_a_driver_that_was_cut_short_is_not_blamed_on_the_icd_loader(board):
    driver = board.driver(board.sdk / "libvendor.so")
    board.register(driver)
    os.truncate(driver, 9000)
    (cure,) = (cure for _, cure in problems_in(board.examine()) if cure)
    assert "crashed" not in board.examine(after=cure)


def test_an_icd_file_that_names_the_icd_loader(board):
    board.driver(board.searched / "libvendor.so")
    board.register(Path("libOpenCL.so.1"))
    board.assert_cured("is not a driver that an ICD Loader can use")


def test_a_damaged_library_is_named(board):
    for name in ("libOpenCL.so", "libOpenCL.so.1", "libcuda.so.1"):
        (board.searched / name).write_text("a link that was copied as text")
    text = unwrapped(board.examine())
    for name in ("libOpenCL.so.1", "libcuda.so.1"):
        assert f"cannot be loaded: {board.searched / name}: file too short" in text


def test_a_cuda_driver_for_another_architecture(board):
    driver = for_another_architecture(board.dependency(board.searched / "libcuda.so.1"))
    board.problem(f"{driver} is for another architecture")


def test_a_32_bit_driver_on_a_64_bit_system(board):
    stand_in(board, "apt-get", "dpkg")
    for_another_architecture(board.driver(board.searched / "libvendor.so"), EM_386)
    assert commands_of(board, board.problem("it is built for i386")) == [
        "dpkg --add-architecture i386",
        "apt-get update",
        "apt-get install ocl-icd-libopencl1:i386",
    ]


def test_an_icd_file_of_a_driver_that_is_gone(board):
    board.register(board.sdk / "libgone.so")
    output = board.examine(after=board.problem("Install that driver, or stop naming it"))
    assert "libgone" not in output
    (cure,) = (cure for words, cure in problems_in(output) if "there is no .icd file" in words)
    listing = board.user.run("sh", "-c", f"{cure} && clinfo -l", shim=False).stdout
    assert "Portable Computing Language" in listing


def test_a_sound_set_up_gets_no_command(board):
    board.register(board.driver(board.sdk / "libvendor.so"))
    output = board.examine()
    assert FOUND_LIMIT in output
    assert [cure for _, cure in problems_in(output) if cure] == []


def test_a_copy_of_a_driver_that_finds_no_device_is_not_blamed(board):
    for name in ("libOpenCL.so.1", "libEGL.so"):
        board.driver(board.searched / name)
    output = unwrapped(board.examine(after="export NULLCL_FAIL=1"))
    assert "finds no device" in output and "wrong name" not in output


def test_a_driver_that_runs_nothing(board):
    shutil.copy(NULL_DRIVER, board.searched / "libOpenCL.so.1")
    output = unwrapped(board.examine())
    assert "it accepts the launches, but their results are wrong" in output
    assert "light kernel: groups of up to 256 are accepted" in output


@needs_root
def test_a_user_who_is_not_in_the_group(open_folder):
    doctor = [open_folder / "shimreport", "doctor"]
    assert_group_is_cured(open_folder, doctor, OCL_ICD_VENDORS=open_folder / "libnullicd.so")


@needs_root
def test_a_node_that_only_root_may_open(open_folder):
    (open_folder / "mali0").touch(0o600)
    # The rule goes to a file here, and the rest runs as it is.
    sudo = open_folder / "sudo"
    sudo.write_text('#!/bin/sh\ncase $1 in tee) cat >rule ;; mkdir) ;; *) exec "$@" ;; esac\n')
    sudo.chmod(0o755)

    def problems():
        output = subprocess.check_output(
            ["./shimreport", "doctor", "--nodes", open_folder],
            env={"OCL_ICD_VENDORS": open_folder / "libnullicd.so"},
            cwd=open_folder,
            user=NOBODY,
            extra_groups=["video"],
            text=True,
        )
        return [cure for words, cure in problems_in(output) if "may not open /" in words]

    (cure,) = problems()
    subprocess.run(
        ["sh", "-c", cure], env={"PATH": f"{open_folder}:/usr/bin"}, cwd=open_folder, check=True
    )
    assert problems() == []
    assert (open_folder / "rule").read_text() == 'KERNEL=="mali0", GROUP="video", MODE="0660"\n'


@needs_root
@pytest.mark.parametrize(
    "closed", ["vendors", "vendors/a.icd", "sdk", "sdk/libvendor.so", "lib/libGAL.so"]
)
def test_a_file_that_only_root_may_read(user, open_folder, closed):
    """As after an installation with a umask of 077."""
    board = Board(user, "cc", DRIVERS / "vendor.o", [])
    needed = board.dependency(open_folder / "lib/libGAL.so")
    driver = board.driver(open_folder / "sdk/libvendor.so", needs=needed)
    (open_folder / "vendors").mkdir()
    (open_folder / "vendors/a.icd").write_text(f"{driver}\n")
    (open_folder / closed).chmod(0o700)

    def examine():
        variables = {"OCL_ICD_VENDORS": open_folder / "vendors", "LD_LIBRARY_PATH": needed.parent}
        command = [open_folder / "shimreport", "doctor"]
        return subprocess.check_output(command, env=variables, user=NOBODY, cwd="/", text=True)

    (cure,) = (cure for _, cure in problems_in(examine()) if cure)
    subprocess.run(["sh", "-c", cure.removeprefix("sudo ")], check=True)
    assert FOUND_LIMIT in examine()


def test_without_the_probe_there_is_no_all_clear(user):
    alone = shutil.copy(SHIMREPORT, user.folder)
    assert "gpushim-probe is missing" in unwrapped(user.run(alone, "doctor", shim=False).stdout)
    assert user.run(alone, "doctor", "--rules", shim=False, status=2).stdout == ""

    probe = Path(shutil.copy(BUILD / "gpushim-probe", user.folder))
    probe.write_bytes(probe.read_bytes().replace(b"/ld-linux", b"/ld-other"))
    text = unwrapped(user.run(alone, "doctor", shim=False).stdout)
    assert "ld-other" in text and "Use the release for this system" in text


@pytest.mark.parametrize("option", ["--libraries=/nowhere", "--launcher=nothing", "--launcher='"])
def test_a_bad_option(user, option):
    assert option.split("=")[0] in user.shimreport("doctor", option, status=2).stderr
