"""Arrays in a GPU's memory."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from jitney.cuda import _copies, _exchange, _geometry
from jitney.cuda._devices import Device
from jitney.cuda._driver import native
from jitney.cuda._geometry import Shape
from jitney.cuda._memory import Buffer, allocate
from jitney.cuda._streams import LEGACY, Stream, as_stream


class DeviceNDArray(native.DeviceArray):
    """A view of a GPU's memory. Its copies go to its `stream` unless they name another."""

    def __init__(
        self, buffer: Buffer, address: int, shape: Shape, strides: Shape, dtype: np.dtype[Any], stream: Stream
    ) -> None:
        super().__init__(address, shape, strides, dtype, buffer.is_writable, -1 if buffer.is_shared else buffer.device)
        self._buffer, self._address, self._shape, self._strides, self._dtype = buffer, address, shape, strides, dtype
        self.stream = stream

    @classmethod
    def _empty(cls, shape: Shape, dtype: np.dtype[Any], strides: Shape | str, stream: Stream) -> DeviceNDArray:
        """On the stream's device. An order may stand for the strides."""
        if dtype.hasobject or dtype.subdtype:
            raise TypeError(f"a device array cannot have the dtype {dtype}")
        if any(extent < 0 for extent in shape):
            raise ValueError("negative dimensions are not allowed")
        if isinstance(strides, str):
            strides = _geometry.packed_strides(shape, dtype.itemsize, strides)
        low, high = _geometry.byte_range(shape, strides, dtype.itemsize)
        with Device(stream.device):
            memory = allocate("device", min(high - low, 2**63))
        return cls(Buffer(memory, memory.device), memory.address - low, shape, strides, dtype, stream)

    # A launch has its own copy of these, so they cannot be assigned to.
    shape = property(lambda self: self._shape)
    strides = property(lambda self: self._strides)
    dtype = property(lambda self: self._dtype)
    ndim = property(lambda self: len(self._shape))
    size = property(lambda self: math.prod(self._shape))
    itemsize = property(lambda self: self._dtype.itemsize)
    nbytes = property(lambda self: self.size * self.itemsize)
    device = property(lambda self: Device(self._buffer.device))
    T = property(lambda self: self.transpose())

    @property
    def flags(self) -> dict[str, bool]:
        return {
            "C_CONTIGUOUS": self.is_c_contiguous(),
            "F_CONTIGUOUS": self.is_f_contiguous(),
            "WRITEABLE": self._buffer.is_writable,
        }

    def is_c_contiguous(self) -> bool:
        return _geometry.is_packed(self, "C")

    def is_f_contiguous(self) -> bool:
        return _geometry.is_packed(self, "F")

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("len() of unsized object")
        return self._shape[0]

    def __bool__(self) -> bool:
        return bool(self.copy_to_host())

    def __repr__(self) -> str:
        return f"<device array of shape {self.shape} and dtype {self.dtype} on GPU {self._buffer.device}>"

    # Views

    def _view(self, shape: Shape, strides: Shape, offset: int = 0, dtype: Any = None) -> DeviceNDArray:
        dtype = self.dtype if dtype is None else dtype
        return DeviceNDArray(self._buffer, self._address + offset, shape, strides, dtype, self.stream)

    def _select(self, index: Any) -> DeviceNDArray:
        offset, shape, strides = _geometry.select(self.shape, self.strides, index if type(index) is tuple else (index,))
        return self._view(shape, strides, offset)

    def bind(self, stream: Any = 0) -> DeviceNDArray:
        """The same array with another stream."""
        return DeviceNDArray(self._buffer, self._address, self.shape, self.strides, self.dtype, as_stream(stream))

    def transpose(self, axes: Any = None) -> DeviceNDArray:
        order = range(self.ndim)[::-1] if axes is None else np.lib.array_utils.normalize_axis_tuple(axes, self.ndim)
        if len(order) != self.ndim:
            raise ValueError("axes don't match array")
        return self._view(tuple(self.shape[k] for k in order), tuple(self.strides[k] for k in order))

    def reshape(self, *shape: Any, order: str = "C") -> DeviceNDArray:
        """Always a view, so the array must be contiguous in that order."""
        wanted = np.empty(self.shape, "V0").reshape(*shape).shape
        if not _geometry.is_packed(self, order):
            raise ValueError(f"only an array that is contiguous in {order} order can be reshaped; copy it first")
        return self._view(wanted, _geometry.packed_strides(wanted, self.itemsize, order))

    def ravel(self, order: str = "C") -> DeviceNDArray:
        return self.reshape(self.size, order=order)

    def squeeze(self, axis: Any = None) -> DeviceNDArray:
        ones = [k for k, extent in enumerate(self.shape) if extent == 1]
        dropped = ones if axis is None else np.lib.array_utils.normalize_axis_tuple(axis, self.ndim)
        if not set(dropped) <= set(ones):
            raise ValueError("cannot select an axis to squeeze out which has size not equal to one")
        return self._select(tuple(0 if k in dropped else slice(None) for k in range(self.ndim)))

    def view(self, dtype: Any) -> DeviceNDArray:
        dtype = np.dtype(dtype)
        if dtype.hasobject or dtype.subdtype or not dtype.itemsize:
            raise TypeError(f"a device array cannot have the dtype {dtype}")
        if dtype.itemsize == self.itemsize:
            return self._view(self.shape, self.strides, dtype=dtype)
        if not self.ndim or (self.shape[-1] > 1 and self.strides[-1] != self.itemsize):
            raise ValueError("to change to a dtype of a different size, the last axis must be contiguous")
        length, rest = divmod(self.shape[-1] * self.itemsize, dtype.itemsize)
        if rest:
            raise ValueError(f"the bytes of the last axis are not a whole number of {dtype}")
        return self._view((*self.shape[:-1], length), (*self.strides[:-1], dtype.itemsize), dtype=dtype)

    def split(self, section: int, stream: Any = 0) -> list[DeviceNDArray]:
        """Views of `section` rows each."""
        return [self[start : start + section].bind(self._queue(stream)) for start in range(0, len(self), section)]

    def __getitem__(self, index: Any) -> Any:
        """A view, or for one item, its value."""
        view = self._select(index)
        has_ellipsis = any(part is ... for part in (index if type(index) is tuple else (index,)))
        return view if view.ndim or has_ellipsis else view.copy_to_host()[()]

    # Copies

    def _queue(self, given: Any) -> Stream:
        stream = as_stream(given) if given else self.stream
        if stream.device != self._buffer.device and not self._buffer.is_shared:
            raise ValueError(f"the array is on GPU {self._buffer.device}, but the stream is of GPU {stream.device}")
        if not given and stream._lender is not None:
            # Another library's stream need not wait for the default one, where kernels go unless told otherwise.
            stream._follow(Stream(stream.device, 0))
        return stream

    def __setitem__(self, index: Any, value: Any) -> None:
        _copies.assign(self._select(index), value, self._queue(0))

    def copy_to_device(self, ary: Any, stream: Any = 0) -> None:
        """Fill it from an array of the same shape and dtype, on the host or on any device."""
        _copies.assign(self, _copies.alike(self, ary), self._queue(stream))

    def copy_to_host(self, ary: Any = None, stream: Any = 0) -> Any:
        """Into `ary`, or a new array. It waits, unless `ary` is pinned, has the same layout, and a stream is in use."""
        if ary is None:
            ary = np.empty(self.shape, self.dtype, order="F" if _geometry.packed_order(self) == "F" else "C")
        elif not isinstance(ary, np.ndarray):
            raise TypeError(f"copy_to_host() fills a NumPy array, not {type(ary).__name__!r}")
        _copies.require_alike(self, ary)
        _copies.download(ary.reshape(self.shape), self, self._queue(stream))
        return ary

    def copy(self, order: str = "C", stream: Any = 0) -> DeviceNDArray:
        made = DeviceNDArray._empty(self.shape, self.dtype, order, self._queue(stream))
        _copies.assign(made, self, made.stream)
        return made

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if copy is False:
            raise ValueError("a device array cannot become a NumPy array without a copy")
        return np.asarray(self.copy_to_host(), dtype)

    def __reduce__(self) -> Any:
        from jitney.cuda._allocation import to_device

        return to_device, (self.copy_to_host(),)

    # Other libraries

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "version": 3,
            "shape": self.shape,
            "strides": None if self.is_c_contiguous() else self.strides,
            "typestr": self.dtype.str,
            "descr": self.dtype.descr,
            "data": (self._address if self.size else 0, not self._buffer.is_writable),
            "stream": self.stream.handle or LEGACY,
        }

    def __dlpack_device__(self) -> tuple[int, int]:
        return _exchange.DLPACK_CUDA, self._buffer.device

    def __dlpack__(
        self, *, stream: Any = None, max_version: Any = None, dl_device: Any = None, copy: Any = None
    ) -> Any:
        return _exchange.to_dlpack(self.copy() if copy else self, stream, max_version, dl_device)
