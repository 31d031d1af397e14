"""What stands behind arrays."""

from __future__ import annotations

import gc
from typing import Any, NamedTuple

from jitney.cuda._driver import native
from jitney.cuda.cudadrv.error import CudaOutOfMemoryError


class Buffer(NamedTuple):
    #: Keeps the memory alive.
    owner: Any
    device: int
    #: Managed or pinned, so that every device can reach it.
    is_shared: bool = False
    is_writable: bool = True


def allocate(kind: str, size: int, existing: int = 0) -> Any:
    """On or for the current device."""
    arguments = native.MemoryKind[kind], size, existing
    try:
        return native.Memory(*arguments)
    except CudaOutOfMemoryError:
        # Python's collector knows nothing of the pressure on a device.
        gc.collect()
    return native.Memory(*arguments)


def address_of(host: Any) -> int:
    return int(host.__array_interface__["data"][0])
