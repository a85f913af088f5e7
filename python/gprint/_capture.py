"""Collecting what kernels log, in place of showing it."""

import contextlib
import os
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path

from ._errors import Error
from ._installation import install
from ._library import library, pairs
from ._log import Log
from ._logger import logger


@contextlib.contextmanager
def capture(
    *,
    level: str | None = None,
    focus: str | None = None,
    sites: str | list[str] | None = None,
    limit: int | str | None = None,
) -> Iterator[Log]:
    """Collects what all the process's kernels log within a `with` block, under these filters.

    It calls `install`, and waits for the kernels at both ends. The log is filled at the end.
    """
    install()
    own, log = logger(), Log()
    filters = {"level": level, "focus": focus, "sites": sites, "limit": limit}
    given = {name: value for name, value in filters.items() if value is not None}
    own.settle()
    folder = tempfile.mkdtemp(prefix="gprint-")
    dump = os.fsencode(Path(folder, "capture.gplog"))
    try:
        library().gprint_python_begin_recording(own.interpreter, dump, *pairs(given))
        try:
            yield log
        except BaseException as ending:
            own.settle(ending)
            raise
        else:
            own.settle()
        finally:
            try:
                library().gprint_python_end_recording(own.interpreter, dump)
            except Error as error:
                raise Error(f"{error}; set TMPDIR to a folder with room for the capture") from None
            finally:
                # The file outlives its name for as long as the log, or a table of it, reads it.
                file = os.open(dump, os.O_RDONLY)
                log._fill([(Path(f"/proc/self/fd/{file}"), "capture")], _Descriptor(file))
    finally:
        shutil.rmtree(folder)


class _Descriptor:
    """Closes a file when nothing refers to it any more."""

    def __init__(self, file: int) -> None:
        weakref.finalize(self, os.close, file)
