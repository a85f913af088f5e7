"""printf, logging and asserts for CUDA kernels that Python launches."""

from ._capture import capture
from ._errors import Error, KernelError, LossWarning, UnroutedWarning
from ._installation import attach, install, sync
from ._installation import load_ipython_extension as load_ipython_extension
from ._log import Fault, Log, Loss, Site, Table, read
from ._prefix import cmake_dir, include_dir, library_dir

__all__ = [
    "Error",
    "Fault",
    "KernelError",
    "Log",
    "Loss",
    "LossWarning",
    "Site",
    "Table",
    "UnroutedWarning",
    "attach",
    "capture",
    "cmake_dir",
    "include_dir",
    "install",
    "library_dir",
    "read",
    "sync",
]
