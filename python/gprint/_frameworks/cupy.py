"""CuPy: finds gprint's headers for the sources that include them, and attaches their modules."""

import re
from types import SimpleNamespace
from typing import Any

from .._prefix import build_id, include_dir
from .common import attach_or_warn, includes_gprint, logs, wraps


def hook(cupy: Any) -> None:
    compiler, modules = cupy.cuda.compiler, cupy.cuda.function

    def load(module: Any, image: bytes) -> None:
        modules.Module.load(module, image)
        if logs(image):
            attach_or_warn(module.ptr, image)

    # Only here is the image seen, whether it was compiled or comes from the cache.
    attaching = type("Module", (modules.Module,), {"load": load})
    compiler.function = SimpleNamespace(**vars(modules) | {"Module": attaching})

    @wraps(compiler, "_compile_module_with_cache")
    def compile_with_gprint(
        original: Any, source: str, options: tuple[str, ...] = (), **kwargs: Any
    ) -> Any:
        if includes_gprint(source):
            # CuPy compiles under a random path, which would be each call's file.
            kernel = re.search(
                r"__global__[^;{]*?\bvoid\s+(?:__launch_bounds__\([^)]*\)\s*)?(\w+)", source
            )
            source = f'#line 1 "{kernel[1] if kernel else "cupy"}.cu"\n{source}'
            # The definition puts the headers' version into the cache's key.
            options = (*options, f"-I{include_dir()}", f"-DGPRINT_DETAIL_BUILD={build_id()}")
        return original(source, options, **kwargs)
