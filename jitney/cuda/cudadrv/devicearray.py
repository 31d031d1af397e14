from jitney.cuda._array import DeviceNDArray

__all__ = ["DeviceNDArray", "is_cuda_ndarray"]


def is_cuda_ndarray(obj: object) -> bool:
    return isinstance(obj, DeviceNDArray)
