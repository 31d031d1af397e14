"""`native` is the C++ side, ready to load the driver that the settings name."""

import atexit
import os

from jitney._core import cuda as native
from jitney.core import config

__all__ = ["native"]

native.set_driver_library(os.fsencode(config.CUDA_DRIVER))
_PROCESS = os.getpid()


@atexit.register
def _finish() -> None:
    """What kernels printed or raised after the last synchronisation would otherwise be lost."""
    if os.getpid() == _PROCESS:
        native.synchronize_all()
