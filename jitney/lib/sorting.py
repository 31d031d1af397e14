"""NumPy's set routines, and the other functions that are composed of sorting and searching."""

from typing import Any

import numpy as np
from numpy.lib._arraysetops_impl import UniqueAllResult, UniqueCountsResult, UniqueInverseResult

from jitney.core.numpy_behaviour import refuses_nan_in_bins
from jitney.core.overloads import implements

#: `isin` makes a table of the integers' range if that has at most this many entries for each item of its inputs.
TABLE_ENTRIES_PER_ITEM = 6
#: Up to this many members, it compares all items with each.
FEW_MEMBERS = 8
REFUSES_NAN_IN_BINS = refuses_nan_in_bins()


def in_order_of(items: Any, sorter: Any) -> Any:
    """For `searchsorted`."""
    order = np.asarray(sorter)
    if len(order) != len(items):
        raise ValueError("sorter.size must equal a.size")
    if np.any((order < 0) | (order >= len(items))):
        raise ValueError("Sorter index out of range.")
    return items[order]


def _search_string(a: Any, v: Any, is_left: bool) -> Any:
    """Compares 0-d views, which spares making a string of each item."""
    low, high = 0, len(a)
    while low < high:
        middle = (low + high) // 2
        if a[middle, ...] < v if is_left else a[middle, ...] <= v:
            low = middle + 1
        else:
            high = middle
    return np.intp(low)


@implements(np.searchsorted, "ndarray.searchsorted")
def _search_strings(a: Any, v: Any, side: str = "left", sorter: Any = None) -> Any:
    """The compiler's own `searchsorted` takes numbers and times."""
    given, sought = np.asarray(a), v if isinstance(v, (str, bytes)) else np.asarray(v)
    if given.dtype.kind not in "SU":
        raise TypeError("searchsorted() cannot compare these types")
    if side not in ("left", "right"):
        raise ValueError("search side must be 'left' or 'right'")
    is_left = side == "left"
    ordered = given if sorter is None else in_order_of(given, sorter)
    if isinstance(sought, (str, bytes)):
        return _search_string(ordered, sought, is_left)
    places = np.empty(sought.shape, np.intp)
    for index in np.ndindex(sought.shape):
        places[index] = _search_string(ordered, sought[(*index, ...)], is_left)
    return places


@implements(np.digitize)
def _digitize(x: Any, bins: Any, right: bool = False) -> Any:
    edges = np.asarray(bins)
    if REFUSES_NAN_IN_BINS and len(edges) > 1 and np.any(edges != edges):
        raise ValueError("bins must be monotonically increasing or decreasing")
    # As in NumPy, the first edges that differ give the direction, and with a NaN among them it is downwards.
    first = 1
    while first < len(edges) and edges[first] == edges[0]:
        first += 1
    has_fall = first < len(edges) and not edges[0] < edges[first]
    for k in range(first + 1, len(edges)):
        if edges[k] > edges[k - 1] if has_fall else edges[k] < edges[k - 1]:
            raise ValueError("bins must be monotonically increasing or decreasing")
    found = np.searchsorted(edges[:: -1 if has_fall else 1], x, "left" if right else "right")
    return np.subtract(len(edges), found) if has_fall else found


@implements(np.extract)
def _extract(condition: Any, arr: Any) -> Any:
    return np.ravel(arr)[np.flatnonzero(condition)]


def _run_starts(ordered: Any, equal_nan: bool) -> Any:
    """Whether each item, or each row, differs from the one before."""
    starts = np.empty(len(ordered), np.bool_)
    starts[:1] = True
    if ordered.ndim == 2:
        starts[1:] = np.any(ordered[1:] != ordered[:-1], axis=1)
    elif ordered.dtype.kind in "SU":
        starts[1:] = ordered[1:] != ordered[:-1]
    else:
        # Only NaN follows a NaN.
        earlier = ordered[:-1]
        starts[1:] = (ordered[1:] != earlier) & ((earlier == earlier) | (not equal_nan))
    return starts


def _run_numbers(starts: Any, order: Any) -> Any:
    numbers = np.empty(len(order), np.intp)
    run = np.intp(-1)
    for k in range(len(order)):
        run += starts[k]
        numbers[order[k]] = run
    return numbers


def _run_lengths(firsts: Any, total: int) -> Any:
    lengths = np.empty(len(firsts), np.intp)
    for k in range(len(firsts)):
        lengths[k] = (firsts[k + 1] if k + 1 < len(firsts) else total) - firsts[k]
    return lengths


@implements(np.unique)
def _unique(
    ar: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    *,
    equal_nan: bool = True,
    sorted: bool = True,
) -> Any:
    whole = np.asarray(ar)
    is_flat = axis is None or whole.ndim == 1
    if axis is not None:
        slices = np.moveaxis(whole, axis, 0)
    if not is_flat:
        rows = slices.reshape(len(slices), slices.size // max(len(slices), 1))
        order = np.lexsort(rows.T[::-1]) if rows.size else np.arange(len(rows))
        ordered = rows[order]
    elif return_index or return_inverse:
        items = whole.ravel()
        order = np.argsort(items, stable=return_index)
        ordered = items[order]
    else:
        ordered = np.sort(whole, axis=None)
    starts = _run_starts(ordered, equal_nan)
    firsts = np.flatnonzero(starts)
    results: Any = (ordered[firsts] if is_flat else np.take(whole, order[firsts], axis),)
    if return_index:
        results += (order[firsts],)
    if return_inverse:
        inverse = _run_numbers(starts, order)
        results += (inverse.reshape(whole.shape) if is_flat else inverse,)
    if return_counts:
        results += (_run_lengths(firsts, len(ordered)),)
    return results if len(results) > 1 else results[0]


@implements(np.unique_all)
def _unique_all(x: Any) -> Any:
    return UniqueAllResult(*np.unique(x, True, True, True, equal_nan=False))


@implements(np.unique_counts)
def _unique_counts(x: Any) -> Any:
    return UniqueCountsResult(*np.unique(x, return_counts=True, equal_nan=False))


@implements(np.unique_inverse)
def _unique_inverse(x: Any) -> Any:
    return UniqueInverseResult(*np.unique(x, return_inverse=True, equal_nan=False))


def _look_up(items: Any, members: Any, lowest: Any, span: Any) -> Any:
    """Offsets wrap, so those of items outside the range all land on the table's spare entry."""
    table = np.zeros(int(span) + 2, np.bool_)
    for member in members:
        table[np.uint64(member) - lowest] = True
    found = np.empty(len(items), np.bool_)
    for k in range(len(items)):
        found[k] = table[np.minimum(np.uint64(items[k]) - lowest, span + 1)]
    return found


def _membership(items: Any, members: Any) -> Any:
    if len(members) <= FEW_MEMBERS:
        found = np.zeros(len(items), np.bool_)
        for member in members:
            found |= items == member
        return found
    if np.result_type(items.dtype, members.dtype).kind in "iub":
        lowest = np.uint64(members.min())
        span = np.uint64(members.max()) - lowest
        if span <= TABLE_ENTRIES_PER_ITEM * (len(items) + len(members)):
            return _look_up(items, members, lowest, span)
    ordered = np.sort(members)
    return ordered[np.searchsorted(ordered[:-1], items)] == items


@implements(np.isin)
def _isin(
    element: Any, test_elements: Any, assume_unique: bool = False, invert: bool = False, *, kind: Any = None
) -> Any:
    items = np.asarray(element)
    found = _membership(items.ravel(), np.ravel(test_elements))
    if invert:
        np.logical_not(found, found)
    return found.reshape(items.shape)


if "in1d" in vars(np):

    @implements(vars(np)["in1d"])
    def _in1d(ar1: Any, ar2: Any, assume_unique: bool = False, invert: bool = False, *, kind: Any = None) -> Any:
        return np.isin(np.ravel(ar1), ar2, invert=invert)


def _distinct(items: Any, assume_unique: bool) -> Any:
    return np.ravel(items) if assume_unique else np.unique(items)


@implements(np.union1d)
def _union1d(ar1: Any, ar2: Any) -> Any:
    return np.unique(np.concatenate((np.ravel(ar1), np.ravel(ar2))))


@implements(np.intersect1d)
def _intersect1d(ar1: Any, ar2: Any, assume_unique: bool = False, return_indices: bool = False) -> Any:
    if not return_indices:
        both = np.concatenate((_distinct(ar1, assume_unique), _distinct(ar2, assume_unique)))
        both.sort()
        return both[np.flatnonzero(both[1:] == both[:-1])]
    left, left_places = np.unique(ar1, return_index=True)
    right, right_places = np.unique(ar2, return_index=True)
    both = np.concatenate((left, right))
    order = np.argsort(both, stable=True)
    both = both[order]
    pairs = np.flatnonzero(both[1:] == both[:-1])
    return both[pairs], left_places[order[pairs]], right_places[order[pairs + 1] - len(left)]


@implements(np.setxor1d)
def _setxor1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> Any:
    both = np.concatenate((_distinct(ar1, assume_unique), _distinct(ar2, assume_unique)))
    both.sort()
    kept = 0
    differs_from_last = True
    for k in range(len(both)):
        differs_from_next = k + 1 == len(both) or both[k] != both[k + 1]
        both[kept] = both[k]
        kept += differs_from_last & differs_from_next
        differs_from_last = differs_from_next
    return both[:kept].copy()


@implements(np.setdiff1d)
def _setdiff1d(ar1: Any, ar2: Any, assume_unique: bool = False) -> Any:
    items = _distinct(ar1, assume_unique)
    return items[~_membership(items, np.ravel(ar2))]
