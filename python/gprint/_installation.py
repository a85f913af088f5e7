"""Putting gprint between the frameworks' kernels and Python's output."""

import sys
from typing import Any

from . import _frameworks
from ._library import library
from ._logger import Errand, catch_up, logger
from ._output import put_kernels_first


def install(**settings: object) -> None:
    """Has Triton, Numba, CuPy, cuda.core and PyTorch's extensions print through gprint.

    A setting is named as its `GPRINT_*` variable is: `focus="block=0"`, `prefix=True`. It may be
    called again, and then changes `level`, `focus`, `sites` and `limit`.
    """
    logger(**settings)
    put_kernels_first(catch_up)
    shell = ipython_shell()
    if shell is not None and _end_cell not in shell.events.callbacks["post_run_cell"]:
        shell.events.register("post_run_cell", _end_cell)
    _frameworks.hook_all()


def sync() -> None:
    """Waits for the kernels, and shows all that they logged. A crash is a `KernelError`."""
    logger().run(Errand.SYNC)


def attach(module: int, image: bytes = b"") -> None:
    """Has a `CUmodule` of the current context log. `image` is its PTX or cubin, if you have it."""
    library().gprint_attach_module(logger().handle, int(module), image, len(image))


def ipython_shell() -> Any:
    """The shell of the notebook or the IPython that this runs in, or `None`."""
    return getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()


def load_ipython_extension(_shell: object) -> None:
    """What `%load_ext gprint` calls."""
    install()


def _end_cell(result: Any) -> None:
    logger().settle(getattr(result, "error_in_exec", None))
