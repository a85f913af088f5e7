"""Numba: gives each `print` a note, and routes the PTX. cuda.core's hook attaches the module."""

import ast
import importlib
import json
from typing import Any

from .._logger import delivering
from .._native import route
from .._prefix import build_id
from .common import instances, print_at, shown_file, wraps


def _module(name: str) -> Any:
    return importlib.import_module(f"numba.cuda.{name}")


def hook(cuda: Any) -> None:
    cuda.synchronize = delivering(cuda.synchronize)
    _module("lowering").Lower.lower_print = _lower_print
    codegen = _module("codegen")

    @wraps(codegen.JITCUDACodegen, "magic_tuple")
    def cache_key(original: Any, own: Any) -> tuple[object, ...]:
        return (*original(own), f"gprint-{build_id()}")

    @wraps(codegen.CUDACodeLibrary, "_link_all")
    def link_routed(original: Any, library: Any, linker: Any, *args: Any, **kwargs: Any) -> None:
        if _prints(library) and not linker.additional_flags:
            # With link-time optimisation there would be no PTX.
            linker.lto, add_ptx = False, linker.add_ptx
            # The writer must not cost a block of 1,024 threads its launch.
            linker.max_registers = linker.max_registers or 64
            linker.add_ptx = lambda ptx, *name: add_ptx(_routed(ptx), *name)
        original(library, linker, *args, **kwargs)

    for function in instances(_module("dispatcher").CUDADispatcher):
        if not any(_prints(compiled.library) for compiled in function.overloads.values()):
            continue
        if function._can_compile:
            function._reset_overloads()
        elif not function.targetoptions.get("device"):
            function.recompile()


def _prints(library: Any) -> bool:
    return any("vprintf" in module for module in library.llvm_strs)


def _routed(ptx: bytes) -> bytes:
    routed = route(ptx.decode())
    return routed.encode() if routed else ptx


def _lower_print(lower: Any, instruction: Any) -> None:
    """Calls `vprintf` for the same text as Numba does, but with the literals in the format."""
    context, builder, utilities = lower.context, lower.builder, _module("cgutils")
    signature = lower.fndesc.calltypes[instruction]
    callee = context.typing_context.resolve_value_type(print)
    values = lower.fold_call_args(callee, signature, instruction.args, instruction.vararg, {})
    file, line = instruction.loc.filename, instruction.loc.line
    call = print_at(file, line)
    written = [ast.unparse(it) for it in call.args] if call and not instruction.vararg else []
    conversions, arguments, names = [], [], []
    for index, (kind, value) in enumerate(zip(signature.args, values, strict=True)):
        literal = instruction.consts.get(index, getattr(kind, "literal_value", None))
        if isinstance(literal, str):
            conversions.append(literal.partition("\0")[0].replace("%", "%%"))
            continue
        conversion, parts = _module("printimpl").print_item(kind, context, builder, value)
        name = written[index] if index < len(written) else str(index)
        conversions.append(conversion)
        arguments += parts
        names += [name] if len(parts) == 1 else [f"{name}.{n}" for n in range(len(parts))]
    note = {
        "file": shown_file(file),
        "line": call.lineno if call else line,
        "column": call.col_offset + 1 if call else 1,
        "function": lower.fndesc.qualname,
        "names": names,
    }
    text = context.insert_string_const_addrspace(
        builder, f"{' '.join(conversions)}\n\0{json.dumps(note)}"
    )
    buffer = utilities.alloca_once_value(
        builder, utilities.make_anonymous_struct(builder, arguments)
    )
    vprintf = _module("nvvmutils").declare_vprint(builder.module)
    builder.call(vprintf, (text, builder.bitcast(buffer, text.type)))
