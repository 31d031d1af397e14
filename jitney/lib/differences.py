"""NumPy's differences and integrals along an axis, and cross products.

`a._section(axis, start, stop)` is `a[..., start:stop, ...]` for an axis that need not be constant.
"""

from typing import Any

import numpy as np

from jitney.core.overloads import implements


def along_axis(vector: Any, model: Any, axis: int) -> Any:
    """A view in the model's shape that repeats the vector along all other axes."""
    shape = np.swapaxes(model, axis, -1).shape
    if len(vector) != shape[-1]:
        raise ValueError("a 1-d argument does not have the length of the axis")
    return vector if model.ndim == 1 else np.swapaxes(np.broadcast_to(vector, shape), axis, -1)


def _step(a: Any, axis: int) -> Any:
    later, earlier = a._section(axis, 1, None), a._section(axis, None, -1)
    return later != earlier if a.dtype.kind == "b" else later - earlier


def _border(given: Any, model: Any, axis: int) -> Any:
    border = np.asarray(given)
    return (
        border if border.ndim else np.full(np.expand_dims(np.any(model._section(axis, 0, 0), axis), axis).shape, border)
    )


@implements(np.diff)
def _diff(a: Any, n: int = 1, axis: int = -1, prepend: Any = None, append: Any = None) -> Any:
    items = np.asarray(a)
    if n < 0:
        raise ValueError("order must be non-negative")
    if n == 0:
        if prepend is None and append is None:
            return items
        raise ValueError("in compiled code, diff() of order 0 takes nothing to prepend or append")
    before = () if prepend is None else (_border(prepend, items, axis),)
    after = () if append is None else (_border(append, items, axis),)
    if before or after:
        items = np.concatenate((*before, items, *after), axis)
    if n > 1:
        for _ in range(n - 1):
            items = _step(items, axis)
    return _step(items, axis)


def _end_items(given: Any, dtype: Any) -> Any:
    items = np.ravel(given)
    if np.result_type(items.dtype, dtype).kind != dtype.kind:
        raise TypeError("to_begin and to_end must be of the array's kind of number")
    return items.astype(dtype)


@implements(np.ediff1d)
def _ediff1d(ary: Any, to_end: Any = None, to_begin: Any = None) -> Any:
    items = np.ravel(ary)
    parts: Any = (items[1:] - items[:-1],)
    if to_begin is not None:
        parts = (_end_items(to_begin, items.dtype), parts[0])
    if to_end is not None:
        parts += (_end_items(to_end, items.dtype),)
    return parts[0] if len(parts) == 1 else np.concatenate(parts)


@implements(*(getattr(np, name) for name in ("trapezoid", "trapz") if name in vars(np)))
def _trapezoid(y: Any, x: Any = None, dx: Any = 1.0, axis: int = -1) -> Any:
    heights: Any = np.asarray(y)
    later, earlier = heights._section(axis, 1, None), heights._section(axis, None, -1)
    if x is None:
        widths = dx
    elif np.ndim(x) == 1 and heights.ndim > 1:
        widths = along_axis(np.diff(x), later, axis)
    else:
        widths = np.diff(x, axis=axis)
    return np.sum(widths * (later + earlier) / 2.0, axis)


@implements(np.unwrap)
def _unwrap(p: Any, discont: Any = None, axis: int = -1, *, period: Any = 2 * np.pi) -> Any:
    phases: Any = np.asarray(p)
    dtype = np.result_type(phases.dtype, period)
    steps = np.diff(phases, axis=axis)
    if dtype.kind in "iu":
        half, can_tie = period // 2, period % 2 == 0
    else:
        half, can_tie = period / 2, True
    wrapped = (steps + half) % period - half
    wrapped = np.where(can_tie & (wrapped == -half) & (steps > 0), half, wrapped)
    corrections = np.where(np.abs(steps) < (period / 2 if discont is None else discont), 0, wrapped - steps)
    result = phases.astype(dtype)
    result._section(axis, 1, None)[...] = phases._section(axis, 1, None) + np.cumsum(corrections, axis)
    return result


def _parabola_slope(values: Any, axis: int, start: Any, stop: Any, before: Any, after: Any, at: Any) -> Any:
    """Through three neighbours that are `before` and `after` apart, at the distance `at` from the middle one."""
    run = values._section(axis, start, stop)
    first, middle, last = run._section(axis, None, -2), run._section(axis, 1, -1), run._section(axis, 2, None)
    return (
        np.divide(2 * at - after, before * (before + after)) * first
        + np.divide(after - before - 2 * at, before * after) * middle
        + np.divide(2 * at + before, after * (before + after)) * last
    )


def _slope(values: Any, spacing: Any, axis: int, edge_order: int) -> Any:
    if np.swapaxes(values, axis, 0).shape[0] <= edge_order:
        raise ValueError("a gradient needs at least edge_order + 1 items along each axis")
    slope: Any = np.empty_like(values)
    if np.ndim(spacing) == 0:
        slope._section(axis, 1, -1)[...] = (values._section(axis, 2, None) - values._section(axis, None, -2)) / (
            2.0 * spacing
        )
        first = second = penultimate = last = spacing
    else:
        gaps = np.diff(np.asarray(spacing, np.float64))
        spread = along_axis(gaps, values._section(axis, 1, None), axis)
        before, after = spread._section(axis, None, -1), spread._section(axis, 1, None)
        slope._section(axis, 1, -1)[...] = _parabola_slope(values, axis, None, None, before, after, 0.0)
        first, second, penultimate, last = gaps[0], gaps[:2][-1], gaps[-2:][0], gaps[-1]
    if edge_order == 1:
        slope._section(axis, None, 1)[...] = _step(values._section(axis, None, 2), axis) / first
        slope._section(axis, -1, None)[...] = _step(values._section(axis, -2, None), axis) / last
    else:
        slope._section(axis, None, 1)[...] = _parabola_slope(values, axis, None, 3, first, second, -first)
        slope._section(axis, -1, None)[...] = _parabola_slope(values, axis, -3, None, penultimate, last, last)
    return slope


def _slopes(values: Any, spacings: Any, axes: Any, edge_order: int) -> Any:
    slope = _slope(values, spacings[0], axes[0], edge_order)
    if len(axes) == 1:
        return (slope,)
    return (slope, *_slopes(values, spacings[1:] if len(spacings) > 1 else spacings, axes[1:], edge_order))


def _axes_below(rank: int) -> Any:
    return (*_axes_below(rank - 1), rank - 1) if rank else ()


@implements(np.gradient)
def _gradient(f: Any, *varargs: Any, axis: Any = None, edge_order: int = 1) -> Any:
    given = np.asarray(f)
    values = given.astype(np.float64) if given.dtype.kind in "iu" else given
    axes = _axes_below(values.ndim) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    if len(varargs) not in (0, len(axes)) and (len(varargs) > 1 or np.ndim(varargs[0]) > 0):
        raise TypeError("a gradient takes one spacing for each axis, or one number for all")
    if edge_order not in (1, 2):
        raise ValueError("edge_order must be 1 or 2")
    slopes = _slopes(values, varargs if len(varargs) else (1.0,), axes, edge_order)
    return slopes if len(axes) > 1 else slopes[0]


def _components(vectors: Any, dtype: Any) -> Any:
    length = vectors.shape[-1]
    if length != 2 and length != 3:
        raise ValueError("incompatible dimensions for cross product (dimension must be 2 or 3)")
    if vectors.ndim == 1:
        return dtype.type(vectors[0]), dtype.type(vectors[1]), dtype.type(vectors[2]) if length == 3 else dtype.type(0)
    third = vectors[..., 2] if length == 3 else np.zeros(vectors.shape[:-1], vectors.dtype)
    return vectors[..., 0], vectors[..., 1], third


@implements(np.cross)
def _cross(a: Any, b: Any, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None) -> Any:
    left = np.moveaxis(a, axisa if axis is None else axis, -1)
    right = np.moveaxis(b, axisb if axis is None else axis, -1)
    if left.shape[-1] == 2 and right.shape[-1] == 2:
        raise ValueError("in compiled code, cross() needs a vector of 3 items: use jitney.np.extensions.cross2d")
    dtype = np.result_type(left.dtype, right.dtype)
    ax, ay, az = _components(left, dtype)
    bx, by, bz = _components(right, dtype)
    product = np.empty((*np.broadcast_shapes(left.shape[:-1], right.shape[:-1]), 3), dtype)
    product[..., 0] = ay * bz - az * by
    product[..., 1] = az * bx - ax * bz
    product[..., 2] = ax * by - ay * bx
    return product if product.ndim == 1 else np.moveaxis(product, -1, axisc if axis is None else axis)


def _running(totals_of: Any, identity: int, x: Any, axis: Any, dtype: Any, include_initial: bool) -> Any:
    items = np.atleast_1d(x)
    if axis is None and items.ndim > 1:
        raise ValueError("For arrays which have more than one dimension ``axis`` argument is required.")
    along = 0 if axis is None else axis
    totals = totals_of(items, along, dtype)
    if not include_initial:
        return totals
    return np.concatenate((_border(totals.dtype.type(identity), totals, along), totals), along)


if "cumulative_sum" in vars(np):

    @implements(np.cumulative_sum)
    def _cumulative_sum(x: Any, /, *, axis: Any = None, dtype: Any = None, include_initial: bool = False) -> Any:
        return _running(np.cumsum, 0, x, axis, dtype, include_initial)

    @implements(np.cumulative_prod)
    def _cumulative_prod(x: Any, /, *, axis: Any = None, dtype: Any = None, include_initial: bool = False) -> Any:
        return _running(np.cumprod, 1, x, axis, dtype, include_initial)
