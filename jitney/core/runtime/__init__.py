"""Counts of what compiled code allocates, for tests of leaks."""

from typing import NamedTuple

from jitney import _core


class AllocationStats(NamedTuple):
    """An object is one allocation, so the `mi_` counts equal the others."""

    alloc: int
    free: int
    mi_alloc: int
    mi_free: int


class Runtime:
    def get_allocation_stats(self) -> AllocationStats:
        made, freed = _core.allocation_counts()
        return AllocationStats(made, freed, made, freed)


rtsys = Runtime()
