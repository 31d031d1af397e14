class CudaSupportError(ImportError):
    """No GPU can be used."""


class NvvmSupportError(ImportError):
    """A kernel needs libdevice, and there is none."""


class CudaDriverError(Exception):
    pass


class CudaAPIError(CudaDriverError):
    """A call of the driver failed. `code` is its CUresult."""

    def __init__(self, code: int, msg: str) -> None:
        super().__init__(code, msg)
        self.code, self.msg = code, msg

    def __str__(self) -> str:
        return self.msg


class CudaOutOfMemoryError(CudaAPIError, MemoryError):
    pass
