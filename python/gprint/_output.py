"""Shows the logger's output through Python's own streams and `logging`."""

import contextlib
import inspect
import json
import logging
import sys
import traceback
from collections.abc import Callable
from typing import TextIO

_STDOUT, _STDERR = 1, 2
_LEVELS = {"ERROR": 40, "WARN": 30, "INFO": 20, "DEBUG": 10, "TRACE": 5}


def put_kernels_first(catch_up: Callable[[], None]) -> bool:
    """Has each write to stdout and stderr show first what kernels have written.

    That covers any way of waiting. Returns whether either stream was new to it.
    """
    return _hook_write(sys.stdout, catch_up) | _hook_write(sys.stderr, catch_up)


def _hook_write(stream: TextIO | None, catch_up: Callable[[], None]) -> bool:
    if stream is None or hasattr(stream.write, "puts_kernels_first"):
        return False
    write = stream.write

    def write_after_kernels(text: str) -> int:
        # `logging` holds a lock here that a kernel's record would need. So may a stream that has
        # replaced this one and writes to it, so that one takes over the task.
        caller = sys._getframe().f_back
        is_logging = caller is not None and caller.f_globals.get("__name__") == "logging"
        is_current = stream is sys.stdout or stream is sys.stderr
        if not is_logging and (is_current or put_kernels_first(catch_up)):
            catch_up()
        return write(text)

    vars(write_after_kernels).update(puts_kernels_first=True, is_plain=inspect.isbuiltin(write))
    try:
        vars(stream)["write"] = write_after_kernels
    except TypeError:
        return False
    return True


def is_untouched(stream: int) -> bool:
    """Whether the stream is still the process's own, so that libgprint can write in its place.

    If so, it has been flushed.
    """
    ours, own = (sys.stdout, sys.__stdout__) if stream == _STDOUT else (sys.stderr, sys.__stderr__)
    if stream not in (_STDOUT, _STDERR) or own is None or ours is not own:
        return False
    try:
        own.flush()
    except (OSError, ValueError):
        return False
    return own.encoding == "utf-8" and getattr(own.write, "is_plain", False)


def show(stream: int, text: str) -> None:
    """Shows a piece from `gprint_python_take`. It raises nothing, since no caller would hear."""
    try:
        if stream in (_STDOUT, _STDERR):
            _write(sys.stdout if stream == _STDOUT else sys.stderr, text)
        else:
            _log(text)
    except BrokenPipeError:
        # The reader has all it wants, as with `| head`.
        pass
    except Exception:
        with contextlib.suppress(Exception):
            cause = traceback.format_exc(limit=0)
            _write(sys.__stderr__, f"gprint: this could not be shown: {cause}{text}")


def _write(stream: TextIO | None, text: str) -> None:
    if stream is None:
        return
    try:
        stream.write(text)
    except UnicodeEncodeError as error:
        stream.write(text.encode(error.encoding, "backslashreplace").decode(error.encoding))
    stream.flush()


def _coordinates(index: list[int]) -> str:
    return "({},{},{})".format(*index) if any(index[1:]) else str(index[0])


def _log(line: str) -> None:
    record = json.loads(line)
    logger, level = logging.getLogger(f"gprint.{record['target']}"), _LEVELS[record["level"]]
    block, thread = record["block"], record["thread"]
    message = f"block {_coordinates(block)} thread {_coordinates(thread)}: {record['message']}"
    if not logger.hasHandlers():
        # Until it is configured, `logging` would hide all below a warning.
        _write(sys.stderr, f"{record['level']:5} {message}\n")
    elif logger.isEnabledFor(level):
        extra = {"block_index": block, "thread_index": thread, "values": record["values"]}
        place = record["file"], record["line"]
        logger.handle(logger.makeRecord(logger.name, level, *place, message, (), None, extra=extra))
