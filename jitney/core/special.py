"""Functions that mean more to the compiler than they do to the interpreter."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, TypeVar

    T = TypeVar("T")


def prange(*bounds: int) -> range:
    """`range`, for a loop whose iterations may run in parallel."""
    return range(*bounds)


def pndindex(*shape: Any) -> Iterator[tuple[int, ...]]:
    """`np.ndindex`, for a loop whose iterations may run in parallel."""
    import numpy as np

    return np.ndindex(*shape)


def literal_unroll(container: T) -> T:
    """Compile the body of a loop over this tuple once for each item."""
    return container


def literally(value: T) -> T:
    """Compile the function anew for each value of the int, bool or str argument that this is."""
    return value


class objmode:
    """`with objmode(x="float64[:]"):` has the interpreter run the block. The keywords declare what it assigns to."""

    def __init__(self, **types: object) -> None:
        pass

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        pass
