"""The slower way of a launch: for arrays that are not ours or not on the device, and for parameters with defaults."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from jitney.cuda._array import DeviceNDArray
from jitney.cuda._copies import as_host_array
from jitney.cuda._exchange import borrow
from jitney.cuda._geometry import byte_range
from jitney.cuda._kernel import Kernel
from jitney.cuda._memory import address_of
from jitney.cuda._streams import Stream, as_stream


def _bind(kernel: Kernel, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
    try:
        bound = inspect.signature(kernel.py_func, follow_wrapped=False).bind(*arguments)
    except TypeError as error:
        raise TypeError(f"{kernel.py_func.__qualname__}(): {error}") from None
    bound.apply_defaults()
    # The compiler has the starred parameter last.
    is_starred = {name: each.kind == each.VAR_POSITIONAL for name, each in bound.signature.parameters.items()}
    return tuple(bound.arguments[name] for name in sorted(bound.arguments, key=is_starred.__getitem__))


def _map_leaves(change: Any, value: Any) -> Any:
    if not isinstance(value, tuple):
        return change(value)
    return getattr(value, "_make", tuple)(_map_leaves(change, item) for item in value)


class _HostArrays:
    """Copies of NumPy arrays. Those that overlap on the host share one stretch of the device's memory, as they must."""

    def __init__(self, arrays: list[Any], stream: Stream) -> None:
        #: By the identity of the host's array.
        self.copies: dict[int, DeviceNDArray] = {}
        self._stretches: list[tuple[int, DeviceNDArray, list[Any]]] = []
        groups: list[list[Any]] = []
        for low, high, array in sorted(map(self._span, arrays), key=lambda span: span[0]):
            if groups and low < groups[-1][1]:
                groups[-1][1] = max(groups[-1][1], high)
                groups[-1].append(array)
            else:
                groups.append([low, high, array])
        for low, high, *members in groups:
            self._upload(low, high, members, stream)

    @staticmethod
    def _span(array: Any) -> tuple[int, int, Any]:
        low, high = byte_range(array.shape, array.strides, array.itemsize)
        return address_of(array) + low, address_of(array) + high, array

    def _upload(self, low: int, high: int, members: list[Any], stream: Stream) -> None:
        # Items that are aligned on the host stay so.
        start = low - low % 8 if members[0].flags.aligned else low
        stretch = DeviceNDArray._empty((high - start,), np.dtype("u1"), "C", stream)
        stream._copy(stretch._address + low - start, low, high - low)
        self._stretches.append((start, stretch, members))
        for array in members:
            buffer = stretch._buffer._replace(is_writable=array.flags.writeable)
            address = stretch._address + address_of(array) - start
            self.copies[id(array)] = DeviceNDArray(buffer, address, array.shape, array.strides, array.dtype, stream)

    def copy_back(self) -> None:
        for start, stretch, members in self._stretches:
            writable = [array for array in members if array.flags.writeable and array.size]
            image = stretch.copy_to_host() if writable else None
            for array in writable:
                array[...] = np.ndarray(array.shape, array.dtype, image, address_of(array) - start, array.strides)


def launch(kernel: Kernel, configured: Any, arguments: tuple[Any, ...]) -> None:
    stream = as_stream(configured.stream)
    on_host: list[Any] = []
    producers: dict[int, Stream] = {}

    def adapt(value: Any) -> Any:
        if isinstance(value, DeviceNDArray | int | float):
            return value
        if isinstance(value, Kernel):
            return value._in_kernels
        if (array := borrow(value, stream, sync=False)) is not None:
            producers[array.stream.handle] = array.stream
            return array
        if isinstance(value, np.ndarray):
            on_host.append(value := as_host_array(value))
        return value

    adapted = _map_leaves(adapt, arguments if len(arguments) == kernel._arity else _bind(kernel, arguments))
    # The kernel waits for the work that makes another library's arrays, and that library's later work for the kernel.
    for producer in producers.values():
        stream._follow(producer)
    host = _HostArrays(on_host, stream)
    try:
        configured.run(_map_leaves(lambda value: host.copies.get(id(value), value), adapted))
        for producer in producers.values():
            producer._follow(stream)
    finally:
        if on_host:
            stream.synchronize()
    host.copy_back()
