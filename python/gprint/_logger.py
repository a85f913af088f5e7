"""The process's logger, and the thread that shows its output."""

import _thread
import atexit
import ctypes
import enum
import functools
import multiprocessing.util
import os
import threading
from collections.abc import Callable, Mapping
from ctypes import byref, c_bool, c_size_t, c_void_p
from typing import ParamSpec, TypeVar

from . import _output
from ._library import library, pairs, setting_text

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

# The longest call into the library, during which Ctrl-C waits.
_POLL_MILLISECONDS = 50
# How many of those a print waits while nothing is shown. It may hold a lock that showing needs.
_IDLE_POLLS = 20


class Errand(enum.IntEnum):
    """`gprint::process::Errand`."""

    CATCH_UP = 0
    SETTLE = 1
    SYNC = 2
    CLOSE = 3


class Logger:
    """libgprint's logger. One thread shows all its output, so Ctrl-C can't cut a piece short."""

    def __init__(self, settings: Mapping[str, object]) -> None:
        self.interpreter, self.handle = c_void_p(), c_void_p()
        library().gprint_python_open(*pairs(settings), byref(self.interpreter), byref(self.handle))
        self._process = os.getpid()
        self._is_open = True
        self._pieces_shown = 0
        # Jupyter would tie a `threading.Thread`'s output to the cell that started it.
        self._shower = _thread.start_new_thread(self._show_output, ())
        atexit.register(self.close)

    def _show_output(self) -> None:
        start, length = c_void_p(), c_size_t()
        take, print_taken = library().gprint_python_take, library().gprint_python_print_taken
        while self._is_open:
            if stream := take(self.interpreter, 100, byref(start), byref(length)):
                if not (_output.is_untouched(stream) and print_taken(self.interpreter)):
                    _output.show(stream, ctypes.string_at(start, length.value).decode())
                self._pieces_shown += 1
            elif library().gprint_python_is_behind(self.interpreter):
                library().gprint_python_forget(self._begin(Errand.CATCH_UP))

    def _begin(self, errand: Errand) -> c_void_p:
        outcome = c_void_p()
        library().gprint_python_begin(self.interpreter, errand, byref(outcome))
        return outcome

    def run(self, errand: Errand) -> None:
        """Returns once the errand is done, and its output has been shown."""
        if not self._is_open or threading.get_ident() == self._shower:
            return
        outcome, has_ended, idle_polls = self._begin(errand), c_bool(), 0
        try:
            while not has_ended and (errand != Errand.CATCH_UP or idle_polls < _IDLE_POLLS):
                shown = self._pieces_shown
                library().gprint_python_wait(outcome, _POLL_MILLISECONDS, byref(has_ended))
                idle_polls = idle_polls + 1 if shown == self._pieces_shown else 0
        finally:
            library().gprint_python_forget(outcome)

    def catch_up(self) -> None:
        """Shows what kernels have written so far. With nothing to show, it costs a microsecond."""
        if library().gprint_python_is_behind(self.interpreter):
            self.run(Errand.CATCH_UP)

    def settle(self, error: BaseException | None = None) -> None:
        """Waits for the kernels, and shows their output. `error` is what ended the user's code."""
        if isinstance(error, KeyboardInterrupt):
            # The kernel that the user gave up on may never end.
            self.catch_up()
        else:
            self.run(Errand.SETTLE)

    def change(self, name: str, value: object) -> None:
        try:
            library().gprint_set(self.handle, name.encode(), setting_text(value))
        except ValueError as error:
            if "when the logger is made" not in str(error):
                raise
            cure = "restart Python, and give it to the first call of gprint.install"
            raise ValueError(f"{error}; {cure}") from None

    def close(self) -> None:
        if os.getpid() == self._process:
            self.run(Errand.CLOSE)
            self._is_open = False


_lock = threading.Lock()
_logger: Logger | None = None
_settings: dict[str, object] = {}


def _forget_in_child() -> None:
    global _lock, _logger
    _lock, _logger = threading.Lock(), None


def _end_worker() -> None:
    if _logger is not None:
        _logger.close()
    if library.cache_info().currsize:
        library().gprint_python_end_process()


os.register_at_fork(after_in_child=_forget_in_child)
# A worker that `multiprocessing` has forked runs its finalizers, and no exit handler.
multiprocessing.util.register_after_fork(
    _end_worker, lambda end: multiprocessing.util.Finalize(None, end, exitpriority=-100)
)


def logger(**settings: object) -> Logger:
    """This process's logger, with these settings besides the earlier ones."""
    global _logger
    with _lock:
        if _logger is None:
            _logger = Logger(_settings | settings)
            _settings.update(settings)
        for name, value in settings.items():
            if name not in _settings or _settings[name] != value:
                _logger.change(name, value)
                _settings[name] = value
        return _logger


def catch_up() -> None:
    """As `Logger.catch_up`, if this process has a logger."""
    if _logger is not None:
        _logger.catch_up()


def delivering(wait: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Makes a framework's wait for the GPU show the kernels' lines, and the report of a crash."""

    @functools.wraps(wait)
    def wait_and_deliver(*args: _Arguments.args, **kwargs: _Arguments.kwargs) -> _Result:
        waiting, has_failed = library().gprint_detail_before_wait(None), False
        try:
            return wait(*args, **kwargs)
        except Exception:
            has_failed = True
            raise
        finally:
            library().gprint_detail_after_wait(waiting, has_failed)
            catch_up()

    return wait_and_deliver
