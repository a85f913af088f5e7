"""Hooks each framework once it has been imported. None is imported from here.

The hooks reach into the frameworks, so each is only used with the versions that it was made for.
"""

import importlib
import sys
import warnings
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any, NamedTuple

from .._errors import UnroutedWarning


class _Hook(NamedTuple):
    package: str
    """The package whose `__version__` counts."""
    versions: tuple[str, ...]
    function: str
    """Its file here, and its name."""


_TORCH = ("torch", ("2.11",))
# By the module that each needs.
_HOOKS = {
    "triton": _Hook("triton", ("3.6", "3.7", "3.8", "3.9"), "triton.hook"),
    "cuda.core": _Hook("cuda.core", ("1.2", "1.3"), "cuda_core.hook"),
    "numba.cuda": _Hook("numba_cuda", ("0.30",), "numba.hook"),
    "cupy": _Hook("cupy", ("14",), "cupy.hook"),
    "torch": _Hook("torch", ("2",), "torch.hook"),
    "torch.utils.cpp_extension": _Hook(*_TORCH, "torch.hook_extensions"),
    "torch._inductor.async_compile": _Hook(*_TORCH, "torch.hook_compiling"),
    "torch._inductor.runtime.triton_heuristics": _Hook(*_TORCH, "torch.hook_launching"),
}
_refused: set[str] = set()


def _apply(name: str, module: ModuleType) -> None:
    hook = _HOOKS.pop(name, None)
    if hook is None or hook.package in _refused:
        return
    version = str(getattr(sys.modules.get(hook.package), "__version__", "(none)"))
    if not any(f"{version}.".startswith(f"{known}.") for known in hook.versions):
        _refused.add(hook.package)
        known = f"{hook.package} {' or '.join(hook.versions)}"
        warnings.warn(
            f"gprint doesn't know the hooks of {hook.package} {version}, so its kernels keep their "
            f"own printing, and no capture sees them; install {known}, or a newer gprint",
            UnroutedWarning,
            stacklevel=2,
        )
        return
    file, function = hook.function.split(".")
    getattr(importlib.import_module(f".{file}", __name__), function)(module)


class _Finder:
    """Finds a framework's module as the other finders do, and hooks it after it has run."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _HOOKS:
            return None
        others = (other for other in sys.meta_path if other is not self)
        spec = next(filter(None, (other.find_spec(name, path, target) for other in others)), None)
        loader: Any = spec and spec.loader
        if loader:
            run = loader.exec_module

            def run_and_hook(module: ModuleType) -> None:
                run(module)
                _apply(name, module)

            loader.exec_module = run_and_hook
        return spec


_FINDER = _Finder()


def hook_all() -> None:
    """Hooks the frameworks that have been imported, and the others when they are."""
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
    for name in list(_HOOKS):
        if module := sys.modules.get(name):
            _apply(name, module)
