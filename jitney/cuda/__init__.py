"""Jitney compiles for no GPU. Libraries with optional kernels import this, and learn that there is no device."""

import functools
from typing import Any

from jitney.cuda.cudadrv.driver import _raise_driver_not_found
from jitney.cuda.cudadrv.error import CudaSupportError

__all__ = ["CudaSupportError", "gpus", "is_available", "jit", "list_devices"]

gpus: tuple[()] = ()


def is_available() -> bool:
    return False


def list_devices() -> tuple[()]:
    return gpus


class _Kernel:
    """It can be defined, as that happens on import, but not launched."""

    def __init__(self, py_func: Any) -> None:
        functools.update_wrapper(self, py_func)
        self.py_func = py_func

    def __call__(self, *args: Any) -> Any:
        _raise_driver_not_found()

    __getitem__ = __call__


def jit(func_or_sig: Any = None, *args: Any, **options: Any) -> Any:
    return _Kernel(func_or_sig) if hasattr(func_or_sig, "__code__") else _Kernel
