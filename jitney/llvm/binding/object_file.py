"""Object files and their sections."""

from __future__ import annotations

import os
from collections.abc import Iterator

from jitney._core import llvm_binding as native

from .ffi import ObjectRef

__all__ = ["ObjectFileRef", "SectionIteratorRef"]


class SectionIteratorRef(ObjectRef):
    """A position among the sections of an object file."""

    def __init__(self, sections: list[tuple[bytes, bytes, int, int, bool]], position: int) -> None:
        super().__init__(sections)
        self._position = position

    def name(self) -> bytes:
        return self._resource[self._position][0]

    def data(self) -> bytes:
        return self._resource[self._position][1]

    def address(self) -> int:
        return self._resource[self._position][2]

    def size(self) -> int:
        return self._resource[self._position][3]

    def is_text(self) -> bool:
        return self._resource[self._position][4]

    def is_end(self, object_file: ObjectFileRef | None = None) -> bool:
        return self._position >= len(self._resource)

    def next(self) -> None:
        self._position += 1

    # Positions in one file share their resource, but are different handles.
    __eq__ = object.__eq__
    __ne__ = object.__ne__
    __hash__ = object.__hash__


class ObjectFileRef(ObjectRef):
    """A parsed object file. Both ways to make one raise RuntimeError if the data is not an object file."""

    @classmethod
    def from_data(cls, data: bytes) -> ObjectFileRef:
        return cls(native.ObjectFile(bytes(memoryview(data))))

    @classmethod
    def from_path(cls, path: str | os.PathLike[str]) -> ObjectFileRef:
        with open(path, "rb") as file:
            return cls.from_data(file.read())

    def sections(self) -> Iterator[SectionIteratorRef]:
        sections = self._resource.sections()
        return (SectionIteratorRef(sections, position) for position in range(len(sections)))
