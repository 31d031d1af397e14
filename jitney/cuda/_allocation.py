"""The functions that make arrays on a device, or in memory of the host that the driver knows."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from jitney.cuda._array import DeviceNDArray
from jitney.cuda._copies import as_host_array
from jitney.cuda._driver import native
from jitney.cuda._exchange import as_cuda_array, is_cuda_array
from jitney.cuda._geometry import as_shape, byte_range, packed_order, packed_strides
from jitney.cuda._memory import address_of, allocate
from jitney.cuda._streams import LEGACY, as_stream


def _as_dtype(given: Any) -> np.dtype[Any]:
    """Our own types stand for dtypes too."""
    return np.dtype(getattr(given, "numpy_dtype", given))


def _order_like(array: Any) -> str:
    return packed_order(array) or "C"


def device_array(
    shape: Any, dtype: Any = float, strides: Any = None, order: str = "C", stream: Any = 0
) -> DeviceNDArray:
    """As `np.empty`."""
    layout = order if strides is None else as_shape(strides)
    return DeviceNDArray._empty(as_shape(shape), _as_dtype(dtype), layout, as_stream(stream))


def device_array_like(ary: Any, stream: Any = 0) -> DeviceNDArray:
    model = as_cuda_array(ary, sync=False) if is_cuda_array(ary) else np.asarray(ary)
    return device_array(model.shape, model.dtype, order=_order_like(model), stream=stream)


def to_device(obj: Any, stream: Any = 0, copy: bool = True, to: DeviceNDArray | None = None) -> DeviceNDArray:
    """A copy of an array on the current GPU, or in `to`. One that is on a GPU already is not copied without `to`."""
    if to is None:
        if is_cuda_array(obj) and not isinstance(obj, np.ndarray):
            return as_cuda_array(obj)
        obj = as_host_array(obj)
        to = device_array_like(obj, stream)
    if copy:
        to.copy_to_device(obj, stream)
    return to


class MappedNDArray(np.ndarray):
    """A NumPy array that kernels use where it is. Synchronise before the host reads what they wrote."""

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        # What NumPy computes from one has this class too, but ordinary memory.
        if not native.locate(address_of(self)):
            raise AttributeError("this array is not in mapped or managed memory")
        return {**self.__array_interface__, "version": 3, "stream": LEGACY}


def _host_array(kind: str, shape: Any, dtype: Any, strides: Any, order: str) -> Any:
    shape, dtype = as_shape(shape), _as_dtype(dtype)
    if dtype.hasobject or any(extent < 0 for extent in shape):
        raise ValueError(f"cannot make a {kind} array of shape {shape} and dtype {dtype}")
    strides = packed_strides(shape, dtype.itemsize, order) if strides is None else as_shape(strides)
    low, high = byte_range(shape, strides, dtype.itemsize)
    memory = allocate(kind, high - low)
    interface = {"version": 3, "shape": (high - low,), "typestr": "|u1", "data": (memory.address, False)}
    return np.ndarray(
        shape, dtype, np.asarray(SimpleNamespace(__array_interface__=interface, memory=memory)), -low, strides
    )


def pinned_array(shape: Any, dtype: Any = float, strides: Any = None, order: str = "C") -> Any:
    """A NumPy array in locked memory. Its copies are faster, and on a stream they do not wait."""
    return _host_array("pinned", shape, dtype, strides, order)


def mapped_array(shape: Any, dtype: Any = float, strides: Any = None, order: str = "C", **hints: Any) -> Any:
    """A pinned array that kernels reach across the bus."""
    return pinned_array(shape, dtype, strides, order).view(MappedNDArray)


def managed_array(shape: Any, dtype: Any = float, strides: Any = None, order: str = "C", **hints: Any) -> Any:
    """An array that the driver moves to whichever processor touches it."""
    return _host_array("managed", shape, dtype, strides, order).view(MappedNDArray)


def pinned_array_like(ary: Any) -> Any:
    return pinned_array(ary.shape, ary.dtype, order=_order_like(ary))


def mapped_array_like(ary: Any, **hints: Any) -> Any:
    return pinned_array_like(ary).view(MappedNDArray)


@contextlib.contextmanager
def pinned(*arrays: Any) -> Iterator[None]:
    """Lock the memory of NumPy arrays for a while."""
    locks = []
    try:
        for array in arrays:
            low, high = byte_range(array.shape, array.strides, array.itemsize)
            if array.size:
                locks.append(allocate("registered", high - low, address_of(array) + low))
        yield
    finally:
        locks.clear()


@contextlib.contextmanager
def mapped(*arrays: Any, **hints: Any) -> Iterator[Any]:
    """As `pinned`, and give views that kernels use in place: one for one array, and else a list."""
    with pinned(*arrays):
        views = [array.view(MappedNDArray) for array in arrays]
        yield views[0] if len(views) == 1 else views
