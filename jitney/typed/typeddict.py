from __future__ import annotations

from collections.abc import MutableMapping
from typing import Any

from jitney.core import types
from jitney.typed._common import complete, declared, native

_UNTYPED = native.container_type("dict", [], True)


@complete(MutableMapping, "__eq__ items keys update values")
class Dict(native.Table):
    """A dict whose keys and values have one type each: the declared ones, or else those of its first entry."""

    def __init__(self, source: Any = (), /, *, dcttype: Any = None, n_keys: int = 0) -> None:
        super().__init__(dcttype.native if dcttype else _UNTYPED)
        self.update(source)

    @staticmethod
    def empty(key_type: Any, value_type: Any, n_keys: int = 0) -> Dict:
        return Dict(dcttype=types.DictType(declared(key_type), declared(value_type)))

    __getitem__ = native.get_value
    __setitem__ = native.set_value
    get = native.get
    popitem = native.Table._pop

    def _plain(self) -> dict[Any, Any]:
        return dict(self.items())

    def __delitem__(self, key: Any) -> None:
        if not self._discard(key):
            raise KeyError(key)

    def pop(self, key: Any, *default: Any) -> Any:
        value = self.get(key, *default) if default else self[key]
        self._discard(key)
        return value

    def setdefault(self, key: Any, default: Any = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]
