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
from ._logger import Logger, logger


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
    folder, process = tempfile.mkdtemp(prefix="gprint-"), os.getpid()
    dump = os.fsencode(Path(folder, "capture.gplog"))
    try:
        library().gprint_python_begin_recording(own.interpreter, dump, *pairs(given))
    except BaseException:
        shutil.rmtree(folder)
        raise
    ending = None
    try:
        yield log
    except BaseException as error:
        ending = error
        raise
    finally:
        # A child that was forked within the block leaves the capture to its parent.
        if os.getpid() == process:
            with contextlib.ExitStack() as afterwards:
                afterwards.callback(shutil.rmtree, folder)
                afterwards.callback(_finish, own, dump, log)
                own.settle(ending)


def _finish(own: Logger, dump: bytes, log: Log) -> None:
    try:
        library().gprint_python_end_recording(own.interpreter, dump)
    except Error as error:
        raise Error(f"{error}; set TMPDIR to a folder with room for the capture") from None
    finally:
        # The file outlives its name for as long as the log, or a table of it, reads it.
        file = os.open(dump, os.O_RDONLY)
        log._fill([(Path(f"/proc/self/fd/{file}"), "capture")], _Descriptor(file))


class _Descriptor:
    """Closes a file when nothing refers to it any more."""

    def __init__(self, file: int) -> None:
        weakref.finalize(self, os.close, file)
