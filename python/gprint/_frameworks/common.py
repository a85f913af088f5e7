"""What the frameworks' hooks share."""

import ast
import functools
import gc
import linecache
import warnings
from collections.abc import Callable
from typing import Any

from .._errors import Error, UnroutedWarning
from .._installation import attach, ipython_shell

_Wrapper = Callable[..., Any]


def wraps(owner: object, name: str) -> Callable[[_Wrapper], None]:
    """Replaces a function or method with one that gets the original as its first argument."""

    def replace(wrapper: _Wrapper) -> None:
        setattr(owner, name, wrapped(getattr(owner, name), wrapper))

    return replace


def wrapped(original: _Wrapper, wrapper: _Wrapper) -> _Wrapper:
    return functools.wraps(original)(lambda *args, **kwargs: wrapper(original, *args, **kwargs))


def instances(kind: type) -> list[Any]:
    """All the objects of a type. `isinstance` would wake lazy proxies."""
    return [it for it in gc.get_objects() if issubclass(type(it), kind)]


def logs(image: bytes) -> bool:
    """Whether PTX or a cubin has calls of gprint's."""
    return b"GPRINT_HANDLE_V" in image


def includes_gprint(source: str) -> bool:
    return "<gprint/" in source or '"gprint/' in source


def warn_unrouted(message: str) -> None:
    warnings.warn(message, UnroutedWarning, stacklevel=2)


def attach_or_warn(module: int, image: bytes) -> None:
    """The kernel can run without gprint, so a failure doesn't stop the program."""
    try:
        attach(module, image)
    except (Error, ValueError) as error:
        warn_unrouted(f"a kernel can't log through gprint: {error}")


def shown_file(file: str) -> str:
    """The file's name in records. A notebook's third cell is `cell3.py`."""
    shell = ipython_shell()
    label = shell and shell.compile.format_code_name(file)
    return f"cell{label[1].strip('In[]')}.py" if label else file


@functools.lru_cache(maxsize=8)
def _prints(source: str) -> list[ast.Call]:
    try:
        calls = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    except SyntaxError:
        return []
    return [call for call in calls if ast.unparse(call.func).endswith("print")]


def print_at(file: str, line: int) -> ast.Call | None:
    """The print that has this line of a Python file, if there is just one."""
    calls = _prints("".join(linecache.getlines(file)))
    found = [call for call in calls if call.lineno <= line <= (call.end_lineno or call.lineno)]
    return found[0] if len(found) == 1 else None
