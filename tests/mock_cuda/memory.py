"""The mock's address space. The host cannot reach a device's addresses, and every access of a kernel is checked."""

import bisect
import ctypes
from dataclasses import dataclass
from typing import Any

#: What fresh memory holds, so that reading it shows.
GARBAGE = b"\xa5"


def host_bytes(address, size):
    return memoryview((ctypes.c_char * size).from_address(address)).cast("B")


@dataclass
class Region:
    start: int
    content: Any
    #: "device", "managed", "pinned", "registered", or one of PTX's "const", "shared" and "local".
    kind: str
    device: int = 0

    def holds(self, address, size):
        return self.start <= address and address + size <= self.start + len(self.content)

    def at(self, address, size):
        assert self.holds(address, size), f"{size} bytes at {address:#x} go past the end of {self.kind} memory"
        return self.content[address - self.start : address - self.start + size]


class Memory:
    def __init__(self):
        self.regions = {}
        self._starts = []
        self._next = 1 << 62

    def add(self, region):
        bisect.insort(self._starts, region.start)
        self.regions[region.start] = region
        return region.start

    def allocate(self, content, kind, device):
        start = self._next
        self._next += (len(content) + 511) // 256 * 256
        return self.add(Region(start, memoryview(bytearray(content)), kind, device))

    def allocate_on_host(self, size, kind, device):
        content = bytearray(GARBAGE * size)
        return self.add(Region(ctypes.addressof(ctypes.c_char.from_buffer(content)), memoryview(content), kind, device))

    def remove(self, start, *kinds):
        assert self.regions[start].kind in kinds, "memory is freed by the wrong function"
        self._starts.remove(start)
        del self.regions[start]

    def find(self, address):
        before = bisect.bisect(self._starts, address)
        region = self.regions[self._starts[before - 1]] if before else None
        return region if region and region.holds(address, 1) else None

    def for_copy(self, address, size):
        region = self.find(address)
        assert region or address < 1 << 48, f"{address:#x} is not allocated"
        return region.at(address, size) if region else host_bytes(address, size)
