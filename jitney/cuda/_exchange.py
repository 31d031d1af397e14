"""Arrays to and from other libraries, without a copy: the CUDA array interface and DLPack."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from jitney.cuda._devices import Device
from jitney.cuda._driver import native
from jitney.cuda._geometry import as_shape, packed_strides
from jitney.cuda._memory import Buffer
from jitney.cuda._streams import LEGACY, Stream

if TYPE_CHECKING:
    from jitney.cuda._array import DeviceNDArray

DLPACK_CUDA, _DLPACK_MANAGED = 2, 13
_DLPACK_KINDS = {"i": 0, "u": 1, "f": 2, "c": 5, "b": 6}
_NO_STREAM = -1


def _view(owner: Any, address: int, shape: Any, strides: Any, dtype: Any, readonly: bool, handle: int) -> DeviceNDArray:
    from jitney.cuda._array import DeviceNDArray

    shape = as_shape(shape)
    found = (0, native.current_device(), True) if 0 in shape else native.locate(address)
    if found is None:
        raise ValueError(f"the address {address:#x} is not in memory that a GPU can reach")
    address, device, is_shared = found
    strides = as_shape(strides) if strides else packed_strides(shape, dtype.itemsize, "C")
    buffer = Buffer(owner, device, is_shared, not readonly)
    stream = Stream(device, handle)
    stream._lender = buffer
    return DeviceNDArray(buffer, address, shape, strides, dtype, stream)


def _dtype_of(interface: dict[str, Any]) -> Any:
    dtype = np.dtype(interface["typestr"])
    if dtype.kind == "V" and interface.get("descr"):
        return np.lib.format.descr_to_dtype(interface["descr"]) if interface["descr"] != dtype.descr else dtype
    if dtype.hasobject:
        raise TypeError(f"a device array cannot have the dtype {dtype}")
    return dtype


def from_cuda_array_interface(desc: dict[str, Any], owner: Any = None, sync: bool = True) -> DeviceNDArray:
    """A view of the memory that the dictionary describes. With `sync`, it waits for the stream that is named there."""
    if desc.get("mask") is not None:
        raise ValueError("a GPU would ignore the mask of this array")
    if desc.get("stream") == 0:
        raise ValueError("the CUDA array interface forbids stream 0, as it is ambiguous; 1 is the default stream")
    address, readonly = desc["data"]
    array = _view(
        owner, address, desc["shape"], desc.get("strides"), _dtype_of(desc), readonly, desc.get("stream") or 0
    )
    if sync and desc.get("stream"):
        array.stream.synchronize()
    return array


def _dlpack_device(obj: Any) -> int | None:
    kind, device = obj.__dlpack_device__() if hasattr(obj, "__dlpack_device__") else (None, None)
    return device if kind in (DLPACK_CUDA, _DLPACK_MANAGED) else None


def from_dlpack(x: Any, stream: Stream | None = None) -> DeviceNDArray:
    """A view of another library's array, which that library makes ready for the stream, or the default one."""
    if (device := _dlpack_device(x)) is None:
        raise TypeError(f"this {type(x).__name__} is not an array on a GPU with __dlpack__")
    handle = stream.handle if stream else 0
    with Device(device):
        try:
            capsule = x.__dlpack__(stream=handle or LEGACY, max_version=(1, 0))
        except TypeError:
            # DLPack's own way to tell a producer from before its version 1.
            capsule = x.__dlpack__(stream=handle or LEGACY)
        owner, address, shape, strides, (code, bits, lanes), readonly = native.from_dlpack(capsule)
        kind = next((kind for kind, each in _DLPACK_KINDS.items() if each == code), None)
        if kind is None or lanes != 1 or bits % 8:
            raise TypeError(f"NumPy has no dtype for DLPack's type {code} of {bits} bits and {lanes} lane(s)")
        dtype = np.dtype(f"{kind}{bits // 8}")
        return _view(
            (owner, stream), address, shape, [each * dtype.itemsize for each in strides], dtype, readonly, handle
        )


def to_dlpack(array: DeviceNDArray, stream: Any, max_version: Any, dl_device: Any) -> Any:
    is_versioned, readonly = max_version is not None and max_version[0] >= 1, not array._buffer.is_writable
    if dl_device is not None and tuple(dl_device) != array.__dlpack_device__():
        raise BufferError("a device array is exported only to its own GPU; use copy_to_host()")
    if array.dtype.kind not in _DLPACK_KINDS or not array.dtype.isnative or array.dtype.char in "gG":
        raise BufferError(f"DLPack has no type for the dtype {array.dtype}")
    if any(stride % array.itemsize for stride in array.strides):
        raise BufferError("DLPack needs strides that are multiples of the size of an item")
    if readonly and not is_versioned:
        raise BufferError("a read-only array is exported only with max_version=(1, 0) or later")
    if stream == 0:
        raise ValueError("DLPack forbids stream 0, as it is ambiguous; 1 is the default stream")
    if stream != _NO_STREAM:
        Stream(array._buffer.device, stream or LEGACY)._follow(array.stream)
    strides = [stride // array.itemsize for stride in array.strides]
    item = _DLPACK_KINDS[array.dtype.kind], 8 * array.itemsize
    device = array.__dlpack_device__()
    return native.to_dlpack(array, array._address, array.shape, strides, *item, *device, readonly, is_versioned)


def is_cuda_array(obj: Any) -> bool:
    """Whether it is an array that a GPU can use where it is."""
    return hasattr(obj, "__cuda_array_interface__") or _dlpack_device(obj) is not None


def borrow(obj: Any, stream: Stream | None, sync: bool) -> DeviceNDArray | None:
    """A view of another library's array on a GPU; None for anything else.

    Before its version 3, the array interface says nothing of streams, so DLPack is preferred to that.
    """
    interface = getattr(obj, "__cuda_array_interface__", None)
    has_streams = interface is not None and interface.get("version", 0) >= 3
    if not has_streams and _dlpack_device(obj) is not None:
        array = from_dlpack(obj, stream)
        if interface is not None and interface["data"][1]:
            buffer = array._buffer._replace(is_writable=False)
            return type(array)(buffer, array._address, array.shape, array.strides, array.dtype, array.stream)
        return array
    return None if interface is None else from_cuda_array_interface(interface, obj, sync)


def as_cuda_array(obj: Any, sync: bool = True) -> DeviceNDArray:
    """A view of an array of PyTorch, CuPy, JAX or the like, which it keeps alive."""
    array = obj if isinstance(obj, native.DeviceArray) else borrow(obj, None, sync)
    if array is None:
        raise TypeError(f"this {type(obj).__name__} is not an array on a GPU")
    return array
