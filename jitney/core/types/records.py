"""The types of structured dtypes and of fixed-width strings."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from jitney import _core
from jitney.core.types.arrays import Array
from jitney.core.types.base import Type
from jitney.core.types.compound import EnumMember


def as_dtype(item: Type) -> np.dtype[Any]:
    """The inverse of `from_dtype`. An array or an enum gives the dtype of its items."""
    if item.name == "pyobject":
        return np.dtype(object)
    if isinstance(item, EnumMember) or (isinstance(item, Array) and not hasattr(item, "numpy_dtype")):
        return as_dtype(item.dtype)
    dtype: np.dtype[Any] | None = getattr(item, "numpy_dtype", None)
    if dtype is None:
        raise TypeError(f"{item} has no NumPy dtype")
    return dtype


def position_of_title(dtype: Any, title: str) -> int | None:
    """For the compiler: which field has this as its second name."""
    return next((k for k, name in enumerate(dtype.names) if dtype.fields[name][2:] == (title,)), None)


class _DtypeItem(Type):
    def __init__(self, name: str, dtype: Any) -> None:
        super().__init__(name)
        self.numpy_dtype: np.dtype[Any] = np.dtype(dtype)

    @property
    def key(self) -> Any:
        return self.name, self.numpy_dtype

    @property
    def native(self) -> Any:
        return _core.type_of(np.empty(0, self.numpy_dtype)).items[0]


class CharSeq(_DtypeItem):
    """The items of an array of dtype 'S'."""

    def __init__(self, count: int) -> None:
        super().__init__(f"[char x {count}]", f"S{count}")
        self.count = count


class UnicodeCharSeq(_DtypeItem):
    """The items of an array of dtype 'U'."""

    def __init__(self, count: int) -> None:
        super().__init__(f"[unichr x {count}]", f"U{count}")
        self.count = count


class NestedArray(Array):
    """A field that holds an array of a fixed shape."""

    def __init__(self, dtype: Type, shape: Iterable[int]) -> None:
        self.shape = tuple(shape)
        super().__init__(dtype, len(self.shape), "C")
        self.name = f"nestedarray({dtype}, {self.shape})"
        self.numpy_dtype: np.dtype[Any] = np.dtype((as_dtype(dtype), self.shape))


class Field(NamedTuple):
    type: Type
    offset: int


class Record(_DtypeItem):
    """`fields` has each field's name, and a mapping with its "type" and "offset"."""

    def __init__(self, fields: Iterable[tuple[str, Mapping[str, Any]]], size: int, aligned: bool) -> None:
        self.fields = {name: Field(field["type"], field["offset"]) for name, field in fields}
        self.size, self.aligned = size, aligned
        layout: Any = {
            "names": list(self.fields),
            "formats": [as_dtype(field.type) for field in self.fields.values()],
            "offsets": [field.offset for field in self.fields.values()],
            "itemsize": size,
        }
        members = ", ".join(f"{name}: {field.type}" for name, field in self.fields.items())
        super().__init__(f"Record({members})", np.dtype(layout, align=aligned))

    @classmethod
    def from_dtype(cls, dtype: Any) -> Record:
        from jitney.core.types.native import from_dtype

        fields = [(name, {"type": from_dtype(dtype[name]), "offset": dtype.fields[name][1]}) for name in dtype.names]
        record = cls(fields, dtype.itemsize, dtype.isalignedstruct)
        record.numpy_dtype = dtype
        # As in NumPy, `fields` has a field under its title too.
        record.fields.update({title: record.fields[name] for name in dtype.names for title in dtype.fields[name][2:]})
        return record

    @classmethod
    def make_c_struct(cls, members: Iterable[tuple[str, Type]]) -> Record:
        """The record that is laid out as a C compiler would."""
        return cls.from_dtype(np.dtype([(name, as_dtype(member)) for name, member in members], align=True))

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.numpy_dtype

    @property
    def _names(self) -> tuple[str, ...]:
        return self.numpy_dtype.names or ()

    @property
    def members(self) -> list[tuple[str, Type]]:
        return [(name, self.typeof(name)) for name in self._names]

    def typeof(self, name: str) -> Type:
        return self.fields[name].type

    def offset(self, name: str) -> int:
        return self.fields[name].offset

    def __len__(self) -> int:
        return len(self._names)

    def is_title(self, key: str) -> bool:
        return key in self.fields and key not in self._names
