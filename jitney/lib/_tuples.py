"""Tuples whose length is a constant of the caller, such as an array's rank."""

from collections.abc import Callable
from typing import Any

import numpy as np


def tabulate(count: int, item: Callable[[int], Any]) -> tuple[Any, ...]:
    """`tuple(map(item, range(count)))`. The recursion is inlined, so `item` gets constants."""
    return () if count == 0 else (*tabulate(count - 1, item), item(count - 1))


def structured_dtype(*fields: tuple[Any, ...]) -> Any:
    """Evaluated during compilation, for a dtype that is written out as a list."""
    return np.dtype(list(fields))


def replaced(items: tuple[int, ...], position: int, value: int) -> tuple[int, ...]:
    return tabulate(len(items), lambda k: value if k == position else items[k])
