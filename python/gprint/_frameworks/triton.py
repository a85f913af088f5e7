"""Triton: routes each kernel's PTX, and attaches its module."""

import importlib
import json
from pathlib import Path
from typing import Any

from .._native import route
from .._prefix import build_id
from . import triton_prints
from .common import attach_or_warn, instances, logs, shown_file, warn_unrouted, wraps


def hook(triton: Any) -> None:
    triton.knobs.runtime.kernel_load_end_hook.add(_attach)

    # Triton's own hook for this has room for one user, and its form varies with the version.
    @wraps(importlib.import_module("triton.backends.nvidia.compiler").CUDABackend, "add_stages")
    def add_stages(original: Any, backend: Any, stages: dict[str, Any], *others: Any) -> None:
        original(backend, stages, *others)
        _route_stages(stages)

    @wraps(importlib.import_module("triton.compiler.compiler"), "get_cache_key")
    def cache_key(original: Any, source: Any, *args: Any, **kwargs: Any) -> str:
        # Triton's own key has a kernel's line, but not its file.
        function = getattr(source, "fn", None)
        written = getattr(function, "fn", None) if "print" in getattr(function, "src", "") else None
        file = shown_file(written.__code__.co_filename) if written else ""
        return f"{original(source, *args, **kwargs)}-gprint-{build_id()}-{file}"

    for function in instances(triton.runtime.JITFunction):
        for kernels, *_ in getattr(function, "device_caches", {}).values():
            if any(_has_calls(kernel.asm.get("ptx", "")) for kernel in kernels.values()):
                kernels.clear()


def _has_calls(code: str) -> bool:
    return "vprintf" in code or "__assertfail" in code


def _route_stages(stages: dict[str, Any]) -> None:
    make_llir, make_ptx = stages["llir"], stages["ptx"]
    obstacle = None

    def noted_llir(module: Any, metadata: dict[str, Any]) -> Any:
        nonlocal obstacle
        text = str(module)
        if "ttg.warp_specialize" in text:
            obstacle = "warp specialisation"
        elif metadata["num_ctas"] > 1:
            obstacle = "num_ctas above 1"
        elif "tt.print" in text:
            return triton_prints.lower(module, lambda tagged: make_llir(tagged, metadata))
        return make_llir(module, metadata)

    def routed_ptx(llir: Any, metadata: dict[str, Any]) -> str:
        ptx: str = make_ptx(llir, metadata)
        if obstacle is not None:
            # The warning is due at each load, also from the cache.
            metadata["gprint_obstacle"] = obstacle if "vprintf" in ptx else None
            return ptx
        return (_has_calls(ptx) and route(ptx)) or ptx

    stages.update(llir=noted_llir, ptx=routed_ptx)


def _attach(module: int, _function: int, name: str, files: dict[str, str], _hash: str) -> None:
    by_suffix = {Path(file).suffix: Path(path) for file, path in files.items()}
    if ".cubin" in by_suffix and logs(cubin := by_suffix[".cubin"].read_bytes()):
        attach_or_warn(module, cubin)
    elif obstacle := json.loads(by_suffix[".json"].read_text()).get("gprint_obstacle"):
        warn_unrouted(
            f"{name} keeps Triton's own printing; for gprint's, run it without {obstacle}"
        )
