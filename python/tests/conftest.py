"""The tests use the installed wheel. Those of a whole process run a script."""

import ctypes
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import gprint

HERE = Path(__file__).parent
PROGRAMS = Path(sys.executable).parent


def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


def pytest_collection_modifyitems(items):
    on_gpu = [item for item in items if item.path.parent.name == "gpu"]
    if on_gpu and not has_gpu():
        for item in on_gpu:
            item.add_marker(pytest.mark.skip(reason="there is no GPU"))


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("kernels") / "kernels.so"
    emucc = Path(gprint.library_dir()).parent / "bin/gprint-emucc"
    command = [emucc, "--no-check", "-shared", "-Xcompiler=-fPIC", "kernels.cu", "-o", path]
    subprocess.run(command, cwd=HERE, check=True)
    return path


@pytest.fixture(scope="session")
def kernels(library):
    return ctypes.CDLL(library)


class Scripts:
    """Runs scripts in a folder of their own, with caches of their own."""

    def __init__(self, folder, prelude=""):
        self.folder, self.prelude = folder, prelude

    def start(self, code, **variables):
        (self.folder / "script.py").write_text(self.prelude + textwrap.dedent(code))
        caches = "TRITON_CACHE_DIR CUPY_CACHE_DIR TORCHINDUCTOR_CACHE_DIR TORCH_EXTENSIONS_DIR"
        variables |= {name: str(self.folder / name.lower()) for name in caches.split()}
        return subprocess.Popen(
            [sys.executable, "script.py"],
            cwd=self.folder,
            env=os.environ | {"TMPDIR": str(self.folder)} | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def __call__(self, code, status=0, **variables):
        process = self.start(code, **variables)
        try:
            stdout, stderr = process.communicate(timeout=150)
        finally:
            process.kill()
        assert process.returncode == status, stdout[-2000:] + stderr[-5000:]
        return stdout, stderr


@pytest.fixture
def run(tmp_path):
    return Scripts(tmp_path)


@pytest.fixture
def run_emulated(tmp_path, library):
    prelude = f"import ctypes, os, sys, gprint\nkernels = ctypes.CDLL({str(library)!r})\n"
    return Scripts(tmp_path, prelude)
