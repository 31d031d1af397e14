from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, MutableSequence
from typing import Any

from jitney.core import types
from jitney.typed._common import complete, declared, native

_UNTYPED = native.container_type("list", [], True)


def _comparison(holds: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def compare(self: Any, other: Any) -> Any:
        return holds(list(self), list(other)) if isinstance(other, list | List) else NotImplemented

    return compare


@complete(MutableSequence, "__contains__ __iadd__ __reversed__ count index pop remove")
class List(native.List):
    """A list whose items have one type: the declared one, or else that of its first item."""

    def __init__(self, iterable: Iterable[Any] = (), /, *, lsttype: Any = None, allocated: int = 0) -> None:
        super().__init__(lsttype.native if lsttype else _UNTYPED)
        self.extend(iterable)

    @staticmethod
    def empty_list(item_type: Any, allocated: int = 0) -> List:
        if allocated < 0:
            raise ValueError("allocated must not be negative")
        return List(lsttype=types.ListType(declared(item_type)))

    @property
    def _dtype(self) -> Any:
        return self._numba_type_.dtype

    def _plain(self) -> list[Any]:
        return list(self)

    def extend(self, iterable: Iterable[Any]) -> None:
        self[len(self) :] = iterable

    def clear(self) -> None:
        del self[:]

    def sort(self, key: Any = None, reverse: bool = False) -> None:
        self[:] = sorted(self, key=key, reverse=reverse)

    def __add__(self, other: Iterable[Any]) -> Any:
        joined = self.copy()
        joined.extend(other)
        return joined

    def __mul__(self, times: int) -> Any:
        return self[:0] + list(self) * times

    __rmul__ = __mul__
    __eq__, __ne__, __lt__, __le__, __gt__, __ge__ = map(
        _comparison, (operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge)
    )
