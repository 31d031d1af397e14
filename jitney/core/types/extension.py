"""The types that only low-level extensions have a use for."""

from __future__ import annotations

from typing import Any

from jitney.core.types.abstract import IterableType
from jitney.core.types.base import Opaque, Type
from jitney.core.types.foreign import CPointer


class SimpleIterableType(IterableType):
    def __init__(self, name: str, iterator_type: IteratorType) -> None:
        super().__init__(name)
        self.iterator_type = iterator_type


class IteratorType(IterableType):
    yield_type: Type

    @property
    def iterator_type(self) -> IteratorType:
        return self


class SimpleIteratorType(IteratorType):
    def __init__(self, name: str, yield_type: Type) -> None:
        super().__init__(name)
        self.yield_type = yield_type


class EphemeralPointer(CPointer):
    """A member of an iterator that points to its state in the caller's frame."""


class MemInfoPointer(Type):
    """A counted reference to memory from `context.nrt`."""

    def __init__(self, dtype: Type) -> None:
        super().__init__(f"memory-managed *{dtype}")
        self.dtype = dtype

    @property
    def native(self) -> Any:
        from jitney._core import extensions

        return extensions.meminfo_type()


class BoundFunction(Opaque):
    """What an AttributeTemplate gives for a method. `template` types its calls, and its key finds their code."""

    def __init__(self, template: Any, this: Type) -> None:
        super().__init__(f"BoundFunction({template.key} for {this})")
        self.template, self.this = template, this
