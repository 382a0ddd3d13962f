"""Installed in each way, the product does its main job with the checkout out of reach."""

import json
import re
import shutil
import subprocess

import pytest
from harness import APPS, DRIVERS, NULL_DRIVER, PYTHON, ROOT, SOURCES, unwrapped
from test_release import DEBIAN, DIST, output, unpack

# In a mount namespace of its own, a command finds the folders before "--" empty.
HIDE = 'while [ "$1" != -- ]; do mount -t tmpfs none "$1" || exit; shift; done; shift; exec "$@"'


@pytest.fixture(autouse=True)
def shared_kernels(user, tmp_path_factory):
    """PoCL's usual cache is in the checkout."""
    user.env["POCL_CACHE_DIR"] = str(tmp_path_factory.getbasetemp().parent / "pocl")


def assert_does_the_main_job(user, prefix, libraries, hidden=(ROOT,), can_fold=True):
    """The test's own driver and programs are copied out first."""
    user.env.update(
        PYTHONPATH="", OCL_ICD_VENDORS=shutil.copy(DRIVERS / "libsimboard.so", user.home)
    )
    app = shutil.copy(SOURCES / "normalize.py", user.folder)
    shimreport = prefix / "bin/shimreport"

    def run(*command, **variables):
        apart = ["unshare", "--map-root-user", "--mount", "sh", "-c", HIDE, "sh", *hidden, "--"]
        return user.run(*apart, "env", *command, shim=False, **variables).stdout

    assert run("find", *hidden, "-mindepth", 1) == ""
    bare = run("LD_PRELOAD=libgpushim.so", PYTHON, app, LD_LIBRARY_PATH=libraries)
    assert bare == "the result equals the CPU's: True\n"
    assert re.search(r"minmaxloc +1024 +256 +rebuild", run(shimreport, "run", PYTHON, app))
    assert "allows groups of 1024, but only 256 work" in unwrapped(run(shimreport, "doctor"))

    # This program has a kernel that must be folded, and releases nothing.
    host = shutil.copy(APPS / "fold_host-null", user.folder)
    shutil.copy(NULL_DRIVER, user.folder)
    command = (shimreport, "run", "--trace=host.trace", host, "launch")
    run(*command, status=None, LD_LIBRARY_PATH=user.folder)
    report = json.loads(run(shimreport, "--json", "host.trace"))
    assert [repair["strategy"] for repair in report["repairs"]] == (["fold"] if can_fold else [])
    frames = [frame for leak in report["leaks"] for frame in leak["stack"]]
    assert any(frame["function"] == "new_kernel" and frame["line"] for frame in frames)


def test_from_a_tarball(user):
    release = unpack(user, "x86_64").rename(user.home / "a prefix")
    assert_does_the_main_job(user, release, release / "lib", can_fold=False)


def test_from_the_deb(user):
    (package,) = DIST.glob("*_amd64.deb")
    output("dpkg", "-x", package, user.home)
    assert_does_the_main_job(user, user.home / "usr", user.home / "usr/lib/x86_64-linux-gnu")


def test_the_packages_are_well_formed():
    packages = [next(DIST.glob(f"*_{architecture}.deb")) for architecture in DEBIAN.values()]
    subprocess.run(["lintian", "--fail-on", "error", *packages], check=True)
    for package in packages:
        needs = set(re.findall(r"lib[a-z]+", output("dpkg", "-f", package, "Depends")))
        assert needs >= {"libc", "libclang", "libdw", "libglib", "libjansson"}


def test_from_a_fresh_clone_built_with_clang(user):
    clone, prefix = user.home / "clone", user.home / "prefix"
    output("git", "clone", "-q", ROOT.as_uri(), clone)
    make = [
        "make",
        "-s",
        "-j2",
        "-C",
        clone,
        "CC=clang",
        "CFLAGS=-O0",
        f"PREFIX={prefix}",
        "WERROR=-Werror",
    ]
    user.run(*make, "install", "DESTDIR=/", shim=False)
    assert_does_the_main_job(user, prefix, prefix / "lib", hidden=[ROOT, clone])
    assert "GPUSHIM_TRACE" in (prefix / "share/man/man7/gpushim.7").read_text()
    assert re.fullmatch(r"shimreport [\d.]+\n", output(prefix / "bin/shimreport", "--version"))

    completing = f". {prefix}/share/bash-completion/completions/shimreport; "
    completing += "COMP_WORDS=(shimreport archs --dev); COMP_CWORD=2; "
    assert (
        output("bash", "-c", completing + f"_shimreport {prefix}/bin/shimreport; echo $COMPREPLY")
        == "--device\n"
    )

    user.run(*make, "uninstall", "DESTDIR=/", shim=False)
    assert [path for path in prefix.rglob("*") if path.is_file()] == []
