from jitney.cuda.cudadrv.error import CudaAPIError, CudaSupportError

__all__ = ["CudaAPIError", "CudaSupportError"]


def _raise_driver_not_found() -> None:
    """Libraries call this in place of their kernels when `is_available()` is false."""
    raise CudaSupportError("no GPU can be used; jitney.cuda.detect() says why")
