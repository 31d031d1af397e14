from __future__ import annotations

from collections.abc import Iterable, MutableSet
from typing import Any

from jitney.core import types
from jitney.typed._common import complete, declared, native

_UNTYPED = native.container_type("set", [], True)


@complete(
    MutableSet,
    """__and__ __eq__ __ge__ __gt__ __iand__ __ior__ __isub__ __ixor__ __le__ __lt__ __or__ __rand__ __ror__ __rsub__
    __rxor__ __sub__ __xor__ isdisjoint remove""",
)
class Set(native.Table):
    """A set whose keys have one type: the declared one, or else that of its first key."""

    def __init__(self, iterable: Iterable[Any] = (), /, *, settype: Any = None) -> None:
        super().__init__(settype.native if settype else _UNTYPED)
        self.update(iterable)

    @staticmethod
    def empty(key_type: Any) -> Set:
        return Set(settype=types.SetType(declared(key_type)))

    add = native.add
    pop = native.Table._pop

    def _plain(self) -> set[Any]:
        return set(self)

    def _from_iterable(self, keys: Iterable[Any]) -> Set:
        return Set(keys, settype=self._numba_type_ if self._typed else None)

    def discard(self, key: Any) -> None:
        self._discard(key)

    def update(self, *iterables: Iterable[Any]) -> None:
        for iterable in iterables:
            for key in iterable:
                self.add(key)
