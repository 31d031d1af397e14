"""Shapes and strides, with no memory behind them."""

from __future__ import annotations

import math
import operator
from typing import Any, Literal

Shape = tuple[int, ...]


def as_shape(given: Any) -> Shape:
    return tuple(map(operator.index, given)) if hasattr(given, "__len__") else (operator.index(given),)


def packed_strides(shape: Shape, itemsize: int, order: str) -> Shape:
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    inner = (shape[axis + 1 :] if order == "C" else shape[:axis] for axis in range(len(shape)))
    return tuple(itemsize * math.prod(max(extent, 1) for extent in each) for each in inner)


def packed_order(array: Any) -> Literal["C", "F"] | None:
    """The order in which an array has no gaps, if there is one."""
    return "C" if is_packed(array, "C") else "F" if is_packed(array, "F") else None


def is_packed(array: Any, order: str) -> bool:
    wanted = packed_strides(array.shape, array.itemsize, order)
    return 0 in array.shape or all(n == 1 or a == b for n, a, b in zip(array.shape, array.strides, wanted, strict=True))


def byte_range(shape: Shape, strides: Shape, itemsize: int) -> tuple[int, int]:
    """Where an array's memory starts and ends, counted from its first item."""
    if 0 in shape:
        return 0, 0
    reaches = [(extent - 1) * stride for extent, stride in zip(shape, strides, strict=True)]
    return sum(each for each in reaches if each < 0), sum(each for each in reaches if each > 0) + itemsize


def select(shape: Shape, strides: Shape, index: tuple[Any, ...]) -> tuple[int, Shape, Shape]:
    """The offset, shape and strides of the view that an index gives."""
    ellipses = sum(part is ... for part in index)
    unnamed = len(shape) - sum(part is not None and part is not ... for part in index)
    if ellipses > 1:
        raise IndexError("an index can only have a single ellipsis ('...')")
    if unnamed < 0:
        raise IndexError(f"too many indices: the array has {len(shape)} dimension(s)")
    axes, kept, offset = enumerate(zip(shape, strides, strict=True)), [], 0
    for part in index if ellipses else (*index, ...):
        if part is None:
            kept.append((1, 0))
        elif part is ...:
            kept += [next(axes)[1] for _ in range(unnamed)]
        elif isinstance(part, slice):
            _, (extent, stride) = next(axes)
            items = range(extent)[part]
            offset += items.start * stride if items else 0
            kept.append((len(items), stride * items.step if len(items) > 1 else stride))
        else:
            axis, (extent, stride) = next(axes)
            offset += _position(part, axis, extent) * stride
    return offset, tuple(extent for extent, _ in kept), tuple(stride for _, stride in kept)


def _position(index: Any, axis: int, extent: int) -> int:
    if isinstance(index, bool) or getattr(index, "ndim", 0) != 0 or not hasattr(index, "__index__"):
        raise IndexError(f"a device array is indexed by integers, slices, None and ..., not by {type(index).__name__}")
    if not -extent <= index < extent:
        raise IndexError(f"index {index} is out of bounds for axis {axis} with size {extent}")
    return operator.index(index) % extent


def broadcast_strides(shape: Shape, strides: Shape, target: Shape) -> Shape:
    extra = len(shape) - len(target)
    padded = [(1, 0)] * -extra + list(zip(shape, strides, strict=True))[max(extra, 0) :]
    pairs = list(zip(padded, target, strict=True))
    if math.prod(shape[: max(extra, 0)]) != 1 or any(extent not in (1, wanted) for (extent, _), wanted in pairs):
        raise ValueError(f"could not broadcast input array from shape {shape} into shape {target}")
    return tuple(stride if extent == wanted else 0 for (extent, stride), wanted in pairs)
