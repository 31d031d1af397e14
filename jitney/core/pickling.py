"""Decorated functions pickle by name if they can be imported, and otherwise with their code and what it uses."""

from __future__ import annotations

import builtins
import dis
import importlib
import marshal
import os
import pickle
import sys
from collections import deque
from collections.abc import Iterator
from importlib.util import MAGIC_NUMBER
from types import CellType, CodeType, FunctionType, ModuleType
from typing import Any, ClassVar
from weakref import WeakValueDictionary

FORMAT = 1

#: By the token that each is pickled with. A worker that gets one function many times compiles it once.
_known: WeakValueDictionary[bytes, Any] = WeakValueDictionary()
_recent: deque[Any] = deque(maxlen=128)


def check_format(version: int, expected: int = FORMAT) -> None:
    if version != expected:
        raise pickle.UnpicklingError(
            f"this pickle has format {version}, but this version of Jitney reads format {expected}"
        )


def _is_importable(function: Any) -> bool:
    found: Any = None if function.__module__ == "__main__" else sys.modules.get(function.__module__)
    for part in function.__qualname__.split("."):
        found = getattr(found, part, None)
    return found is function


def _global_names(code: CodeType) -> Iterator[str]:
    yield from (each.argval for each in dis.get_instructions(code) if each.opname in ("LOAD_GLOBAL", "LOAD_NAME"))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _global_names(constant)


class _StandIn:
    """Pickles as a module or as a plain function. There is one for each at a time, so that pickle sees cycles."""

    alive: ClassVar[WeakValueDictionary[int, _StandIn]] = WeakValueDictionary()

    def __init__(self, target: Any) -> None:
        self.target = target

    def __reduce__(self) -> Any:
        if isinstance(self.target, ModuleType):
            return importlib.import_module, (self.target.__name__,)
        return _make_function, _outline(self.target), _references(self.target), None, None, _fill_function


def _portable(value: Any) -> Any:
    if isinstance(value, ModuleType) or (isinstance(value, FunctionType) and not _is_importable(value)):
        return _StandIn.alive.setdefault(id(value), _StandIn(value))
    return value


def _outline(function: FunctionType) -> tuple[Any, ...]:
    attributes = {name: getattr(function, name) for name in ("__name__", "__qualname__", "__module__", "__doc__")}
    attributes["__defaults__"] = function.__defaults__ and tuple(map(_portable, function.__defaults__))
    attributes["__kwdefaults__"] = {name: _portable(value) for name, value in (function.__kwdefaults__ or {}).items()}
    return FORMAT, MAGIC_NUMBER, marshal.dumps(function.__code__), attributes


def _references(function: FunctionType) -> tuple[dict[str, Any], dict[int, Any]]:
    """These may lead back to the function, so they are pickled after it."""
    namespace = function.__globals__
    used = {name: _portable(namespace[name]) for name in _global_names(function.__code__) if name in namespace}
    cells = enumerate(function.__closure__ or ())
    return used, {position: _portable(cell.cell_contents) for position, cell in cells if _is_filled(cell)}


def _is_filled(cell: CellType) -> bool:
    try:
        cell.cell_contents  # noqa: B018
    except ValueError:
        return False
    return True


def _make_function(version: int, magic: bytes, marshalled: bytes, attributes: dict[str, Any]) -> FunctionType:
    check_format(version)
    if magic != MAGIC_NUMBER:
        raise pickle.UnpicklingError(f"{attributes['__qualname__']}() was pickled by another version of Python")
    code = marshal.loads(marshalled)
    namespace = {"__name__": attributes["__module__"], "__builtins__": builtins}
    function = FunctionType(code, namespace, closure=tuple(CellType() for _ in code.co_freevars))
    for name, value in attributes.items():
        setattr(function, name, value)
    return function


def _fill_function(function: Any, references: tuple[dict[str, Any], dict[int, Any]]) -> None:
    used, cells = references
    function.__globals__.update(used)
    for position, value in cells.items():
        function.__closure__[position].cell_contents = value


def _make_decorated(version: int, token: bytes, cls: Any, outline: Any, options: dict[str, Any]) -> Any:
    check_format(version)
    decorated = _known.get(token)
    if decorated is None:
        decorated = _known[token] = cls(_make_function(*outline), options)
        decorated._pickle_token, decorated._is_hollow = token, True
        _recent.append(decorated)
    return decorated


def _fill_decorated(decorated: Any, state: tuple[Any, list[Any]]) -> None:
    references, signatures = state
    if vars(decorated).pop("_is_hollow", False):
        _fill_function(decorated.py_func, references)
        decorated._declared = [signature.native for signature in signatures]


def reduce_decorated(decorated: Any) -> Any:
    if _is_importable(decorated):
        return decorated.__qualname__
    from jitney.core.types import Signature, from_native

    token = vars(decorated).setdefault("_pickle_token", os.urandom(16))
    _known[token] = decorated
    signatures = [
        Signature(result and from_native(result), map(from_native, parameters))
        for result, parameters in getattr(decorated, "_declared", ())
    ]
    arguments = FORMAT, token, type(decorated), _outline(decorated.py_func), decorated.targetoptions
    return _make_decorated, arguments, (_references(decorated.py_func), signatures), None, None, _fill_decorated
