"""Tells the router what each of Triton's calls of `vprintf` prints.

Only Triton's own IR knows a tile's shape, type and line, and lowering loses them. So each print's
prefix gets a number there. In LLVM's IR that is taken out again, and a note follows the format.
"""

import dataclasses
import importlib
import json
import re
import tempfile
from collections.abc import Callable
from typing import Any

from .common import instances, print_at, shown_file

_PRINT = re.compile(
    r'tt\.print "(?P<prefix>(?:[^"\\]|\\.)*)" \{hex = (?P<hex>\w+), '
    r"isSigned = array<i32:?(?P<signs>[^>]*)>[^}]*\}(?: : [^:]* : (?P<types>.*?))?"
    r"(?: loc\((?P<place>.*)\))?$",
    re.MULTILINE,
)
_FORMAT = re.compile(
    r'^(?P<start>(?P<name>@\w+) = [^[\n]*)\[\d+ x i8\] c"(?P<head>[^"]*?)'
    r'gprint_print_(?P<number>\d+)_(?P<tail>[^"]*)"',
    re.MULTILINE,
)
_ELEMENTS = {"i1": "bool", "f8E4M3FN": "f8e4m3", "f8E5M2": "f8e5m2", "!tt.ptr": "pointer"}
_INDUCTOR_MODULES = "torch._inductor.runtime.compile_tasks."


@dataclasses.dataclass
class _Print:
    label: str
    is_hex: bool
    operands: list[tuple[list[int], str]]
    """Each one's shape and element."""
    is_of_thread: bool
    """Whether each thread prints values of its own, as in a reduction's function."""
    file: str
    line: int
    column: int


def _unescaped(text: str) -> bytes:
    """The bytes of a string in MLIR or LLVM's IR."""

    def byte(escape: re.Match[bytes]) -> bytes:
        return bytes.fromhex(escape[1].decode()) if escape[1] else b"\\"

    return re.sub(rb"\\(?:([0-9A-F]{2})|\\)", byte, text.encode())


def _operands(types: str, signs: str) -> list[tuple[list[int], str]]:
    # Layouts and what pointers point to are of no use, and hold commas.
    while "{" in types:
        types = re.sub(r"\{[^{}]*\}", "", types)
    types = re.sub(r"(?<=!tt\.ptr)<[^>]*>|, #[^,]*", "", types)
    found = re.findall(r"(?:^|, )(?:tensor<)?((?:\d+x)*)([\w.!]+)", types)
    operands = []
    for (extents, element), sign in zip(found, re.findall(r"\d", signs), strict=True):
        if element in _ELEMENTS:
            element = _ELEMENTS[element]
        elif element.startswith("f8"):
            element = "u8"
        elif element.startswith("i") and sign == "0":
            element = f"u{element[1:]}"
        operands.append(([int(extent) for extent in extents.split("x")[:-1]], element))
    return operands


def _is_in_scalar_region(text_before: str) -> bool:
    """Whether the line that follows is within an operation that works on single elements."""
    *lines, own = text_before.split("\n")
    depth = len(own)
    for line in reversed(lines):
        indent = len(line) - len(line.lstrip())
        if indent < depth and not line.lstrip().startswith("^"):
            depth = indent
            if re.search(r"\btt\.(reduce|scan|map_elementwise)\b", line):
                return True
    return False


def _place(text: str, aliases: dict[str, str]) -> tuple[str, int, int]:
    """The file, line and column of a location. For an inlined call they are the callee's."""
    while found := re.search(r'"((?:[^"\\]|\\.)*)":(\d+):(\d+)|#loc\d*', text):
        if found[1] is not None:
            file, line = _as_written(_unescaped(found[1]).decode(), int(found[2]))
            call = print_at(file, line)
            start = (call.lineno, call.col_offset) if call else (line, int(found[3]))
            return shown_file(file), start[0], start[1] + 1
        text = aliases.get(found[0], "")
    return "triton.py", 0, 0


def _as_written(file: str, line: int) -> tuple[str, int]:
    """The user's own file and line, where torch.compile has copied a kernel into its cache."""
    jit: Any = importlib.import_module("triton.runtime.jit")
    if not re.search(r"/c[a-z0-9]{51}\.py$", file):
        return file, line
    # Those that came from torch.compile's other processes have no `fn`.
    sourced = [it for it in instances(jit.JITFunction) if getattr(it, "fn", None)]
    functions = [(it, *jit.get_jit_fn_file_line(it)) for it in sourced]
    for copy, copy_file, start in functions:
        if copy_file == file and 0 <= line - start < len(copy.src.strip().splitlines()):
            for own, own_file, own_start in functions:
                is_copy = own.__module__.startswith(_INDUCTOR_MODULES)
                if not is_copy and own.src.strip() == copy.src.strip():
                    return own_file, own_start + line - start
    return file, line


def lower(module: Any, make_llir: Callable[[Any], str]) -> str:
    """Lowers a module of TTGIR to LLVM's IR, in which each print's format has a note."""
    native: Any = importlib.import_module("triton._C.libtriton")
    text, prints = str(module), list[_Print]()
    aliases = dict(re.findall(r"^(#loc\d*) = (.*)$", text, re.MULTILINE))

    def number(found: re.Match[str]) -> str:
        operands = _operands(found["types"] or "", found["signs"])
        label = _unescaped(found["prefix"]).decode().strip()
        label = (label.removesuffix(":").rstrip() or "value") if operands else label
        place = _place(found["place"] or "", aliases)
        is_of_thread = _is_in_scalar_region(text[: found.start()])
        prints.append(_Print(label, found["hex"] == "true", operands, is_of_thread, *place))
        # Such a print stays a printf, whose format has the prefix.
        prefix = found["prefix"].replace("%", "%%") if is_of_thread else found["prefix"]
        rest = text[found.end("prefix") : found.end()]
        return f'tt.print "gprint_print_{len(prints) - 1}_{prefix}{rest}'

    with tempfile.NamedTemporaryFile("w", suffix=".ttgir") as file:
        file.write(_PRINT.sub(number, text))
        file.flush()
        numbered = native.ir.parse_mlir_module(file.name, module.context)
    numbered.context = module.context
    kernel, warps = numbered.get_entry_func_name(), numbered.get_int_attr("ttg.num-warps")
    llir = make_llir(numbered)
    # The module has been lowered in place. It has each call once, as LLVM has yet to copy any.
    context = native.llvm.context()
    unoptimised = str(native.llvm.to_module(numbered, context))

    def add_note(found: re.Match[str]) -> str:
        call = prints[int(found["number"])]
        calls = unoptimised.count(f"@vprintf(ptr {found['name']},")
        label, shape, element = call.label, list[int](), None
        if len(call.operands) > 1:
            index = int(re.findall(r"\(operand (\d+)\)", found["tail"])[-1])
            label, (shape, element) = f"{label}.{index}", call.operands[index]
        elif call.operands:
            [(shape, element)] = call.operands
        tile = {"label": label, "element": element, "shape": shape, "is_hex": call.is_hex}
        note = {"file": call.file, "line": call.line, "column": call.column, "function": kernel}
        whole = note | {"names": [label], "tile": tile | {"calls": calls, "warps": warps}}
        if call.is_of_thread:
            whole = note | {"names": ["pid.0", "pid.1", "pid.2", label]}
        noted = _unescaped(found["head"] + found["tail"]) + json.dumps(whole).encode() + b"\0"
        escaped = "".join(f"\\{byte:02X}" for byte in noted)
        return f'{found["start"]}[{len(noted)} x i8] c"{escaped}"'

    return _FORMAT.sub(add_note, llir)
