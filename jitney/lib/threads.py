"""`with parallel_chunksize(n):` in compiled code."""

from typing import NamedTuple

from jitney import get_parallel_chunksize, parallel_chunksize, set_parallel_chunksize
from jitney.core.overloads import implements


class _ChunkSize(NamedTuple):
    inside: int
    outside: int

    def __enter__(self) -> None:
        set_parallel_chunksize(self.inside)

    def __exit__(self, *exception: object) -> None:
        set_parallel_chunksize(self.outside)


@implements(parallel_chunksize)
def _parallel_chunksize(n: int) -> _ChunkSize:
    return _ChunkSize(n, get_parallel_chunksize())
