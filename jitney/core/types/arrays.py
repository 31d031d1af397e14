from __future__ import annotations

from typing import Any

from jitney import _core
from jitney.core.types.abstract import IterableType
from jitney.core.types.base import Type


class ArrayCompatible(Type):
    dtype: Type
    ndim: int
    layout: str


class Buffer(ArrayCompatible, IterableType):
    pass


class Bytes(Buffer):
    def __init__(self, dtype: Type, ndim: int = 1, layout: str = "C", readonly: bool = True) -> None:
        super().__init__("bytes")
        self.dtype, self.ndim, self.layout, self.mutable = dtype, 1, "C", False

    @property
    def native(self) -> Any:
        return _core.type_of(b"")


class Array(Buffer):
    """`layout` is "C", "F", or "A" for any."""

    def __init__(self, dtype: Type, ndim: int, layout: str, readonly: bool = False, aligned: bool = True) -> None:
        if layout not in ("C", "F", "A"):
            raise ValueError(f"the layout of an array is 'C', 'F' or 'A', not {layout!r}")
        if hasattr(dtype, "shape") and isinstance(dtype, Array):
            # As in NumPy, the axes of a nested array join those of the array that holds it.
            ndim += dtype.ndim
            dtype = dtype.dtype
        super().__init__(f"{'readonly ' if readonly else ''}array({dtype}, {ndim}d, {layout})")
        self.dtype, self.ndim, self.layout, self.mutable, self.aligned = dtype, ndim, layout, not readonly, aligned

    @property
    def native(self) -> Any:
        return _core.Type.array(self.dtype.native, self.ndim, self.layout, self.mutable)

    @property
    def is_c_contig(self) -> bool:
        return self.layout == "C" or (self.ndim <= 1 and self.layout == "F")

    @property
    def is_f_contig(self) -> bool:
        return self.layout == "F" or (self.ndim <= 1 and self.layout == "C")

    @property
    def is_contig(self) -> bool:
        return self.layout != "A"

    def copy(
        self,
        dtype: Type | None = None,
        ndim: int | None = None,
        layout: str | None = None,
        readonly: bool | None = None,
    ) -> Array:
        return Array(
            self.dtype if dtype is None else dtype,
            self.ndim if ndim is None else ndim,
            layout or self.layout,
            not self.mutable if readonly is None else readonly,
        )


class _AroundArray(Buffer):
    """Its items are laid out as an array's."""

    def __init__(self, dtype: Type, ndim: int, layout: str, readonly: bool = False) -> None:
        self._array = Array(dtype, ndim, layout, readonly)
        super().__init__(f"{type(self).__name__}({self._array})")
        self.dtype, self.ndim, self.layout, self.mutable = dtype, ndim, layout, not readonly

    @classmethod
    def around(cls, array: Any) -> Type:
        return cls(array.dtype, array.ndim, array.layout, not array.mutable)

    @property
    def native(self) -> Any:
        return _core.buffers.buffer_type(isinstance(self, MemoryView), self._array.native)


class MemoryView(_AroundArray):
    pass


class PyArray(_AroundArray):
    """An `array.array`."""
