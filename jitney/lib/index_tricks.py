"""What indexing gives for `np.r_`, `np.c_`, `np.mgrid` and `np.ogrid`."""

from typing import Any

import numpy as np

from jitney.lib._tuples import tabulate


def _spanned(part: slice) -> Any:
    return np.arange(0 if part.start is None else part.start, part.stop, 1 if part.step is None else part.step)


def _pieces(key: Any) -> Any:
    """Arrays of one dtype, in choosing which Python's numbers are weak."""
    parts = key if isinstance(key, tuple) else (key,)
    items = tabulate(len(parts), lambda k: _spanned(parts[k]) if isinstance(parts[k], slice) else parts[k])
    dtype = np.result_type(*items)
    return tabulate(len(items), lambda k: np.atleast_1d(np.asarray(items[k], dtype)))


def r_(key: Any) -> Any:
    return np.concatenate(_pieces(key))


def c_(key: Any) -> Any:
    pieces = _pieces(key)
    return np.concatenate(tabulate(len(pieces), lambda k: pieces[k][:, None] if pieces[k].ndim == 1 else pieces[k]), -1)


def ogrid(key: Any) -> Any:
    if isinstance(key, slice):
        return _spanned(key)
    return np.ix_(*tabulate(len(key), lambda k: _spanned(key[k])))


def mgrid(key: Any) -> Any:
    if isinstance(key, slice):
        return _spanned(key)
    for part in key:
        # Unlike a single slice, one of several may not run backwards by a whole step.
        step = 1 if part.step is None else part.step
        if ((0 if part.start is None else part.start) - part.stop) // step > 0:
            raise ValueError("negative dimensions are not allowed")
    return np.stack(np.broadcast_arrays(*ogrid(key)))
