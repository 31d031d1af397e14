"""The GPUs, and which of them each thread uses."""

from __future__ import annotations

import threading
from collections import namedtuple
from collections.abc import Iterator, Sequence
from types import SimpleNamespace

from jitney.cuda._driver import native
from jitney.cuda.cudadrv.error import CudaSupportError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: The driver's CU_DEVICE_ATTRIBUTE_NAME.
ATTRIBUTES = {
    "MAX_THREADS_PER_BLOCK": 1,
    "MAX_BLOCK_DIM_X": 2,
    "MAX_BLOCK_DIM_Y": 3,
    "MAX_BLOCK_DIM_Z": 4,
    "MAX_GRID_DIM_X": 5,
    "MAX_GRID_DIM_Y": 6,
    "MAX_GRID_DIM_Z": 7,
    "MAX_SHARED_MEMORY_PER_BLOCK": 8,
    "TOTAL_CONSTANT_MEMORY": 9,
    "WARP_SIZE": 10,
    "MAX_REGISTERS_PER_BLOCK": 12,
    "CLOCK_RATE": 13,
    "MULTIPROCESSOR_COUNT": 16,
    "PCI_BUS_ID": 33,
    "PCI_DEVICE_ID": 34,
    "MEMORY_CLOCK_RATE": 36,
    "GLOBAL_MEMORY_BUS_WIDTH": 37,
    "L2_CACHE_SIZE": 38,
    "MAX_THREADS_PER_MULTIPROCESSOR": 39,
    "COMPUTE_CAPABILITY_MAJOR": 75,
    "COMPUTE_CAPABILITY_MINOR": 76,
    "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR": 81,
    "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN": 97,
}

MemoryInfo = namedtuple("MemoryInfo", "free total")


class _Left(threading.local):
    """The devices that this thread's `with` blocks will go back to."""

    def __init__(self) -> None:
        self.devices: list[int | None] = []


_left = _Left()


class Device:
    """One GPU. `with device:` makes it the thread's current one for a while."""

    def __init__(self, ordinal: int) -> None:
        self.id = ordinal

    @property
    def name(self) -> str:
        return native.device_name(self.id)

    @property
    def compute_capability(self) -> tuple[int, int]:
        return self.COMPUTE_CAPABILITY_MAJOR, self.COMPUTE_CAPABILITY_MINOR

    def __getattr__(self, name: str) -> int:
        if name not in ATTRIBUTES:
            raise AttributeError(f"a device has no attribute {name!r}", name=name)
        return native.device_attribute(self.id, ATTRIBUTES[name])

    def __enter__(self) -> Device:
        before = native.selected_device()
        native.select_device(self.id)
        _left.devices.append(before)
        return self

    def __exit__(self, *exception: object) -> None:
        native.select_device(_left.devices.pop())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and other.id == self.id

    def __hash__(self) -> int:
        return self.id

    def __repr__(self) -> str:
        return f"<CUDA device {self.id} {self.name!r}>"


class _Devices(Sequence[Device]):
    """Empty without a driver, but indexing it then says why."""

    def __len__(self) -> int:
        try:
            return native.device_count()
        except CudaSupportError:
            return 0

    def __iter__(self) -> Iterator[Device]:
        return map(Device, range(len(self)))

    def __getitem__(self, index: Any) -> Any:
        return list(map(Device, range(native.device_count())))[index]

    @property
    def current(self) -> Device | None:
        ordinal = native.selected_device() if self else None
        return None if ordinal is None else Device(ordinal)

    def __repr__(self) -> str:
        return repr(list(self))


gpus = _Devices()


def is_available() -> bool:
    """Whether there is a driver with a GPU."""
    return len(gpus) > 0


def list_devices() -> Sequence[Device]:
    return gpus


def detect() -> bool:
    """Print the GPUs, or why there is none."""
    try:
        for device in gpus[:]:
            print("{}: {}, compute capability {}.{}".format(device.id, device.name, *device.compute_capability))
    except CudaSupportError as error:
        print(error)
    return is_available()


def get_current_device() -> Device:
    """This thread's GPU, whichever library selected it. By default it is the first."""
    return Device(native.current_device())


def select_device(device_id: int) -> Device:
    native.select_device(device_id)
    return Device(device_id)


def synchronize() -> None:
    """Wait for all the work of the current GPU, and raise what a kernel raised."""
    native.synchronize(native.current_device())


def close() -> None:
    """Wait for the current GPU and deselect it. Other libraries share its context, so that stays, as do arrays."""
    if gpus.current:
        synchronize()
        native.select_device(None)


def current_context() -> Any:
    device = get_current_device()
    return SimpleNamespace(
        device=device,
        synchronize=lambda: native.synchronize(device.id),
        get_memory_info=lambda: MemoryInfo(*native.memory_info(device.id)),
        # Memory is freed at once, so none ever waits here.
        deallocations=[],
    )
