"""The types that are neither numbers nor arrays."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from enum import EnumMeta
from typing import Any

import numpy as np

from jitney import _core
from jitney.core.types.abstract import Callable, ConstSized, Hashable, IterableType, Sequence
from jitney.core.types.base import Literal, Opaque, Type


class NoneType(Type):
    def __init__(self, name: str = "none") -> None:
        super().__init__(name)

    @property
    def native(self) -> Any:
        return _core.type_of(None)


class Optional(Type):
    def __init__(self, type: Type) -> None:
        super().__init__(f"Optional({type})")
        self.type = type

    @property
    def native(self) -> Any:
        return _core.Type.optional(self.type.native)


class Omitted(Type):
    """In a signature: the argument is left out, and so has this default value."""

    def __init__(self, value: Any) -> None:
        super().__init__(f"omitted(default={value!r})")
        self.value = value

    @property
    def native(self) -> Any:
        return _core.type_of(self.value)


class UnicodeType(IterableType, Hashable):
    def __init__(self, name: str = "unicode_type") -> None:
        super().__init__(name)

    @property
    def native(self) -> Any:
        return _core.type_of("")


class StringLiteral(Literal):
    def __init__(self, value: str) -> None:
        super().__init__(f"Literal[{type(value).__name__}]({value})")
        self.literal_value, self.literal_type = value, UnicodeType()

    @property
    def native(self) -> Any:
        return _core.Type.string_literal(self.literal_value)


class BaseTuple(ConstSized, Hashable):
    def __init__(self, name: str, types: tuple[Type, ...]) -> None:
        uniform = len(set(types)) == 1
        super().__init__(f"{name}({f'{types[0]} x {len(types)}' if uniform else ', '.join(map(str, types))})")
        self.types, self.count = types, len(types)
        if uniform:
            self.dtype = types[0]

    @staticmethod
    def from_types(types: Iterable[Type], pyclass: Any = None) -> BaseTuple:
        types = tuple(types)
        if pyclass is None or not hasattr(pyclass, "_fields"):
            return Tuple(types)
        return NamedUniTuple(types[0], len(types), pyclass) if len(set(types)) == 1 else NamedTuple(types, pyclass)

    @property
    def key(self) -> Any:
        return self.types, getattr(self, "instance_class", None)

    def __len__(self) -> int:
        return self.count

    def __iter__(self) -> Iterator[Type]:
        return iter(self.types)

    def __getitem__(self, index: Any) -> Any:
        return self.types[index]


class BaseAnonymousTuple(BaseTuple):
    @property
    def native(self) -> Any:
        return _core.Type.tuple([each.native for each in self.types])


class UniTuple(BaseAnonymousTuple, Sequence):
    def __init__(self, dtype: Type, count: int) -> None:
        super().__init__("UniTuple", (dtype,) * count)
        self.dtype = dtype


class Tuple(BaseAnonymousTuple):
    """Gives a UniTuple if all the types are the same."""

    def __new__(cls, types: Iterable[Type] = ()) -> Any:
        types = tuple(types)
        if len(set(types)) == 1:
            return UniTuple(types[0], len(types))
        self = super().__new__(cls)
        BaseTuple.__init__(self, "Tuple", types)
        return self

    def __init__(self, types: Iterable[Type] = ()) -> None:
        pass


class StarArgTuple(Tuple):
    """In the signature of an intrinsic: all of its `*args`."""


class StarArgUniTuple(UniTuple):
    pass


class BaseNamedTuple(BaseTuple):
    def __init__(self, types: Iterable[Type], cls: Any) -> None:
        super().__init__(cls.__name__, tuple(types))
        self.instance_class, self.fields = cls, cls._fields

    @property
    def native(self) -> Any:
        return _core.Type.named_tuple([each.native for each in self.types], self.instance_class)


class NamedTuple(BaseNamedTuple):
    pass


class NamedUniTuple(BaseNamedTuple, Sequence):
    def __init__(self, dtype: Type, count: int, cls: Any) -> None:
        super().__init__((dtype,) * count, cls)


class DTypeSpec(Type):
    """The type of a value that stands for a dtype."""

    def __init__(self, dtype: Type) -> None:
        super().__init__(f"dtype({dtype})")
        self.dtype = self.instance_type = dtype

    @property
    def native(self) -> Any:
        if self.dtype.name == "pyobject":
            return _core.type_of(np.dtype(object))
        return _core.Type.dtype(self.dtype.native)


#: The compiler does not tell `np.float64` from `np.dtype(np.float64)`.
DType = NumberClass = TypeRef = DTypeSpec


class RangeType(Opaque, IterableType):
    pass


class SliceType(Opaque):
    @property
    def has_step(self) -> bool:
        return bool(self.native.items[2].class_name != "NoneType")


class EnumMember(Opaque):
    def __init__(self, cls: Any, dtype: Type | None = None) -> None:
        """The enum's class decides the type of its values, so `dtype` has no effect."""
        super().__init__(_core.type_of(next(iter(cls))) if isinstance(cls, EnumMeta) else cls)

    @property
    def instance_class(self) -> Any:
        return self.native.object

    @property
    def dtype(self) -> Type:
        from jitney.core.types.native import typeof

        return typeof(next(iter(self.instance_class)).value)


class IntEnumMember(EnumMember):
    pass


class Dispatcher(Opaque, Callable):
    @property
    def dispatcher(self) -> Any:
        return self.native.object
