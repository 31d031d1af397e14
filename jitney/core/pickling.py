"""What a decorator made pickles by name if it can be imported, and otherwise with its code and what that uses.

Stored pickles name `_make_function`, `_fill_function`, `_make_decorated`, `_fill_decorated` and `_remake`, so those
stay here and go on taking the arguments of every earlier format. docs/clusters.md describes the formats.
"""

from __future__ import annotations

import builtins
import dis
import functools
import hashlib
import importlib
import marshal
import os
import pickle
import pkgutil
import sys
import threading
from collections import deque
from collections.abc import Iterator
from importlib.util import MAGIC_NUMBER
from types import CellType, CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any, ClassVar
from weakref import WeakKeyDictionary, WeakValueDictionary

from jitney.core import overloads
from jitney.core.dispatcher import Dispatcher

FORMAT = 2

#: By the token that each is pickled with. A worker that gets one function many times compiles it once.
#: An original's globals can change, so it is known only to the thread that pickled it: a scheduler in the same process
#: would pickle it again later, and pass on the new values.
_known: WeakValueDictionary[bytes | tuple[bytes, int], Any] = WeakValueDictionary()
_recent: deque[Any] = deque(maxlen=128)
#: Random names for functions and classes. An `id` could be reused.
_identities: WeakKeyDictionary[Any, bytes] = WeakKeyDictionary()
_IDENTITY_SIZE = 16
#: For each plain function that has overloads: the decorated function that it travels in.
_carriers: dict[FunctionType, Dispatcher] = {}


def check_format(version: int, newest: int = FORMAT) -> None:
    if version > newest:
        raise pickle.UnpicklingError(
            f"this pickle has format {version}, but this version of Jitney reads formats up to {newest}; upgrade it"
        )


def is_importable(value: Any, named: Any = None) -> bool:
    """Whether another process finds `value` under its own name, or under that of `named`."""
    module, name = (named or value).__module__, (named or value).__qualname__
    if module == "__main__":
        return False
    if cloudpickle := sys.modules.get("cloudpickle"):
        # The user's way to say that workers do not have a module.
        if any(f"{module}.".startswith(f"{each}.") for each in cloudpickle.list_registry_pickle_by_value()):
            return False
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    return found is value


# Plain functions


class _StandIn:
    """Pickles as a module or as a plain function. There is one for each at a time, so that pickle sees cycles."""

    alive: ClassVar[WeakValueDictionary[int, _StandIn]] = WeakValueDictionary()

    def __init__(self, target: Any) -> None:
        self.target = target

    def __reduce__(self) -> Any:
        target = self.target
        if isinstance(target, ModuleType):
            return importlib.import_module, (target.__name__,)
        if overloads.for_function(target, ""):
            # The registry keeps its functions for ever, so a worker must not make a new one for each task.
            return getattr, (_carriers.setdefault(target, Dispatcher(target, {})), "py_func")
        return _make_function, _outline(target), _references(target), None, None, _fill_function


def _portable(value: Any) -> Any:
    if isinstance(value, ModuleType) or (isinstance(value, FunctionType) and not is_importable(value)):
        return _StandIn.alive.setdefault(id(value), _StandIn(value))
    return tuple(map(_portable, value)) if type(value) is tuple else value


def _outline(function: FunctionType) -> tuple[Any, ...]:
    attributes = {name: getattr(function, name) for name in ("__name__", "__qualname__", "__module__", "__doc__")}
    attributes["__defaults__"] = _portable(function.__defaults__)
    attributes["__kwdefaults__"] = {name: _portable(value) for name, value in (function.__kwdefaults__ or {}).items()}
    return FORMAT, MAGIC_NUMBER, _marshalled(function.__code__, function.__code__.co_filename), attributes


@functools.lru_cache(maxsize=1024)
def _marshalled(code: CodeType, filename: str) -> bytes:
    """What marshal writes varies with reference counts. Code from different files can be equal."""
    return marshal.dumps(code)


@functools.lru_cache(maxsize=1024)
def _names(code: CodeType) -> tuple[list[str], list[str]]:
    """The globals that the code and its inner functions read, and all the names that they use."""
    loaded = [each.argval for each in dis.get_instructions(code) if each.opname in ("LOAD_GLOBAL", "LOAD_NAME")]
    inner = [_names(each) for each in code.co_consts if isinstance(each, CodeType)]
    return (
        list(dict.fromkeys([*loaded, *(name for names, _ in inner for name in names)])),
        list(dict.fromkeys([*code.co_names, *(name for _, names in inner for name in names)])),
    )


def _submodules(value: Any, attributes: list[str]) -> Iterator[ModuleType]:
    """Importing `a` does not give `a.b`."""
    if isinstance(value, ModuleType):
        for name in attributes:
            if (module := sys.modules.get(f"{value.__name__}.{name}")) and module is not value:
                yield module
                yield from _submodules(module, [each for each in attributes if each != name])


def _cell_values(function: FunctionType) -> Iterator[tuple[int, Any]]:
    for position, cell in enumerate(function.__closure__ or ()):
        try:
            yield position, cell.cell_contents
        except ValueError:
            continue


def _references(function: FunctionType) -> tuple[Any, ...]:
    """These may lead back to the function, so they are pickled after it."""
    loaded, attributes = _names(function.__code__)
    used = {name: function.__globals__[name] for name in loaded if name in function.__globals__}
    cells = dict(_cell_values(function))
    modules = [module for each in (*used.values(), *cells.values()) for module in _submodules(each, attributes)]
    return _portable_values(used), _portable_values(cells), list(map(_portable, modules))


def _portable_values(mapping: dict[Any, Any]) -> dict[Any, Any]:
    return {key: _portable(value) for key, value in mapping.items()}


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


def _fill_function(function: Any, references: tuple[Any, ...]) -> None:
    used, cells, *_ = references
    function.__globals__.update(used)
    for position, value in cells.items():
        function.__closure__[position].cell_contents = value


# Compiled functions


def _identity(value: Any) -> bytes:
    return _identities.setdefault(value, os.urandom(_IDENTITY_SIZE))


class _Token:
    """Pickles as bytes that tell the function and the present value of all that it uses.

    If a global changes between two tasks, a worker must not answer the second with what it compiled for the first.
    """

    def __init__(self, decorated: Any) -> None:
        self.decorated = decorated

    def present(self) -> bytes:
        digest = hashlib.sha256()
        try:
            _Digester(SimpleNamespace(write=digest.update), pickle.HIGHEST_PROTOCOL).dump(self.decorated)
        except (pickle.PicklingError, TypeError, AttributeError):
            # It uses something that only the caller's own pickler can write, and which may have changed.
            digest.update(os.urandom(_IDENTITY_SIZE))
        return _identity(self.decorated) + digest.digest()[:_IDENTITY_SIZE]

    def __reduce__(self) -> Any:
        token = self.present()
        _known[token, threading.get_ident()] = self.decorated
        return bytes, (token,)


class _Digester(pickle.Pickler):
    """Also writes the functions and classes that cloudpickle would. What it writes is never loaded."""

    def persistent_id(self, value: Any) -> bytes | None:
        if isinstance(value, _Token):
            return _identity(value.decorated)
        return _identity(value) if isinstance(value, type) and not is_importable(value) else None

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, FunctionType | ModuleType) and (stand_in := _portable(value)) is not value:
            return stand_in.__reduce__()
        return NotImplemented


def reduce_decorated(decorated: Any) -> Any:
    """For what is made from a function, its `py_func`, and its `targetoptions`."""
    if is_importable(decorated):
        return decorated.__qualname__
    from jitney.core.types import Signature, from_native

    function = decorated.py_func
    signatures = [
        Signature(result and from_native(result), map(from_native, parameters))
        for result, parameters in getattr(decorated, "_declared", ())
    ]
    offers = overloads.for_function(function, "") if _carriers.get(function) is decorated else []
    state = _references(function), signatures, [(type(each), _portable_values(vars(each))) for each in offers]
    arguments = FORMAT, _Token(decorated), type(decorated), _outline(function), decorated.targetoptions
    return _make_decorated, arguments, state, None, None, _fill_decorated


def _make_decorated(version: int, token: bytes, cls: Any, outline: Any, options: dict[str, Any]) -> Any:
    check_format(version)
    original = _known.get((token, threading.get_ident()))
    if original is not None and _Token(original).present() == token:
        return original
    decorated = _known.get(token)
    if decorated is None:
        decorated = cls(_make_function(*outline), options)
        decorated._is_hollow = True
        _identities[decorated], _known[token] = token[:_IDENTITY_SIZE], decorated
        _recent.append(decorated)
    return decorated


def _fill_decorated(decorated: Any, state: Any) -> None:
    """Threads that load one function at once all fill it, with equal values, so none goes on with it half filled."""
    if "_is_hollow" not in vars(decorated):
        return
    references, signatures, offers = state if len(state) > 2 else (*state, [])
    function = decorated.py_func
    _fill_function(function, references)
    decorated._declared = [signature.native for signature in signatures]
    for cls, attributes in reversed(offers):
        offer = cls.__new__(cls)
        vars(offer).update(attributes)
        overloads._add_function(function, offer)
        _carriers[function] = decorated
    vars(decorated).pop("_is_hollow", None)


# Ufuncs, stencils and C callbacks


def reduce_remade(made: Any, holder: Any) -> Any:
    """`holder._recipe` has the decorator's name in `jitney`, its arguments and options, and the plain function."""
    decorator, args, options, function = holder._recipe
    if is_importable(made, function):
        return pkgutil.resolve_name, (f"{function.__module__}:{function.__qualname__}",)
    # The function travels in a dispatcher that is never compiled, which sees to cycles and to loading it only once.
    carrier = vars(holder).setdefault("_carrier", Dispatcher(function, {}))
    carrier._made = made
    return _remake, (FORMAT, carrier, decorator, args, options)


def _remake(version: int, carrier: Any, decorator: str, args: tuple[Any, ...], options: dict[str, Any]) -> Any:
    check_format(version)
    if "_made" not in vars(carrier):
        made = getattr(sys.modules["jitney"], decorator)(*args, **options)(carrier.py_func)
        vars(carrier).setdefault("_made", made)
    return carrier._made
