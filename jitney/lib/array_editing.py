"""Splitting, turning, growing and shrinking arrays."""

import warnings
from typing import Any

import numpy as np

from jitney.core import types
from jitney.core.overloads import implements, overload_attribute
from jitney.lib._tuples import replaced, tabulate


def _inserts_at_mask() -> bool:
    """Older versions of NumPy take the booleans for the indexes 0 and 1."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return len(np.insert([0], np.array([False]), 1)) == 1


INSERTS_AT_MASK = _inserts_at_mask()


def _part(a: Any, axis: int, start: Any, stop: Any) -> Any:
    return a.swapaxes(0, axis)[start:stop].swapaxes(0, axis)


def _along(arr: Any, axis: Any) -> tuple[Any, int]:
    """The array and a non-negative axis. Without an axis, the array is flattened."""
    if axis is None:
        return np.ravel(arr), 0
    np.size(arr, axis)  # raises AxisError
    return np.asarray(arr), axis % np.ndim(arr)


@implements(np.array_split)
def _array_split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Any]:
    a = np.asarray(ary)
    if np.ndim(indices_or_sections) == 0:
        count = int(indices_or_sections)
        if count <= 0:
            raise ValueError("number sections must be larger than 0.")
        short, longer = divmod(a.shape[axis], count)
        return [_part(a, axis, k * short + min(k, longer), (k + 1) * short + min(k + 1, longer)) for k in range(count)]
    parts, start = [], 0
    for stop in indices_or_sections:
        parts.append(_part(a, axis, start, stop))
        start = int(stop)
    parts.append(_part(a, axis, start, None))
    return parts


@implements(np.split)
def _split(ary: Any, indices_or_sections: Any, axis: int = 0) -> list[Any]:
    if np.ndim(indices_or_sections) == 0 and ary.shape[axis] % indices_or_sections:
        raise ValueError("array split does not result in an equal division")
    return _array_split(ary, indices_or_sections, axis)


@implements(np.hsplit)
def _hsplit(ary: Any, indices_or_sections: Any) -> list[Any]:
    return _split(ary, indices_or_sections, 1 if ary.ndim > 1 else 0)


@implements(np.vsplit)
def _vsplit(ary: Any, indices_or_sections: Any) -> list[Any]:
    if ary.ndim < 2:
        raise ValueError("vsplit only works on arrays of 2 or more dimensions")
    return _split(ary, indices_or_sections, 0)


@implements(np.dsplit)
def _dsplit(ary: Any, indices_or_sections: Any) -> list[Any]:
    if ary.ndim < 3:
        raise ValueError("dsplit only works on arrays of 3 or more dimensions")
    return _split(ary, indices_or_sections, 2)


@implements(np.flipud)
def _flipud(m: Any) -> Any:
    return np.flip(m, 0)


@implements(np.fliplr)
def _fliplr(m: Any) -> Any:
    return np.flip(m, 1)


@implements(np.rot90)
def _rot90(m: Any, k: int = 1, axes: Any = (0, 1)) -> Any:
    a = np.asarray(m)
    first, second = axes
    half_turned = np.flip(a, (first, second))
    if k % 2 == 0:
        return half_turned if k % 4 else a
    return np.flip(a, second if k % 4 == 1 else first).swapaxes(first, second)


@implements(np.rollaxis)
def _rollaxis(a: Any, axis: int, start: int = 0) -> Any:
    before = start + a.ndim if start < 0 else start
    if not 0 <= before <= a.ndim:
        raise np.exceptions.AxisError("start is out of bounds")
    return np.moveaxis(a, axis, before - 1 if axis % a.ndim < before else before)


@implements(np.matrix_transpose)
def _matrix_transpose(x: Any) -> Any:
    return np.swapaxes(x, -1, -2)


@overload_attribute(types.Array, "mT")
def _transposed_matrices(x: Any) -> Any:
    return _matrix_transpose


@implements(np.append)
def _append(arr: Any, values: Any, axis: Any = None) -> Any:
    return np.concatenate((arr, values), axis)


if "row_stack" in vars(np):

    @implements(vars(np)["row_stack"])
    def _row_stack(tup: Any, *, dtype: Any = None) -> Any:
        return np.vstack(tup, dtype=dtype)


def _as_indexes(obj: Any) -> Any:
    """An empty list holds integers too."""
    given = np.asarray(obj)
    if given.dtype.kind in "biu":
        return given
    if isinstance(obj, np.ndarray) or given.size > 0:
        raise IndexError("arrays used as indices must be of integer (or boolean) type")
    return given.astype(np.intp)


@implements(np.delete)
def _delete(arr: Any, obj: Any, axis: Any = None) -> Any:
    a, along = _along(arr, axis)
    length = a.shape[along]
    if isinstance(obj, slice):
        kept = np.ones(length, np.bool_)
        kept[obj] = False
    elif (given := _as_indexes(obj)).dtype.kind == "b":
        if given.ndim != 1 or len(given) != length:
            raise ValueError("a mask of what to delete must be 1-d, and as long as the axis")
        kept = ~given
    elif given.ndim == 0:
        if not -length <= given.item() < length:
            raise IndexError("the index to delete is out of bounds")
        at = int(given.item()) % length
        return np.concatenate((_part(a, along, None, at), _part(a, along, at + 1, None)), along)
    else:
        kept = np.ones(length, np.bool_)
        kept[given] = False
    return a[kept] if a.ndim == 1 else np.compress(kept, a, along)


def _insert_block(a: Any, index: Any, block: Any, axis: int) -> Any:
    if not -a.shape[axis] <= index <= a.shape[axis]:
        raise IndexError("the index to insert at is out of bounds")
    if np.asarray(index).dtype.kind == "f":
        raise TypeError("the index to insert at must be an integer")
    stretched = np.broadcast_to(block, replaced(a.shape, axis, block.shape[axis]))
    return np.concatenate((_part(a, axis, None, int(index)), stretched, _part(a, axis, int(index), None)), axis)


@implements(np.insert)
def _insert(arr: Any, obj: Any, values: Any, axis: Any = None) -> Any:
    a, along = _along(arr, axis)
    length = a.shape[along]
    block = np.array(values, a.dtype, ndmin=a.ndim)
    given = np.arange(length)[obj] if isinstance(obj, slice) else np.asarray(obj)
    is_mask = given.dtype.kind == "b" and INSERTS_AT_MASK
    if given.ndim > 1 or (is_mask and given.ndim == 0):
        raise ValueError("the indexes to insert at must be 1-d, or one integer")
    if given.ndim == 0:
        return _insert_block(a, given[()], np.moveaxis(block, 0, along), along)
    indexes = np.flatnonzero(given) if is_mask else given
    if len(indexes) == 1:
        return _insert_block(a, indexes[0], block, along)
    if indexes.dtype.kind == "f":
        indexes = _as_indexes(obj)
    if np.any((indexes < -length) | (indexes > length)):
        raise IndexError("the index to insert at is out of bounds")
    # Each new item goes after the old items before its index, and after the new ones that come before it.
    places = indexes.astype(np.intp) + np.where(indexes < 0, length, 0)
    result: Any = np.empty(replaced(a.shape, along, length + len(places)), a.dtype)
    start = 0
    for earlier, k in enumerate(np.argsort(places, kind="stable")):
        stop = int(places[k])
        result._section(along, start + earlier, stop + earlier)[...] = a._section(along, start, stop)
        places[k], start = stop + earlier, stop
    result._section(along, start + len(places), None)[...] = a._section(along, start, None)
    result.swapaxes(0, along)[places] = block.swapaxes(0, along)
    return result


@implements(np.resize)
def _resize(a: Any, new_shape: Any) -> Any:
    items = np.ravel(a)
    if len(items) == 0:
        return np.zeros(new_shape, items.dtype)
    result = np.empty(new_shape, items.dtype)
    rounds, rest = divmod(result.size, len(items))
    result.ravel()[: result.size - rest].reshape(rounds, len(items))[:] = items
    result.ravel()[result.size - rest :] = items[:rest]
    return result


@implements(np.trim_zeros)
def _trim_zeros(filt: Any, trim: str = "fb") -> Any:
    start, stop = 0, len(filt)
    if np.ndim(filt) != 1:
        raise ValueError("compiled code trims only 1-d arrays and lists")
    while ("f" in trim or "F" in trim) and start < stop and not filt[start]:
        start += 1
    while ("b" in trim or "B" in trim) and start < stop and not filt[stop - 1]:
        stop -= 1
    return filt[start:stop]


def _padding_source(position: int, length: int, mode: str) -> int:
    """Which of `length` items is copied to a position outside them."""
    if mode == "edge":
        return 0 if position < 0 else length - 1
    if mode == "wrap":
        return position % length
    last = 2 * length - (2 if mode == "reflect" else 1)
    folded = position % max(last if mode == "reflect" else last + 1, 1)
    return folded if folded < length else last - folded


@implements(np.pad)
def _pad(array: Any, pad_width: Any, mode: str = "constant", *, constant_values: Any = 0) -> Any:
    if mode not in ("constant", "edge", "empty", "reflect", "symmetric", "wrap"):
        raise ValueError("compiled code pads in the modes constant, edge, empty, reflect, symmetric and wrap")
    a = np.asarray(array)
    widths = np.broadcast_to(pad_width, (a.ndim, 2))
    for width in widths.flat:
        if width < 0:
            raise ValueError("index can't contain negative values")
    result = np.empty(tabulate(a.ndim, lambda k: a.shape[k] + int(widths[k, 0]) + int(widths[k, 1])), a.dtype)
    result[tabulate(a.ndim, lambda k: slice(widths[k, 0], widths[k, 0] + a.shape[k]))] = a
    # The corners that an axis fills too early are filled again by the later ones.
    for axis in range(a.ndim):
        slabs, before, length = result.swapaxes(0, axis), int(widths[axis, 0]), a.shape[axis]
        if mode == "constant":
            values = np.broadcast_to(constant_values, (a.ndim, 2))
            slabs[:before] = values[axis, 0]
            slabs[before + length :] = values[axis, 1]
        elif mode != "empty":
            if length == 0 and len(slabs) > 0:
                raise ValueError("can't extend an empty axis using modes other than 'constant' or 'empty'")
            for k in range(len(slabs) - length):
                position = k if k < before else k + length
                slabs[position] = slabs[before + _padding_source(position - before, length, mode)]
    return result
