"""The types of lists, dicts and sets."""

from __future__ import annotations

from typing import Any

from jitney import _core
from jitney.core.types.abstract import Container, MutableSequence
from jitney.core.types.base import Type


class Undefined(Type):
    """The items of a container that has never held any."""

    def __init__(self, name: str = "undefined") -> None:
        super().__init__(name)

    @property
    def native(self) -> Any:
        return _core.type_of([]).items[0]


class _BuiltIn(Container):
    _class_name: str
    _is_typed: bool
    #: The content, if it is written out as constant ints or strings, and never changed.
    initial_value: Any = None

    def __init__(self, name: str, *parts: Type) -> None:
        for part in parts:
            if not isinstance(part, Type):
                raise TypeError(f"expected a type for the items, not {part!r}")
        super().__init__(name)
        self._parts = parts
        self.dtype = parts[0]

    @property
    def key(self) -> Any:
        return self._parts

    @property
    def native(self) -> Any:
        return _core.containers.container_type(self._class_name, [part.native for part in self._parts], self._is_typed)


class List(_BuiltIn, MutableSequence):
    """A plain list."""

    _class_name, _is_typed = "list", False

    def __init__(self, dtype: Type, reflected: bool = False, initial_value: Any = None) -> None:
        super().__init__(f"list({dtype})", dtype)
        self.initial_value = initial_value


class Set(_BuiltIn):
    """A plain set."""

    _class_name, _is_typed = "set", False

    def __init__(self, dtype: Type, reflected: bool = False) -> None:
        super().__init__(f"set({dtype})", dtype)


class FrozenSet(_BuiltIn):
    _class_name, _is_typed = "frozenset", False

    def __init__(self, dtype: Type) -> None:
        super().__init__(f"frozenset({dtype})", dtype)


class ListType(_BuiltIn):
    """A `jitney.typed.List`."""

    _class_name, _is_typed = "list", True

    def __init__(self, itemty: Type) -> None:
        super().__init__(f"ListType[{itemty}]", itemty)
        self.item_type = itemty


class SetType(_BuiltIn):
    """A `jitney.typed.Set`."""

    _class_name, _is_typed = "set", True

    def __init__(self, keyty: Type) -> None:
        super().__init__(f"SetType[{keyty}]", keyty)
        self.key_type = keyty


class DictType(_BuiltIn):
    """A `jitney.typed.Dict`. Plain dicts show as this type too, and are accepted where it is declared."""

    _class_name, _is_typed = "dict", True

    def __init__(self, keyty: Type, valty: Type, initial_value: Any = None) -> None:
        super().__init__(f"DictType[{keyty},{valty}]", keyty, valty)
        self.key_type, self.value_type, self.initial_value = keyty, valty, initial_value


def wrap(native: Any, parts: list[Type]) -> Container:
    """The public type of a container whose items have these public types."""
    is_typed = _core.containers.is_typed(native)
    classes: dict[str, Any] = {
        "list": ListType if is_typed else List,
        "set": SetType if is_typed else Set,
        "dict": DictType,
        "frozenset": FrozenSet,
    }
    made: Container = classes[native.class_name](*parts)
    return made


for _class in (ListType, DictType, SetType):
    _core.containers.name_builtin(_class, f"typed.{_class.__name__}")
