"""NumPy's functions that call the user's."""

from typing import Any

import numpy as np

from jitney.core.overloads import implements
from jitney.lib._tuples import tabulate


@implements(np.piecewise)
def _piecewise(x: Any, condlist: Any, funclist: Any, *args: Any, **kw: Any) -> Any:
    items, given, pieces = np.asarray(x), np.asarray(condlist, np.bool_), tuple(funclist)
    conditions = given[None] if given.ndim == 0 or (given.ndim == 1 and items.ndim > 0) else given
    if len(pieces) - len(conditions) not in (0, 1):
        raise ValueError("there must be one function for each condition, and at most one more")
    result = np.zeros_like(items)

    def fill(k: int) -> None:
        chosen = conditions[k] if k < len(conditions) else np.logical_not(np.any(conditions, axis=0))
        if not callable(pieces[k]):
            result[chosen] = pieces[k]
        elif np.any(chosen):
            result[chosen] = pieces[k](items[chosen], *args, **kw)

    tabulate(len(pieces), fill)
    return result


@implements(np.fromfunction)
def _fromfunction(function: Any, shape: Any, *, dtype: Any = float, **kwargs: Any) -> Any:
    lines = np.indices(shape, dtype, sparse=True)
    # As expressions, the grids need no memory unless the function does more than compute with them.
    return function(*tabulate(len(lines), lambda k: np.positive(np.broadcast_to(lines[k], shape))), **kwargs)


@implements(np.apply_along_axis)
def _apply_along_axis(func1d: Any, axis: int, arr: Any, *args: Any, **kwargs: Any) -> Any:
    rows = np.moveaxis(arr, axis, -1)
    across = rows.shape[:-1]
    if 0 in across:
        raise ValueError("Cannot apply_along_axis when any iteration dimensions are 0")
    first = np.asarray(func1d(rows[(0,) * len(across)], *args, **kwargs))
    results = np.empty(across + first.shape, first.dtype)
    for count, index in enumerate(np.ndindex(across)):
        if count == 0:
            results[index] = first
        else:
            results[index] = func1d(rows[index], *args, **kwargs)
    if first.ndim == 0:
        return results
    own_axes = tabulate(first.ndim, lambda k: len(across) + k)
    return np.moveaxis(results, own_axes, tabulate(first.ndim, lambda k: axis % rows.ndim + k))
