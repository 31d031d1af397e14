"""Copies to, from and on a device. The driver moves packed memory, and a kernel does the rest."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from jitney.cuda import _exchange
from jitney.cuda._devices import Device
from jitney.cuda._driver import native
from jitney.cuda._geometry import broadcast_strides, byte_range, is_packed, packed_order
from jitney.cuda._memory import address_of

if TYPE_CHECKING:
    from jitney.cuda._array import DeviceNDArray
    from jitney.cuda._streams import Stream

_THREADS = 256
_MOST_BLOCKS = 1 << 20


def as_host_array(value: Any, dtype: Any = None) -> Any:
    if isinstance(value, np.ndarray) and type(value) is not np.ndarray and isinstance(value, np.ma.MaskedArray):
        raise TypeError("a GPU would ignore the mask of a masked array; pass its .data and .mask, or its .filled()")
    return np.asarray(value, dtype)


def require_alike(array: Any, other: Any) -> None:
    if array.dtype != other.dtype:
        raise TypeError(f"cannot copy between the dtypes {array.dtype} and {other.dtype}")
    if [n for n in array.shape if n != 1] != [n for n in other.shape if n != 1]:
        raise ValueError(f"cannot copy between the shapes {array.shape} and {other.shape}")


def alike(array: DeviceNDArray, other: Any) -> Any:
    """The other array, with the axes of length 1 that this one has."""
    other = _exchange.as_cuda_array(other) if _exchange.is_cuda_array(other) else as_host_array(other)
    require_alike(array, other)
    if other.shape == array.shape:
        return other
    return other.squeeze()[(*(None if n == 1 else slice(None) for n in array.shape), ...)]


def _finish(host: Any, stream: Stream) -> None:
    """Only a copy of pinned memory is left to run by itself: any other may be freed or reused at once."""
    if not stream or not host.size or not native.locate(address_of(host)):
        stream.synchronize()


def _upload(target: DeviceNDArray, host: Any, stream: Stream) -> None:
    order = packed_order(target)
    if order is None or host.shape != target.shape:
        staged = target._empty(host.shape, host.dtype, "C", stream)
        _upload(staged, host, stream)
        return assign(target, staged, stream)
    host = np.asarray(host, order=order)
    stream._copy(target._address, address_of(host), target.nbytes)
    _finish(host, stream)


def download(host: Any, source: DeviceNDArray, stream: Stream) -> None:
    if not host.flags.writeable:
        raise ValueError("assignment destination is read-only")
    if packed_order(source) is None:
        source = source.copy(stream=stream)
    if any(is_packed(source, order) and is_packed(host, order) for order in "CF"):
        stream._copy(address_of(host), source._address, source.nbytes)
        _finish(host, stream)
    else:
        host[...] = source.copy_to_host(stream=stream)


def assign(target: DeviceNDArray, value: Any, stream: Stream) -> None:
    """`target[...] = value`, for a value anywhere."""
    if not target._buffer.is_writable:
        raise ValueError("assignment destination is read-only")
    if not _exchange.is_cuda_array(value):
        return _upload(target, as_host_array(value, target.dtype), stream)
    source = _exchange.as_cuda_array(value)
    if source._buffer.device != stream.device and not source._buffer.is_shared:
        source = _fetched(source, stream)
    stream._follow(source.stream)
    source = readable_while_writing(target, source, stream)
    if source.dtype != target.dtype:
        run_elementwise(_copy_kernel(), target, [source], stream)
    elif not any(is_packed(source, order) and is_packed(target, order) for order in "CF"):
        words = next(f"u{n}" for n in (8, 4, 2, 1) if _is_aligned(target, n) and _is_aligned(source, n))
        run_elementwise(_copy_kernel(), _as_words(target, words), [_as_words(source, words)], stream)
    elif source._address != target._address:
        stream._copy(target._address, source._address, target.nbytes)


def _fetched(source: DeviceNDArray, stream: Stream) -> DeviceNDArray:
    """A copy on the stream's device."""
    packed = source if source.is_c_contiguous() else source.copy()
    here = source._empty(source.shape, source.dtype, "C", stream)
    packed.stream.synchronize()
    stream._copy(here._address, packed._address, here.nbytes)
    stream.synchronize()
    return here


def _is_aligned(array: DeviceNDArray, size: int) -> bool:
    return all(each % size == 0 for each in (array._address, array.itemsize, *array.strides))


def _as_words(array: DeviceNDArray, words: str) -> DeviceNDArray:
    return array.view(words) if np.dtype(words).itemsize == array.itemsize else array[..., None].view(words)


def readable_while_writing(target: DeviceNDArray, source: DeviceNDArray, stream: Stream) -> DeviceNDArray:
    """The source, or a copy of it if threads that write the target could spoil it, stretched to the target's shape."""

    def span(array: DeviceNDArray) -> list[int]:
        return [array._address + end for end in byte_range(array.shape, array.strides, array.itemsize)]

    def stretched(array: DeviceNDArray) -> DeviceNDArray:
        return array._view(target.shape, broadcast_strides(array.shape, array.strides, target.shape))

    view = stretched(source)
    (start, end), (other_start, other_end) = span(target), span(source)
    is_same = (view._address, view.strides, view.itemsize) == (target._address, target.strides, target.itemsize)
    return view if is_same or end <= other_start or other_end <= start else stretched(source.copy(stream=stream))


def run_elementwise(kernel: Any, target: DeviceNDArray, sources: list[Any], stream: Stream) -> None:
    """Launch a kernel that strides over `target.flat`."""
    if target.size:
        with Device(stream.device):
            kernel[min(-(-target.size // _THREADS), _MOST_BLOCKS), _THREADS, stream](target, *sources)


@functools.cache
def _copy_kernel() -> Any:
    from jitney.cuda._intrinsics import grid, gridsize
    from jitney.cuda._kernel import jit

    @jit(boundscheck=False)
    def copy(target: Any, source: Any) -> None:
        for position in range(grid(1), target.size, gridsize(1)):
            target.flat[position] = source.flat[position]

    return copy
