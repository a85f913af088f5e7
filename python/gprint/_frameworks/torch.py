"""PyTorch: its wait for the GPU, its extensions, and the Triton kernels of torch.compile."""

import importlib
import inspect
import re
from pathlib import Path
from typing import Any

from .._logger import delivering
from .._prefix import build_id, include_dir, library_dir
from .common import includes_gprint, logs, wraps


def hook(torch: Any) -> None:
    torch.cuda.synchronize = delivering(torch.cuda.synchronize)


def hook_extensions(extensions: Any) -> None:
    @wraps(extensions, "_jit_compile")
    def compile_with_gprint(original: Any, *args: Any, **kwargs: Any) -> Any:
        call = inspect.signature(original).bind(*args, **kwargs)
        sources = (Path(path).read_text(errors="replace") for path in call.arguments["sources"])
        if any(map(includes_gprint, sources)):
            flags = [f"-L{library_dir()}", "-lgprint", f"-Wl,-rpath,{library_dir()}"]
            for name, more in {
                "extra_include_paths": [include_dir()],
                "extra_ldflags": flags,
            }.items():
                call.arguments[name] = [*(call.arguments[name] or []), *more]
        return original(*call.args, **call.kwargs)


def hook_compiling(compiling: Any) -> None:
    # A cached graph holds its kernels' machine code.
    shared_config: Any = importlib.import_module("torch.compiler.config")
    shared_config.cache_key_tag += f"gprint-{build_id()}"

    @wraps(compiling.AsyncCompile, "triton")
    def compile_here(
        original: Any, pool: Any, name: str, source: str, *args: Any, **kwargs: Any
    ) -> Any:
        # The pool's processes have no hooks.
        has_calls = re.search(r"print\(|device_assert\(|^\s*assert ", source, re.MULTILINE)
        with compiling.config.patch({"compile_threads": 1} if has_calls else {}):
            return original(pool, name, source, *args, **kwargs)


def hook_launching(heuristics: Any) -> None:
    results = heuristics.StaticTritonCompileResult
    original = results.can_statically_launch

    def unless_it_logs(kernel: Any, *args: Any, **kwargs: Any) -> Any:
        # The static launcher loads a module without Triton's hooks.
        return None if logs(kernel.asm.get("cubin", b"")) else original(kernel, *args, **kwargs)

    results.can_statically_launch = staticmethod(unless_it_logs)
