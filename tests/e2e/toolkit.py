"""The real CUDA toolkit, where there is one."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, SOURCES

NVCC = shutil.which("nvcc") or shutil.which("nvcc", path=ROOT / "build/toolkit/bin")
needs_toolkit = pytest.mark.skipif(not NVCC, reason="no nvcc; scripts/fetch-toolkit installs it")


def toolkit_file(pattern):
    return next((Path(NVCC).resolve().parents[1] / "targets").glob(f"*/{pattern}"))


def nvcc(user, *flags, source=SOURCES / "sample.cu", name="sample"):
    """Many tests want the same program, and nvcc takes seconds, so the programs are kept."""
    command = [str(word) for word in (NVCC, "-g", "-Wno-deprecated-gpu-targets", source, *flags)]
    key = hashlib.sha256(repr((command, Path(source).read_text())).encode()).hexdigest()
    kept, program = ROOT / "build/nvcc-cache" / key, user.folder / name
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        unfinished = kept.with_suffix(f".{os.getpid()}")
        subprocess.run([*command, "-o", unfinished], check=True)
        unfinished.rename(kept)
    shutil.copy(kept, program)
    return program
