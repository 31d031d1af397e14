"""What the compiler asks about the classes that users define."""

from __future__ import annotations

from functools import lru_cache
from types import FunctionType

from jitney import _core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

#: As frontend/classes/members.cpp numbers them.
_NONE, _METHOD, _GETTER, _VALUE = range(4)


def _from_dataclass(function: Any) -> bool:
    code = getattr(function, "__wrapped__", function).__code__
    return code.co_filename == "<string>" and getattr(code, "co_qualname", "__create_fn__").startswith("__create_fn__")


def _compile(source: str, name: str, names: dict[str, Any]) -> Any:
    exec(compile(source, f"<{name}>", "exec"), names)
    return names[name]


@lru_cache(maxsize=256)
def _equality(cls: Any) -> Any:
    """A dataclass's own `__eq__` may begin with `is`, which means nothing for a value."""
    from dataclasses import fields

    compared = "".join(f"{{0}}.{each.name}, " for each in fields(cls) if each.compare)
    result = f"({compared.format('self')}) == ({compared.format('other')})"
    return _compile(
        f"def __eq__(self, other): return {result} if type(other) is cls else NotImplemented", "__eq__", {"cls": cls}
    )


def find(cls: type, name: str) -> tuple[int, Any]:
    """The role and the value of a member. Those that the compiler implements itself are left out."""
    owner = next((base for base in cls.__mro__ if name in vars(base)), object)
    if owner.__module__ == "builtins":
        return _NONE, None
    member = vars(owner)[name]
    function = getattr(member, "__func__", member)
    if isinstance(function, FunctionType):
        if (function.__module__ or "").startswith(("collections", "namedtuple_")):
            return _NONE, None
        if (
            hasattr(cls, "__dataclass_fields__")
            and name in ("__eq__", "__repr__", "__setattr__")
            and _from_dataclass(function)
        ):
            return (_METHOD, _equality(cls)) if name == "__eq__" else (_NONE, None)
    if isinstance(member, FunctionType | _core.Dispatcher):
        return _METHOD, member
    if isinstance(member, property):
        return _GETTER, member.fget
    if isinstance(member, staticmethod | classmethod) or not hasattr(member, "__get__"):
        return _VALUE, getattr(cls, name)
    return _NONE, None


def instances_have(cls: type, name: str) -> bool:
    return any(name in vars(base) for base in cls.__mro__)


def field_names(cls: Any) -> tuple[str, ...]:
    from dataclasses import fields

    return tuple(each.name for each in fields(cls))


@lru_cache(maxsize=256)
def field_maker(cls: Any) -> Callable[..., tuple[Any, ...]]:
    """A function with the parameters of a dataclass's `__init__`, which gives the values of its fields."""
    from dataclasses import MISSING, fields
    from inspect import signature

    if not isinstance(cls.__init__, FunctionType) or not _from_dataclass(cls.__init__):
        raise TypeError(f"compiled code cannot make a {cls.__name__}, as it has an __init__ of its own")
    parameters = list(signature(cls.__init__).parameters.values())[1:]
    if extra := {each.name for each in parameters} - set(field_names(cls)):
        raise TypeError(f"compiled code cannot make a {cls.__name__}, as it has the InitVar {min(extra)!r}")
    names: dict[str, Any] = {}
    values = []
    for each in fields(cls):
        if each.default is each.default_factory is MISSING and not each.init:
            raise TypeError(f"compiled code cannot make a {cls.__name__}, as its field {each.name!r} gets no value")
        default = f"__default_{each.name}"
        names[default] = each.default if each.default_factory is MISSING else each.default_factory
        default += "" if each.default_factory is MISSING else "()"
        values.append(f"{default} if {each.name} is ... else {each.name}, " if each.init else f"{default}, ")
    written = [each.name + ("" if each.default is each.empty else "=...") for each in parameters]
    positional = sum(each.kind is not each.KEYWORD_ONLY for each in parameters)
    if positional < len(written):
        written.insert(positional, "*")
    maker: Callable[..., tuple[Any, ...]] = _compile(
        f"def __init__({', '.join(written)}): return ({''.join(values)})", "__init__", names
    )
    return maker
