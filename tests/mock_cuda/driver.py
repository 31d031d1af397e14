"""The driver's functions. Each returns a status, or None for success. A broken rule of the API is a fault."""

import collections
import ctypes
import itertools
import math
import threading
import traceback
from ctypes import c_float, c_int, c_uint64
from types import SimpleNamespace

from mock_cuda.assembler import assemble
from mock_cuda.blocks import Module
from mock_cuda.memory import GARBAGE, Memory, Region, host_bytes
from mock_cuda.queues import Context, Queue

INVALID_VALUE, OUT_OF_MEMORY, INVALID_PTX, INVALID_HANDLE, NOT_READY, UNKNOWN = 1, 2, 218, 400, 600, 999
NAMES = {1: b"INVALID_VALUE", 2: b"OUT_OF_MEMORY", 218: b"INVALID_PTX", 400: b"INVALID_HANDLE", 999: b"UNKNOWN"}
NAMES = {status: ctypes.create_string_buffer(b"CUDA_ERROR_" + name) for status, name in NAMES.items()}
EXPLANATION = ctypes.create_string_buffer(b"the mock says so")
DEVICES, CAPACITY, MOST_SHARED = 2, 1 << 26, 99 << 10
ATTRIBUTES = {1: 1024, 2: 1024, 3: 1024, 4: 64, 5: 2**31 - 1, 6: 65535, 7: 65535, 8: 48 << 10, 10: 32, 16: 2}
ATTRIBUTES |= {75: 8, 76: 6, 97: MOST_SHARED}

#: Marks a parameter of 32 bits, whose register may hold anything above them.
Int = "int"


def put(address, kind, value):
    kind.from_address(address).value = value


class Driver:
    def __init__(self):
        self.memory = Memory()
        self.handles = {}
        self.faults = []
        self.calls = collections.Counter()
        #: For tests: the status that the next call of a function gives, by its name.
        self.failing = {}
        self._numbers = itertools.count(0x1000, 0x40)
        self._primary = [self._handle(Context(device)) for device in range(DEVICES)]
        self._thread = threading.local()
        self._lock = threading.RLock()

    def answer(self, name, words):
        function = getattr(Driver, name)
        parameters = function.__code__.co_varnames[1 : function.__code__.co_argcount]
        arguments = [
            words[k] % 2**32 if each in function.__annotations__ else words[k] for k, each in enumerate(parameters)
        ]
        try:
            with self._lock:
                assert name == "cuInit" or self.calls["cuInit"], f"{name} comes before cuInit"
                self.calls[name] += 1
                return self.failing.pop(name, 0) or function(self, *arguments) or 0
        except Exception:
            self.faults.append(traceback.format_exc())
            return UNKNOWN

    def _handle(self, thing):
        number = next(self._numbers)
        self.handles[number] = thing
        return number

    @property
    def context(self):
        return self.handles[self._thread.context]

    def queue(self, handle):
        queue = self.context.legacy if handle < 2 else self.context.per_thread if handle == 2 else self.handles[handle]
        assert queue.context is self.context, "the stream is of another context"
        return queue

    # Devices and contexts

    def cuInit(self, flags: Int):
        assert flags == 0

    def cuDriverGetVersion(self, version):
        put(version, c_int, 13000)

    def cuGetErrorName(self, status: Int, name):
        put(name, c_uint64, ctypes.addressof(NAMES[status]))

    def cuGetErrorString(self, status: Int, text):
        put(text, c_uint64, ctypes.addressof(EXPLANATION))

    def cuDeviceGetCount(self, count):
        put(count, c_int, DEVICES)

    def cuDeviceGet(self, device, ordinal: Int):
        put(device, c_int, range(DEVICES)[ordinal])

    def cuDeviceGetName(self, name, room: Int, device: Int):
        host_bytes(name, room)[:16] = b"Mock, not a GPU\0"

    def cuDeviceGetAttribute(self, value, attribute: Int, device: Int):
        put(value, c_int, ATTRIBUTES[attribute])

    def cuDevicePrimaryCtxRetain(self, context, device: Int):
        put(context, c_uint64, self._primary[device])

    def cuCtxGetCurrent(self, context):
        put(context, c_uint64, getattr(self._thread, "context", 0))

    def cuCtxSetCurrent(self, context):
        assert context in (0, *self._primary)
        self._thread.context = context

    def cuCtxGetDevice(self, device):
        put(device, c_int, self.context.device)

    def cuCtxSynchronize(self):
        self.context.finish()

    # Memory. Freeing does not wait, as NVIDIA does not promise that it does.

    def cuMemGetInfo_v2(self, free, total):
        put(free, c_uint64, CAPACITY - self.context.bytes_used)
        put(total, c_uint64, CAPACITY)

    def cuMemAlloc_v2(self, address, size):
        assert size > 0
        if self.context.bytes_used + size > CAPACITY:
            return OUT_OF_MEMORY
        self.context.bytes_used += size
        put(address, c_uint64, self.memory.allocate(GARBAGE * size, "device", self.context.device))

    def cuMemAllocManaged(self, address, size, flags: Int):
        assert size > 0 and flags == 1
        put(address, c_uint64, self.memory.allocate_on_host(size, "managed", self.context.device))

    def cuMemFree_v2(self, address):
        region = self.memory.regions[address]
        self.handles[self._primary[region.device]].bytes_used -= len(region.content) * (region.kind == "device")
        self.memory.remove(address, "device", "managed")

    def cuMemHostAlloc(self, address, size, flags: Int):
        assert size > 0 and flags & 2 and flags < 8
        if size > CAPACITY:
            return OUT_OF_MEMORY
        put(address, c_uint64, self.memory.allocate_on_host(size, "pinned", self.context.device))

    def cuMemFreeHost(self, address):
        self.memory.remove(address, "pinned")

    def cuMemHostRegister_v2(self, address, size, flags: Int):
        assert size > 0 and flags & 2 and not self.memory.find(address)
        self.memory.add(Region(address, host_bytes(address, size), "registered", self.context.device))

    def cuMemHostUnregister(self, address):
        self.memory.remove(address, "registered")

    def cuPointerGetAttribute(self, value, attribute: Int, address):
        if not (region := self.memory.find(address)):
            return INVALID_VALUE
        answers = {
            2: 1 if region.kind in ("pinned", "registered") else 2,
            8: region.kind == "managed",
            9: region.device,
        }
        put(value, *((c_uint64, address) if attribute == 3 else (c_int, answers[attribute])))

    def cuMemcpyAsync(self, target, source, size, stream):
        assert size > 0 and abs(target - source) >= size, "the two ranges of a copy overlap"
        for address in (target, source):
            self.memory.for_copy(address, size)

        def copy():
            self.memory.for_copy(target, size)[:] = self.memory.for_copy(source, size)

        self.queue(stream).add(copy)

    # Streams and events

    def cuStreamCreate(self, stream, flags: Int):
        put(stream, c_uint64, self._handle(Queue(self.context, is_blocking=not flags)))

    def cuStreamDestroy_v2(self, stream):
        self.handles.pop(stream).is_destroyed = True

    def cuStreamQuery(self, stream):
        last = self.queue(stream).last
        return NOT_READY if last and last.ended_at is None else None

    def cuStreamSynchronize(self, stream):
        self.queue(stream).add().finish()

    def cuStreamWaitEvent(self, stream, event, flags: Int):
        self.queue(stream).add(after=self.handles[event].task)

    def cuEventCreate(self, event, flags: Int):
        put(event, c_uint64, self._handle(SimpleNamespace(context=self.context, is_timed=not flags & 2, task=None)))

    def cuEventDestroy_v2(self, event):
        del self.handles[event]

    def cuEventRecord(self, event, stream):
        if self.handles[event].context is not self.context:
            return INVALID_HANDLE
        self.handles[event].task = self.queue(stream).add()

    def cuEventQuery(self, event):
        task = self.handles[event].task
        return NOT_READY if task and task.ended_at is None else None

    def cuEventSynchronize(self, event):
        if task := self.handles[event].task:
            task.finish()

    def cuEventElapsedTime(self, milliseconds, first, second):
        first, second = self.handles[first], self.handles[second]
        if not all(each.is_timed and each.task for each in (first, second)):
            return INVALID_HANDLE
        put(milliseconds, c_float, 1000 * (second.task.ended_at - first.task.ended_at))

    # Kernels

    def cuModuleLoadDataEx(self, module, image, count: Int, options, values):
        text = ctypes.string_at(image).decode("ascii")
        given = dict(zip((c_int * count).from_address(options), (c_uint64 * count).from_address(values), strict=True))
        loaded = Module(text, self.memory, self.context.device)
        complaint = "uses too much shared data" if loaded.shared_bytes > 48 << 10 else assemble(text, "sm_86")
        if complaint:
            log = complaint.encode()[: given[6] - 1] + b"\0"
            host_bytes(given[5], len(log))[:] = log
            return INVALID_PTX
        put(module, c_uint64, self._handle(loaded))

    def cuModuleUnload(self, module):
        for address in self.handles.pop(module).allocations:
            self.memory.remove(address, "device", "const")
        for number, thing in list(self.handles.items()):
            if getattr(thing, "module_handle", None) == module:
                del self.handles[number]

    def cuModuleGetFunction(self, function, module, name):
        loaded = self.handles[module]
        code = loaded.functions[ctypes.string_at(name).decode()]
        kernel = SimpleNamespace(module_handle=module, module=loaded, code=code, most_dynamic=48 << 10)
        put(function, c_uint64, self._handle(kernel))

    def cuFuncGetAttribute(self, value, attribute: Int, function):
        module, code = self.handles[function].module, self.handles[function].code
        put(
            value,
            c_int,
            [code.most_threads, module.shared_bytes, module.constant_bytes, module.local_bytes, 32][attribute],
        )

    def cuFuncSetAttribute(self, function, attribute: Int, value: Int):
        assert attribute == 8 and value + self.handles[function].module.shared_bytes <= MOST_SHARED
        self.handles[function].most_dynamic = value

    def cuOccupancyMaxPotentialBlockSize(self, blocks, threads, function, callback, shared, limit: Int):
        assert not callback
        put(blocks, c_int, 2)
        put(threads, c_int, min(64, limit or 1024, self.handles[function].code.most_threads))

    def cuLaunchKernel(
        self, function, gx: Int, gy: Int, gz: Int, x: Int, y: Int, z: Int, shared: Int, stream, values, extra
    ):
        kernel, grid, block = self.handles[function], (gx, gy, gz), (x, y, z)
        assert kernel.module.device == self.context.device and not extra and shared <= kernel.most_dynamic
        assert all(0 < extent <= ATTRIBUTES[2 + k] for k, extent in enumerate(block + grid))
        assert math.prod(block) <= kernel.code.most_threads
        pointers = (c_uint64 * len(kernel.code.parameters)).from_address(values)
        parameters = {
            name: ctypes.string_at(pointer, size)
            for (name, size), pointer in zip(kernel.code.parameters.items(), pointers, strict=True)
        }

        def run():
            assert function in self.handles, "a module was unloaded before its kernel had run"
            kernel.module.launch(kernel.code, grid, block, shared, parameters)

        self.queue(stream).add(run)
