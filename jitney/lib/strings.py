"""The methods of strings that are made of others."""

import codecs
from typing import Any

from jitney.core.overloads import implements


def codec_name(encoding: str) -> str:
    return codecs.lookup(encoding).name


@implements(str.maketrans)
def _str_maketrans(old: Any, new: Any = None, deleted: Any = None) -> Any:
    if new is None:
        return {ord(key) if isinstance(key, str) else key: value for key, value in old.items()}
    if len(old) != len(new):
        raise ValueError("the first two maketrans arguments must have equal length")
    table: dict[int, int | None] = {ord(a): ord(b) for a, b in zip(old, new, strict=False)}
    if deleted is not None:
        for character in deleted:
            table[ord(character)] = None
    return table


@implements(bytes.maketrans, bytearray.maketrans)
def _bytes_maketrans(old: bytes, new: bytes) -> bytes:
    if len(old) != len(new):
        raise ValueError("maketrans arguments must have same length")
    table = bytearray(256)
    for byte in range(256):
        table[byte] = byte
    for k in range(len(old)):
        table[old[k]] = new[k]
    return bytes(table)


@implements("bytearray.insert")
def _insert(self: bytearray, index: int, item: int) -> None:
    self[index:index] = (item,)


@implements("bytearray.pop")
def _pop(self: bytearray, index: int = -1) -> int:
    item = self[index]
    del self[index]
    return item


@implements("bytearray.remove")
def _remove(self: bytearray, value: int) -> None:
    del self[self.index(value)]


@implements("bytearray.clear")
def _clear(self: bytearray) -> None:
    del self[:]


@implements("bytearray.copy")
def _copy(self: bytearray) -> bytearray:
    return self[:]


@implements("bytearray.reverse")
def _reverse(self: bytearray) -> None:
    self[:] = self[::-1]


@implements("bytearray.__imul__")
def _repeat(self: bytearray, count: int) -> bytearray:
    self[:] = self * count
    return self
