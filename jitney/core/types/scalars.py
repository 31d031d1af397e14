from __future__ import annotations

from typing import Any

import numpy as np

from jitney import _core
from jitney.core.types.abstract import Hashable
from jitney.core.types.base import Literal, Type


class _Scalar(Type):
    """Its name is that of its NumPy dtype."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.numpy_dtype = np.dtype(name)
        self.bitwidth = 8 * self.numpy_dtype.itemsize

    @property
    def native(self) -> Any:
        return _core.type_of(self.numpy_dtype).items[0]

    def cast_python_value(self, value: Any) -> Any:
        return self.numpy_dtype.type(value)


class Boolean(_Scalar, Hashable):
    def cast_python_value(self, value: Any) -> bool:
        return bool(value)


class Number(_Scalar, Hashable):
    def __lt__(self, other: Number) -> bool:
        return self.bitwidth < other.bitwidth


class Integer(Number):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.signed = self.numpy_dtype.kind == "i"
        self.minval = -(1 << self.bitwidth - 1) if self.signed else 0
        self.maxval = self.minval + (1 << self.bitwidth) - 1

    @classmethod
    def from_bitwidth(cls, bitwidth: int, signed: bool = True) -> Integer:
        return cls(f"{'' if signed else 'u'}int{bitwidth}")


class Float(Number):
    pass


class Complex(Number):
    @property
    def underlying_float(self) -> Float:
        return Float(f"float{self.bitwidth // 2}")


class IntegerLiteral(Literal, Integer):
    def __init__(self, value: int, literal_type: Integer | None = None) -> None:
        self.literal_value, self.literal_type = value, literal_type or Integer("int64")
        Integer.__init__(self, self.literal_type.name)
        self.name = f"Literal[int]({value})"


class BooleanLiteral(Literal, Boolean):
    def __init__(self, value: bool) -> None:
        self.literal_value, self.literal_type = value, Boolean("bool")
        Boolean.__init__(self, "bool")
        self.name = f"Literal[bool]({value})"
