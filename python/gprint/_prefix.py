"""The library, headers and programs that the wheel holds."""

import functools
import hashlib
import os
import sys
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
PREFIX = PACKAGE / "prefix"


def include_dir() -> str:
    """The folder that holds `gprint/gprint.cuh`."""
    return str(PREFIX / "include")


def library_dir() -> str:
    """The folder that holds libgprint."""
    return str(PREFIX / "lib")


def cmake_dir() -> str:
    """The folder of the CMake package, for `gprint_DIR` or `CMAKE_PREFIX_PATH`."""
    return str(PREFIX / "lib/cmake/gprint")


@functools.cache
def build_id() -> str:
    """A hash of all that goes into kernels, for the keys of the frameworks' caches."""
    digest = hashlib.sha256()
    for pattern in ("_native.*.so", "_frameworks/*.py", "prefix/include/**/*.cuh"):
        for path in sorted(PACKAGE.glob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


def run_viewer() -> None:
    """The command `gprint`."""
    os.execv(PREFIX / "bin/gprint", sys.argv)


def run_emucc() -> None:
    """The command `gprint-emucc`."""
    os.execv(PREFIX / "bin/gprint-emucc", sys.argv)
