"""The real CUDA toolkit, where there is one."""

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
    command = [NVCC, "-g", "-Wno-deprecated-gpu-targets", source, *flags, "-o", user.folder / name]
    subprocess.run([str(word) for word in command], check=True)
    return user.folder / name
