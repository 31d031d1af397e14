"""Counting items in bins."""

from typing import Any

import numpy as np

from jitney.core.overloads import implements
from jitney.lib._tuples import replaced, tabulate
from jitney.lib.statistics import inexact_type

#: Up to this many, a vectorised pass for each bin beats a search for each item.
FEW_EDGES = 16
#: Passes that follow each other share so many items, which stay in the first cache.
STRETCH = 2048


@implements(np.bincount)
def _bincount(x: Any, /, weights: Any = None, minlength: int = 0) -> Any:
    items = np.asarray(x)
    if items.dtype.kind not in "biu":
        raise TypeError("bincount() needs integers")
    if minlength < 0:
        raise ValueError("'minlength' must not be negative")
    # A negative item turns into one of the highest.
    highest = np.max(items.astype(np.uint64), initial=0)
    if highest >= 1 << 63:
        raise ValueError("'list' argument must have no negative elements")
    counts = np.zeros(max(int(highest) + 1 if len(items) else 0, minlength), np.intp if weights is None else np.float64)
    if weights is None:
        for item in items:
            counts[np.uint64(item)] += 1
        return counts
    amounts = np.asarray(weights)
    if len(amounts) != len(items):
        raise ValueError("The weights and list don't have the same length.")
    for k in range(len(items)):
        counts[np.uint64(items[k])] += amounts[k]
    return counts


def _even_edges(items: Any, count: Any, bounds: Any, dtype: Any) -> Any:
    if count < 1:
        raise ValueError("`bins` must be positive, when an integer")
    if bounds is None:
        low, high = dtype.type(0), dtype.type(1)
        if items.size:
            low, high = dtype.type(items.min()), dtype.type(items.max())
    else:
        low, high = np.float64(bounds[0]), np.float64(bounds[1])
    if low > high:
        raise ValueError("max must be larger than min in range parameter.")
    if not (np.isfinite(low) and np.isfinite(high)):
        raise ValueError("the range of a histogram must be finite")
    if low == high:
        low, high = np.subtract(low, 0.5), np.add(high, 0.5)
    return np.linspace(low, high, count + 1, dtype=dtype)


def _given_edges(bins: Any) -> Any:
    edges = np.asarray(bins)
    if np.any(edges[:-1] > edges[1:]):
        raise ValueError("`bins` must increase monotonically, when an array")
    return edges


@implements(np.histogram_bin_edges)
def _histogram_bin_edges(a: Any, bins: Any = 10, range: Any = None, weights: Any = None) -> Any:
    if isinstance(bins, str):
        raise ValueError("compiled code does not estimate `bins`: give their count or their edges")
    if not np.isscalar(bins):
        return _given_edges(bins)
    items = np.asarray(a)
    dtype = inexact_type(items.dtype)
    edges = _even_edges(items, bins, range, dtype if range is None else np.result_type(dtype, range[0], range[1]))
    if np.any(edges[:-1] >= edges[1:]):
        raise ValueError("Too many bins for data range.")
    return edges


def _tally_evenly(items: Any, edges: Any, amounts: Any, counts: Any, bounds: Any) -> None:
    low, high, count = edges[0], edges[-1], len(counts)
    first, last = (low, high) if bounds is None else (np.float64(bounds[0]), np.float64(bounds[1]))
    step = np.divide(last - first, first.dtype.type(count))
    scale = count / (np.float64(high) - np.float64(low))

    def edge(place: Any) -> Any:
        return edges.dtype.type(first.dtype.type(place) * step + first)

    # A vector loop can compute edges much faster than it can look them up.
    is_computable = np.isfinite(scale) and count < np.iinfo(np.int32).max
    for k in range(count):
        is_computable &= edge(k) == edges[k]
    if not is_computable:
        for k in range(len(items)):
            if low <= (item := edges.dtype.type(items[k])) <= high:
                counts[np.searchsorted(edges[:-1], item, "right") - 1] += 1 if amounts is None else amounts[k]
        return
    # The last one takes the items that are out of range.
    totals = np.zeros(count + 1, counts.dtype)
    places = np.empty(min(len(items), STRETCH), np.int32)
    for start in range(0, len(items), STRETCH):
        stretch = items[start : start + STRETCH]
        for k in range(len(stretch)):
            item = edges.dtype.type(stretch[k])
            # The estimate is rounded otherwise than the edges are, so the nearest one decides.
            nearest = np.rint((np.float64(item) - low) * scale)
            place = nearest - 1 if item < edge(nearest) else nearest
            place = place if place < count - 1 else count - 1.0
            places[k] = np.float64(place if bounds is None or (item >= low) & (item <= high) else count)
        for k in range(len(stretch)):
            totals[np.uint32(places[k])] += 1 if amounts is None else amounts[start + k]
    counts[:] = totals[:-1]


def _count_before(items: Any, edge: Any, is_last: bool) -> Any:
    """In the order of sorting, where NaN is last."""
    if edge != edge:
        return np.count_nonzero((items == items) | is_last)
    return np.count_nonzero(items <= edge) if is_last else np.count_nonzero(items < edge)


def _tally_by_passes(items: Any, edges: Any, counts: Any) -> None:
    for start in range(0, len(items), STRETCH):
        stretch = items[start : start + STRETCH].astype(np.result_type(items.dtype, edges.dtype), copy=False)
        earlier = np.intp(0)
        for k in range(len(edges)):
            before = _count_before(stretch, edges[k], k == len(counts))
            if k > 0:
                counts[k - 1] += before - earlier
            earlier = before


def _tally(items: Any, edges: Any, amounts: Any, counts: Any) -> None:
    if amounts is None and len(edges) <= FEW_EDGES:
        _tally_by_passes(items, edges, counts)
        return
    places = np.searchsorted(edges[:-1], items, "right")
    for k in range(len(items)):
        if places[k] > 0 and items[k] <= edges[-1]:
            counts[places[k] - 1] += 1 if amounts is None else amounts[k]


@implements(np.histogram)
def _histogram(a: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> Any:
    items = np.asarray(a)
    if weights is not None and np.shape(weights) != items.shape:
        raise ValueError("weights should have the same shape as a.")
    amounts = None if weights is None else np.ravel(weights)
    edges = np.histogram_bin_edges(items, bins, range)
    counts = np.zeros(max(len(edges) - 1, 0), np.intp if amounts is None else np.result_type(amounts.dtype, np.int64))
    if np.isscalar(bins):
        _tally_evenly(items.ravel(), edges, amounts, counts, range)
    else:
        _tally(items.ravel(), edges, amounts, counts)
    totals = counts if amounts is None else counts.astype(amounts.dtype)
    if density:
        return totals / np.diff(edges).astype(np.float64) / totals.sum(), edges
    return totals, edges


def _edges_along(items: Any, bins: Any, bounds: Any) -> Any:
    if not np.isscalar(bins):
        return _given_edges(bins)
    if bounds is not None:
        return _even_edges(items, bins, bounds, np.result_type(bounds[0], bounds[1], 1.0))
    dtype = inexact_type(items.dtype)
    if items.size == 0 and dtype != np.float64:
        raise ValueError("the edges for no samples are float64, so they need a range in compiled code")
    return _even_edges(items, bins, None, dtype)


def _count_in_grid(columns: Any, bins: Any, bounds: Any, density: Any, weights: Any) -> Any:
    """The counts and a tuple of edges. There is a column of coordinates and an entry of `bins` for each axis."""
    rank, count = len(columns), len(columns[0])
    if len(bins) != rank or (bounds is not None and len(bounds) != rank):
        raise ValueError("`bins` and `range` need one entry for each dimension of the sample")
    if weights is not None and len(weights) != count:
        raise ValueError("there must be one weight for each sample")
    edges = tabulate(rank, lambda k: _edges_along(columns[k], bins[k], None if bounds is None else bounds[k]))
    counts = np.zeros(tabulate(rank, lambda k: len(edges[k]) - 1))
    # A sample outside the grid has a negative cell.
    cells = np.zeros(count, np.intp)
    for column, own in zip(columns, edges, strict=False):
        places = np.searchsorted(own[:-1], column, "right")
        cells[:] = np.where((places > 0) & (column <= own[-1]) & (cells >= 0), cells * (len(own) - 1) + places - 1, -1)
    flat = counts.ravel()
    for k in range(count):
        if cells[k] >= 0:
            flat[cells[k]] += 1 if weights is None else weights[k]
    if density:
        total = counts.sum()
        for axis, own in enumerate(edges):
            counts /= np.diff(own).reshape(replaced((1,) * rank, axis, len(own) - 1))
        counts /= total
    return counts, edges


def _as_columns(coordinates: Any) -> Any:
    columns = tabulate(len(coordinates), lambda k: np.asarray(coordinates[k]))
    for column in columns:
        if column.ndim != 1 or len(column) != len(columns[0]):
            raise ValueError("the coordinates must be 1-d and have the same length")
    dtype = np.result_type(*columns)
    return tabulate(len(columns), lambda k: columns[k].astype(dtype, copy=False))


@implements(np.histogram2d)
def _histogram2d(x: Any, y: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> Any:
    if isinstance(bins, np.ndarray):
        if len(bins) <= 2:
            raise ValueError("in compiled code, the two counts of bins must be a tuple and not an array")
        for_each = (bins, bins)
    else:
        for_each = (bins, bins) if np.isscalar(bins) or len(bins) > 2 else tuple(bins)
    counts, edges = _count_in_grid(_as_columns((x, y)), for_each, range, density, weights)
    return counts, edges[0], edges[1]


@implements(np.histogramdd)
def _histogramdd(sample: Any, bins: Any = 10, range: Any = None, density: Any = None, weights: Any = None) -> Any:
    if not isinstance(sample, np.ndarray):
        columns = _as_columns(tuple(sample))
    elif sample.ndim == 1:
        columns = (sample,)
    else:
        # The rank of the result must be known, so one of these has to be written out.
        rank = len(tuple(range if np.isscalar(bins) else bins))
        if sample.shape[1] != rank:
            raise ValueError("`bins` and `range` need one entry for each dimension of the sample")
        columns = tabulate(rank, lambda k: sample[:, k])
    for_each = (bins,) * len(columns) if np.isscalar(bins) else tuple(bins)
    counts, edges = _count_in_grid(columns, for_each, range, density, weights)
    dtype = edges[0].dtype
    for own in edges:
        if own.dtype != dtype:
            raise ValueError("in compiled code, the edges of all axes must have one dtype, as they share a list")
    return counts, list(tabulate(len(edges), lambda k: np.ascontiguousarray(edges[k], dtype)))
