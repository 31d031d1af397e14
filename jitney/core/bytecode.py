"""Numba's view of a function and of its CPython instructions."""

from __future__ import annotations

import dis
import inspect
import itertools
from collections.abc import Iterator
from functools import cached_property
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from jitney._core import flow as core
from jitney.flow._graph import function_of

#: Numba puts a NOP before the first instruction, so its offsets are CPython's plus this.
OFFSET_SHIFT = 2

_WITH_ARGUMENT = frozenset(getattr(dis, "hasarg", range(dis.HAVE_ARGUMENT, 256)))
_TERMINATORS = frozenset({"RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS"})
_identifiers = itertools.count(1)


class FunctionIdentity:
    def __init__(self, func: Any) -> None:
        self.func = func
        self.code: CodeType = func.__code__
        self.func_qualname: str = func.__qualname__
        self.func_name = self.func_qualname.rpartition(".")[2]
        self.filename = self.code.co_filename
        self.firstlineno = self.code.co_firstlineno
        self.is_generator = bool(self.code.co_flags & inspect.CO_GENERATOR)
        self.unique_id = next(_identifiers)
        self.unique_name = f"{self.func_qualname}${self.unique_id}"

    @classmethod
    def from_function(cls, pyfunc: Any) -> FunctionIdentity:
        func = function_of(pyfunc)
        if not isinstance(getattr(func, "__code__", None), CodeType):
            raise TypeError(f"{pyfunc!r} has no bytecode")
        return cls(func)

    def derive(self) -> FunctionIdentity:
        """Give another identity of the same function, with a new unique name."""
        return self.from_function(self.func)

    @cached_property
    def module(self) -> ModuleType | None:
        return inspect.getmodule(self.func)

    @cached_property
    def modname(self) -> str:
        return self.module.__name__ if self.module else "<dynamic>"

    @cached_property
    def pysig(self) -> inspect.Signature:
        return inspect.signature(self.func)

    @cached_property
    def arg_names(self) -> list[str]:
        return list(self.pysig.parameters)

    @cached_property
    def arg_count(self) -> int:
        return len(self.arg_names)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_function, (self.func,)


class ByteCodeInst(NamedTuple):
    offset: int
    next: int
    opcode: int
    arg: int | None
    lineno: int
    target: int | None = None

    @property
    def opname(self) -> str:
        return dis.opname[self.opcode]

    @property
    def is_jump(self) -> bool:
        return self.target is not None

    @property
    def is_terminator(self) -> bool:
        return self.opname in _TERMINATORS

    def get_jump_target(self) -> int:
        if self.target is None:
            raise ValueError(f"{self.opname} is not a jump")
        return self.target

    def __repr__(self) -> str:
        return f"{self.opname}(arg={self.arg}, lineno={self.lineno})"


class ExceptionTableEntry(NamedTuple):
    start: int
    end: int
    target: int
    depth: int
    lasti: bool


class ByteCode:
    """A function's instructions by offset, without their inline caches and EXTENDED_ARG prefixes."""

    def __init__(self, func_id: FunctionIdentity) -> None:
        self.func_id = func_id
        code = func_id.code
        self.co_names, self.co_varnames, self.co_consts = code.co_names, code.co_varnames, code.co_consts
        self.co_cellvars, self.co_freevars = code.co_cellvars, code.co_freevars

    @cached_property
    def table(self) -> dict[int, ByteCodeInst]:
        code = self.func_id.code
        opcodes, line = code.co_code, code.co_firstlineno
        raw = core.raw_instructions(code)
        starts = [offset + OFFSET_SHIFT for offset, *_ in raw] + [len(opcodes) + OFFSET_SHIFT]
        table = {0: ByteCodeInst(0, starts[0], dis.opmap["NOP"], None, line)}
        for (offset, arg, own_line, target), (start, end) in zip(raw, itertools.pairwise(starts), strict=True):
            opcode, line = opcodes[offset], own_line or line
            arg = arg if opcode in _WITH_ARGUMENT else None
            table[start] = ByteCodeInst(
                start, end, opcode, arg, line, None if target is None else target + OFFSET_SHIFT
            )
        return table

    @cached_property
    def labels(self) -> list[int]:
        return sorted({0, *(inst.target for inst in self if inst.target is not None)})

    @cached_property
    def exception_entries(self) -> tuple[ExceptionTableEntry, ...]:
        entries = getattr(dis.Bytecode(self.func_id.code), "exception_entries", ())
        return tuple(
            ExceptionTableEntry(e.start + OFFSET_SHIFT, e.end + OFFSET_SHIFT, e.target + OFFSET_SHIFT, e.depth, e.lasti)
            for e in entries
        )

    def find_exception_entry(self, offset: int) -> ExceptionTableEntry | None:
        return next((entry for entry in self.exception_entries if entry.start <= offset < entry.end), None)

    def get_used_globals(self) -> dict[str, Any]:
        """Give the globals and builtins that the function and its inner functions load."""
        func = self.func_id.func
        scope = func.__builtins__ | func.__globals__
        return {name: scope[name] for name in _global_names(self.func_id.code)}

    def __iter__(self) -> Iterator[ByteCodeInst]:
        return iter(self.table.values())

    def __getitem__(self, offset: int) -> ByteCodeInst:
        return self.table[offset]

    def __contains__(self, offset: int) -> bool:
        return offset in self.table

    def dump(self) -> str:
        labels = set(self.labels)
        return "\n".join(f"{'>' if inst.offset in labels else ' '} {inst.offset:10}\t{inst!r}" for inst in self)


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (inst.argval for inst in dis.get_instructions(code) if inst.opname == "LOAD_GLOBAL")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


def _fix_LOAD_GLOBAL_arg(arg: int) -> int:
    """Give the index into `co_names` that LOAD_GLOBAL's argument holds."""
    return arg >> 1 if "PUSH_NULL" in dis.opmap else arg
