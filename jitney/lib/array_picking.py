"""Reading and writing chosen items. Those that write take copies of the inputs that overlap the target."""

from typing import Any

import numpy as np

from jitney.core import types
from jitney.core.overloads import implements, overload
from jitney.lib._tuples import tabulate


@implements("ndarray.__contains__")
def _contains(self: Any, value: Any) -> bool:
    return bool(np.any(self == value))


@implements(np.repeat, "ndarray.repeat")
def _repeat(a: Any, repeats: Any, axis: Any = None) -> Any:
    counts = np.asarray(repeats)
    if counts.ndim > 1:
        raise ValueError("repeats must have at most one dimension")
    if counts.dtype.kind not in "biu":
        raise TypeError("repeats must be integers")
    if counts.size == 1:
        return np.repeat(a, counts.item(), axis)
    source = np.ravel(a) if axis is None else np.asarray(a)
    if source.ndim > 1:
        return np.take(source, _repeat(np.arange(np.size(source, axis)), counts), axis)
    counts = np.broadcast_to(counts, np.size(source, axis))
    total = 0
    for count in counts:
        if count < 0:
            raise ValueError("repeats may not contain negative values.")
        total += int(count)
    result = np.empty(total, source.dtype)
    end = 0
    for item, count in zip(source, counts, strict=False):
        for k in range(count):
            result[end + k] = item
        end += int(count)
    return result


@implements(np.compress)
def _compress(condition: Any, a: Any, axis: Any = None, out: Any = None) -> Any:
    if np.ndim(condition) != 1:
        raise ValueError("condition must be a 1-d array")
    return np.take(a, np.flatnonzero(condition), axis, out)


@implements("ndarray.compress")
def _compress_self(self: Any, condition: Any, axis: Any = None, out: Any = None) -> Any:
    return _compress(condition, self, axis, out)


def _first_that_holds(conditions: Any, choices: Any, default: Any) -> Any:
    if len(conditions) == 0:
        return default
    return np.where(conditions[0], choices[0], _first_that_holds(conditions[1:], choices[1:], default))


def _select_written_out(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    """One expression, which fuses with the conditions and the choices."""
    choices = tuple(choicelist)
    if len(condlist) != len(choices) or len(choices) == 0:
        raise ValueError("select needs one choice for each condition, and at least one")
    return _first_that_holds(tuple(condlist), choices, np.asarray(default, np.result_type(*choices, default)))


def _select_in_turn(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    if len(condlist) != len(choicelist) or len(choicelist) == 0:
        raise ValueError("select needs one choice for each condition, and at least one")
    result = np.where(condlist[-1], choicelist[-1], default)
    for k in range(len(condlist) - 2, -1, -1):
        result = np.where(condlist[k], choicelist[k], result)
    return result


@overload(np.select)
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Any:
    is_written_out = isinstance(condlist, types.BaseTuple) and isinstance(choicelist, types.BaseTuple)
    return _select_written_out if is_written_out else _select_in_turn


def _within(indexes: Any, length: int, mode: str) -> Any:
    """Integers in `range(length)`."""
    if mode == "wrap":
        return indexes % length
    if mode == "clip":
        return np.minimum(np.maximum(indexes, 0), length - 1)
    if mode != "raise":
        raise ValueError("mode must be 'raise', 'wrap' or 'clip'")
    if np.any((indexes < 0) | (indexes >= length)):
        raise ValueError("an index is out of bounds")
    return indexes


def _integers(indexes: Any) -> Any:
    given = np.asarray(indexes)
    if given.dtype.kind not in "biu" and given.size > 0:
        raise TypeError("indexes must be integers")
    return given.astype(np.intp, copy=False)


def _choose_written_out(a: Any, choices: Any, *, mode: str = "raise") -> Any:
    options = tuple(choices)
    index = _within(_integers(a), len(options), mode)
    conditions = tabulate(len(options), lambda k: index == k)
    return _first_that_holds(conditions, options, np.result_type(*options).type(0))


def _choose_among_rows(a: Any, choices: Any, *, mode: str = "raise") -> Any:
    table = np.asarray(choices)
    index = _within(_integers(a), len(table), mode)
    shape = np.broadcast_shapes(np.shape(index), table.shape[1:])
    rows = np.broadcast_to(np.moveaxis(table, 0, -1), (*shape, len(table)))
    return np.take_along_axis(rows, np.broadcast_to(index, shape)[..., None], -1).reshape(shape)[()]


@overload(np.choose)
def _choose(a: Any, choices: Any, *, mode: Any = "raise") -> Any:
    return _choose_written_out if isinstance(choices, types.BaseTuple) else _choose_among_rows


@implements("ndarray.choose")
def _choose_self(self: Any, choices: Any, *, mode: Any = "raise") -> Any:
    return np.choose(self, choices, mode=mode)


@implements(np.unravel_index)
def _unravel_index(indices: Any, shape: Any, order: str = "C") -> Any:
    extents = np.broadcast_shapes(shape)
    positions = _within(_integers(indices)[()], _size(extents), "raise")
    return tabulate(len(extents), lambda k: positions // _stride(extents, k, order) % extents[k])


@implements(np.ravel_multi_index)
def _ravel_multi_index(multi_index: Any, dims: Any, mode: str = "raise", order: str = "C") -> Any:
    extents = np.broadcast_shapes(dims)
    if len(multi_index) != len(extents):
        raise ValueError("multi_index must have one entry for each dimension")
    if _size(extents) == 0 and mode != "raise":
        raise ValueError("a dimension of length 0 has no indexes")
    return _sum(
        tabulate(
            len(extents),
            lambda k: _within(_integers(multi_index[k])[()], extents[k], mode) * _stride(extents, k, order),
        )
    )


def _sum(terms: Any) -> Any:
    return terms[0] if len(terms) == 1 else terms[0] + _sum(terms[1:])


def _size(extents: Any) -> Any:
    return 1 if len(extents) == 0 else extents[0] * _size(extents[1:])


def _stride(extents: Any, axis: int, order: str) -> Any:
    if order not in ("C", "F"):
        raise ValueError("only 'C' or 'F' order is permitted")
    return _size(extents[axis + 1 :]) if order == "C" else _size(extents[:axis])


def _values_for(target: Any, values: Any) -> Any:
    if not target.flags.writeable:
        raise ValueError("assignment destination is read-only")
    return target._apart(np.asarray(values, target.dtype).ravel())


def _after(k: int, length: int) -> int:
    """The next position in a cycle."""
    return k + 1 if k + 1 < length else 0


@implements(np.put, "ndarray.put")
def _put(a: Any, ind: Any, v: Any, mode: str = "raise") -> None:
    values, indexes = _values_for(a, v), a._apart(_integers(ind).ravel())
    if a.size == 0 and len(indexes) > 0:
        raise IndexError("cannot replace elements of an empty array")
    if len(values) > 0:
        k = 0
        for index in indexes if mode == "raise" else _within(indexes, a.size, mode):
            # Indexing would branch on the sign, which may not be predictable.
            place = np.uintp(index + (index < 0) * a.size)
            if place >= a.size:
                raise IndexError("an index to put at is out of bounds")
            a.flat[place] = values[k]
            k = _after(k, len(values))


def _mask_for(target: Any, mask: Any) -> Any:
    if np.size(mask) != target.size:
        raise ValueError("mask and data must be the same size")
    return target._apart(np.asarray(mask, np.bool_).reshape(target.shape))


@implements(np.putmask)
def _putmask(a: Any, mask: Any, values: Any) -> None:
    items, chosen = _values_for(a, values), _mask_for(a, mask)
    if len(items) == 1:
        a[chosen] = items[0]
    elif len(items) > 1:
        k = 0
        for index in np.ndindex(a.shape):
            if chosen[index]:
                a[index] = items[k]
            k = _after(k, len(items))


@implements(np.place)
def _place(arr: Any, mask: Any, vals: Any) -> None:
    items, chosen = _values_for(arr, vals), _mask_for(arr, mask)
    k = 0
    for index in np.ndindex(arr.shape):
        if chosen[index]:
            if len(items) == 0:
                raise ValueError("Cannot insert from an empty array!")
            arr[index] = items[k]
            k = _after(k, len(items))


@implements(np.fill_diagonal)
def _fill_diagonal(a: Any, val: Any, wrap: bool = False) -> None:
    if a.ndim < 2 or (a.ndim > 2 and a.shape != a.shape[:1] * a.ndim):
        raise ValueError("the array must be a matrix, or have more dimensions that are all of equal length")
    values = _values_for(a, val)
    if len(values) > 0:
        k = 0
        # With `wrap`, the diagonal of a tall matrix starts again after one row.
        for top in range(0, len(a) if wrap else 1, a.shape[1] + 1):
            for i in range(min(len(a) - top, a.shape[1])):
                a[(top + i,) + (i,) * (a.ndim - 1)] = values[k]
                k = _after(k, len(values))


@implements(np.copyto)
def _copyto(dst: Any, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    # A Python number is weak: it has the target's type if it is of no higher kind.
    is_weak = type(src) is bool or type(src) is int or type(src) is float or type(src) is complex
    if not np.can_cast(np.result_type(dst, src) if is_weak else np.asarray(src).dtype, dst.dtype, casting):
        raise TypeError("the rule for casting does not allow this copy")
    if np.ndim(where) == 0:
        if where:
            dst[...] = src
    elif np.ndim(src) == 0:
        dst[np.broadcast_to(where, dst.shape)] = src
    else:
        chosen = np.broadcast_to(where, dst.shape)
        dst[chosen] = np.broadcast_to(src, dst.shape)[chosen]
