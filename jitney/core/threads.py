"""How many threads parallel loops use, and how their iterations are divided. Settings belong to the calling thread."""

import operator
from collections.abc import Iterator
from contextlib import contextmanager

from jitney import _core
from jitney.core import config


def get_num_threads() -> int:
    return _core.thread_settings().threads or config.NUMBA_NUM_THREADS


def set_num_threads(n: int) -> None:
    """Use this many threads, up to `config.NUMBA_NUM_THREADS`."""
    if not 1 <= operator.index(n) <= config.NUMBA_NUM_THREADS:
        raise ValueError(f"The number of threads must be between 1 and {config.NUMBA_NUM_THREADS}")
    _core.thread_settings().threads = operator.index(n)


def get_thread_id() -> int:
    """In a parallel loop, a number below `get_num_threads()` that no other thread of that loop has. Elsewhere 0."""
    return 0


def get_parallel_chunksize() -> int:
    return _core.thread_settings().chunk_size


def set_parallel_chunksize(n: int) -> int:
    """Hand out about this many iterations at a time, or with 0 let Jitney choose. Returns the setting before."""
    if operator.index(n) < 0:
        raise ValueError("the chunk size must not be negative")
    before, _core.thread_settings().chunk_size = get_parallel_chunksize(), operator.index(n)
    return before


@contextmanager
def parallel_chunksize(n: int) -> Iterator[None]:
    before = set_parallel_chunksize(n)
    try:
        yield
    finally:
        set_parallel_chunksize(before)


def threading_layer() -> str:
    """Either "tbb" or, in a forked child or a build without oneTBB, "workqueue": each loop starts its own threads."""
    return _core.threading_layer()
