"""libgprint's functions. Each call releases the interpreter's lock."""

import ctypes
import functools
import os
from collections.abc import Mapping
from ctypes import c_bool, c_char_p, c_int, c_size_t, c_uint64, c_void_p

from ._errors import Error, KernelError
from ._prefix import PREFIX

# Each function's result and arguments. Those with no result given return a `gprint_status`.
_RESULTS = {
    "last_error": c_char_p,
    "detail_before_wait": c_void_p,
    "detail_after_wait": None,
    "python_take": c_int,
    "python_print_taken": c_bool,
    "python_is_behind": c_bool,
    "python_forget": None,
    "python_end_process": None,
}
_ARGUMENTS: dict[str, list[type]] = {
    "last_error": [],
    "set": [c_void_p, c_char_p, c_char_p],
    "attach_module": [c_void_p, c_void_p, c_char_p, c_size_t],
    "detail_before_wait": [c_void_p],
    "detail_after_wait": [c_void_p, c_int],
    "python_open": [c_void_p, c_size_t, c_void_p, c_void_p],
    "python_take": [c_void_p, c_uint64, c_void_p, c_void_p],
    "python_print_taken": [c_void_p],
    "python_is_behind": [c_void_p],
    "python_begin": [c_void_p, c_size_t, c_void_p],
    "python_wait": [c_void_p, c_uint64, c_void_p],
    "python_forget": [c_void_p],
    "python_end_process": [],
    "python_begin_recording": [c_void_p, c_char_p, c_void_p, c_size_t],
    "python_end_recording": [c_void_p, c_char_p],
}
_ERRORS: dict[int, type[Exception]] = {
    1: ValueError,
    2: ValueError,
    4: KernelError,
    5: KernelError,
    6: KernelError,
}


def _raise_unless_ok(status: int) -> None:
    if status != 0:
        raise _ERRORS.get(status, Error)(library().gprint_last_error().decode())


@functools.cache
def library() -> ctypes.CDLL:
    """libgprint. If an extension has loaded a copy, it is that one, so that there is one host."""
    try:
        loaded = ctypes.CDLL("libgprint.so.0", mode=os.RTLD_NOLOAD)
    except OSError:
        loaded = ctypes.CDLL(str(PREFIX / "lib/libgprint.so.0"))
    if not hasattr(loaded, "gprint_python_open"):
        raise Error(
            "an extension has loaded an older libgprint; call gprint.install() before importing it"
        )
    for name, arguments in _ARGUMENTS.items():
        function = getattr(loaded, f"gprint_{name}")
        function.argtypes = arguments
        function.restype = _RESULTS.get(name, _raise_unless_ok)
    return loaded


def setting_text(value: object) -> bytes:
    """A setting's value as its variable would give it. None is the default."""
    if isinstance(value, bool):
        value = int(value)
    elif isinstance(value, list | tuple):
        value = ",".join(map(str, value))
    return b"" if value is None else str(value).encode()


def pairs(settings: Mapping[str, object]) -> tuple[ctypes.Array[c_char_p], int]:
    """Names and values in turn, and their number."""
    texts = [setting_text(part) for pair in settings.items() for part in pair]
    return (c_char_p * len(texts))(*texts), len(texts)
