"""cuda.core: finds gprint's headers for NVRTC, and attaches each library in every context."""

import ctypes
import gc
import importlib
import os
from pathlib import Path
from typing import Any

from .._prefix import include_dir
from .common import attach_or_warn, logs, wrapped, wraps

# By id: each ObjectCode that logs, its image, and the ids of the contexts where it is attached.
_libraries: dict[int, tuple[Any, bytes, set[int]]] = {}


def hook(core: Any) -> None:
    @wraps(core.ProgramOptions, "__post_init__")
    def find_headers(original: Any, options: Any) -> None:
        paths = options.include_path or []
        paths = [paths] if isinstance(paths, str) else paths
        options.include_path = list(dict.fromkeys([*paths, include_dir()]))
        original(options)

    @wraps(core.Device, "set_current")
    def set_current(original: Any, *args: Any, **kwargs: Any) -> Any:
        earlier = original(*args, **kwargs)
        _attach_all()
        return earlier

    def get_kernel(original: Any, code: Any, *args: Any, **kwargs: Any) -> Any:
        kernel = original(code, *args, **kwargs)
        if id(code) not in _libraries:
            is_path = isinstance(code.code, str | os.PathLike)
            if logs(image := Path(code.code).read_bytes() if is_path else bytes(code.code)):
                _libraries[id(code)] = (code, image, set())
        _attach_all()
        return kernel

    # This class refuses `setattr`, so its dictionary is changed, as CPython's C API allows.
    [members] = gc.get_referents(vars(core.ObjectCode))
    members["get_kernel"] = wrapped(core.ObjectCode.get_kernel, get_kernel)
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(core.ObjectCode))


def _attach_all() -> None:
    """Attaches the libraries in the current context, if there is one."""
    if not _libraries:
        return
    driver: Any = importlib.import_module("cuda.bindings.driver")
    _, context = driver.cuCtxGetCurrent()
    if not context or not int(context):
        return
    _, context_id = driver.cuCtxGetId(context)
    for code, image, contexts in list(_libraries.values()):
        if context_id not in contexts:
            contexts.add(context_id)
            # It fails on a GPU that the code is not for, and then so would a launch.
            error, module = driver.cuLibraryGetModule(code.handle)
            if not error:
                attach_or_warn(int(module), image)
