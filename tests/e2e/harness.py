"""Runs programs as a user would, each test in a home of its own."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import sanitizer

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("BUILD", ROOT / "build"))
SOURCES = ROOT / "tests/apps"
APPS = ROOT / "build/apps"
DRIVERS = ROOT / "build/drivers"
SHIM = BUILD / "libgpushim.so"
SHIMREPORT = BUILD / "shimreport"
NULL_DRIVER = DRIVERS / "libnullcl.so"
FAKE_CUDA = DRIVERS / "cuda"
PYTHON = sys.executable
SANITIZE = os.environ.get("SANITIZE", "")
POCL_VARIABLES = {
    # Shared, since PoCL's compiler is most of the tests' time. Programs cannot see it.
    "POCL_CACHE_DIR": str(ROOT / "build/pocl-cache"),
    "POCL_WORK_GROUP_SPECIALIZATION": "0",
}


def _preload():
    """A sanitizer's runtime must come first in a program that was built without it."""
    runtimes = {"address": "libasan.so", "thread": "libtsan.so"}
    paths = [
        subprocess.check_output(["cc", f"-print-file-name={runtime}"], text=True).strip()
        for name, runtime in runtimes.items()
        if name in SANITIZE
    ]
    # The runtime looks up the C++ library's functions only once, as it starts.
    return ":".join([*paths, str(SHIM), *(["libstdc++.so.6"] if paths else [])])


PRELOAD = _preload()


def line_of(file, mark):
    """The number of the line that has the comment "at: mark"."""
    lines = (SOURCES / file).read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if re.search(rf"at: {mark}( |$)", line))
    return number


def places(entry, key="stack"):
    return [(Path(frame["file"]).name, frame["line"]) for frame in entry[key] if frame["file"]]


def at(file, mark):
    return (file, line_of(file, mark))


def shim_lines(result):
    return [line for line in result.stderr.splitlines() if line.startswith("gpushim: ")]


def unwrapped(text):
    return " ".join(text.split())


class User:
    def __init__(self, home):
        self.home = home
        self.folder = home / "work"
        self.log = home / "board.log"
        for name in ("work", "cache", "tmp"):
            (home / name).mkdir()
        self.env = {
            "PATH": "/usr/bin:/bin",
            "HOME": str(home),
            "TMPDIR": str(home / "tmp"),
            "XDG_CACHE_HOME": str(home / "cache"),
            "LC_ALL": "C.UTF-8",
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONPATH": str(SOURCES),
            "OCL_ICD_VENDORS": str(DRIVERS / "libsimboard.so"),
            "SIMBOARD_LOG": str(self.log),
            **POCL_VARIABLES,
        }

    def environment(self, shim, variables):
        env = {**self.env, **{name: str(value) for name, value in variables.items()}}
        if shim:
            env.setdefault("LD_PRELOAD", PRELOAD)
            env["ASAN_OPTIONS"] = sanitizer.options(self.home)
        return env

    def run(self, *command, shim=True, status=0, **variables):
        if command[0] != SHIMREPORT:
            self.log.write_text("")
        result = subprocess.run(
            [str(word) for word in command],
            env=self.environment(shim, variables),
            cwd=self.folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=600,
        )
        assert status in (None, result.returncode), result.stdout + result.stderr
        return result

    def start(self, *command, shim=True, **variables):
        return subprocess.Popen(
            [str(word) for word in command],
            env=self.environment(shim, variables),
            cwd=self.folder,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )

    def python(self, source, *arguments, **options):
        return self.run(PYTHON, self.write("app.py", source), *arguments, **options)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def shimreport(self, *arguments, **options):
        return self.run(SHIMREPORT, *arguments, shim=False, **options)

    def report(self, *arguments):
        return json.loads(self.shimreport("--json", *arguments).stdout)

    def traces(self):
        return sorted(self.folder.glob("*.trace"))

    def witnessed(self, event):
        """What the simulated board itself saw in the last run: "ran", "refused" or "built"."""
        pairs = (line.split(" ", 1) for line in self.log.read_text().splitlines())
        return [name for what, name in pairs if what == event]
