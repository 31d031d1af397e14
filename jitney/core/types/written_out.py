"""How a user's `@overload` sees a list or a dict that is written out and never changed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from jitney.core.types.base import Literal, Type
from jitney.core.types.containers import DictType, List
from jitney.core.types.scalars import Boolean, BooleanLiteral, IntegerLiteral


class LiteralList(Literal):
    """Its items have no one type. `literal_value` has the type of each."""

    def __init__(self, literal_value: Iterable[Type]) -> None:
        self.literal_value, self.literal_type = list(literal_value), self
        super().__init__(f"LiteralList({self.literal_value})")


class LiteralStrKeyDict(Literal):
    """Its values have no one type. `literal_value` maps the type of each key to that of its value."""

    def __init__(self, literal_value: Mapping[Type, Type]) -> None:
        self.literal_value, self.literal_type = dict(literal_value), self
        super().__init__(f"LiteralStrKeyDict({self.literal_value})")


def _constants(items: Iterable[Any]) -> list[Any] | None:
    values = [getattr(each, "literal_value", None) for each in items]
    return values if all(isinstance(each, int | str) for each in values) else None


def list_type(shown: Type, *items: Type) -> Type:
    return List(shown.dtype, initial_value=_constants(items)) if isinstance(shown, List) else LiteralList(items)


def dict_type(shown: Type, *parts: Any) -> Type:
    keys, items = parts[::2], parts[1::2]
    if not isinstance(shown, DictType):
        return LiteralStrKeyDict(dict(zip(keys, items, strict=True)))
    values = _constants(items)
    constants = None if values is None else {key.literal_value: each for key, each in zip(keys, values, strict=True)}
    return DictType(shown.key_type, shown.value_type, constants)


def integer_type(plain: Any, value: int) -> Type:
    return BooleanLiteral(bool(value)) if isinstance(plain, Boolean) else IntegerLiteral(value, plain)
