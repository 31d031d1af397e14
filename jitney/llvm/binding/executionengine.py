"""MCJIT's interface: modules are compiled when first needed and linked into one namespace."""

from __future__ import annotations

import contextlib
import mmap
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any

from jitney._core import llvm_binding as native

from .ffi import ObjectRef, observed
from .module import ModuleRef
from .object_file import ObjectFileRef
from .targets import TargetData, TargetMachine, create_target_data
from .value import ValueRef

__all__ = ["ExecutionEngine", "check_jit_execution", "create_mcjit_compiler"]


class ExecutionEngine(ObjectRef):
    """Owns compiled code, which is freed with it. An error in compiling or a missing symbol raises RuntimeError."""

    def __init__(self, module: ModuleRef, target_machine: TargetMachine) -> None:
        # The linker puts code anywhere in the address space, whatever the machine was made for.
        self._machine = target_machine._resource.for_this_process("static", "jitdefault")
        super().__init__(native.RuntimeLinker())
        self._target_data = create_target_data(self._machine.data_layout)
        self._lock = threading.RLock()
        self._modules: set[ModuleRef] = set()
        # The native module is kept too, as its handle may be closed before it is compiled.
        self._uncompiled: dict[ModuleRef, Any] = {}
        self.set_object_cache()
        self.add_module(module)

    @property
    def target_data(self) -> TargetData:
        return self._target_data

    def add_module(self, module: ModuleRef) -> None:
        """Raises KeyError if the engine has the module already."""
        with self._linker():
            if module in self._modules:
                raise KeyError("the module is already in this engine")
            if not module.data_layout:
                module.data_layout = self._machine.data_layout
            module._in_engine = True
            self._modules.add(module)
            self._uncompiled[module] = module._resource

    def remove_module(self, module: ModuleRef) -> None:
        """Give a module back; any code compiled from it stays. Raises KeyError if the engine does not have it."""
        with self._linker():
            self._modules.remove(module)
            self._uncompiled.pop(module, None)
            module._in_engine = False

    def add_object_file(self, obj_file: ObjectFileRef | str | os.PathLike[str]) -> None:
        if not isinstance(obj_file, ObjectFileRef):
            obj_file = ObjectFileRef.from_path(obj_file)
        with self._linker() as linker:
            linker.load(obj_file._resource)

    def add_global_mapping(self, gv: ValueRef, addr: int) -> None:
        """Give a declared function or variable its address."""
        with self._linker() as linker:
            linker.define(gv.name, addr)

    def set_object_cache(
        self,
        notify_func: Callable[[ModuleRef, bytes], object] | None = None,
        getbuffer_func: Callable[[ModuleRef], bytes | None] | None = None,
    ) -> None:
        """Ask `getbuffer_func` for a module's object file before compiling it, and tell `notify_func` after."""
        self._notify, self._get_buffer = notify_func, getbuffer_func

    def finalize_object(self) -> None:
        """Compile every module and make the code ready to run."""
        with self._linker() as linker:
            while self._uncompiled:
                self._load(next(iter(self._uncompiled)))
            linker.finalize()

    def get_global_value_address(self, name: str) -> int:
        """Compile what the symbol needs and give its address, or 0 if no module defines it."""
        with self._linker() as linker:
            if address := linker.address(name, internal=False):
                return address
            if not linker.supplies(name):
                self._load_definition(name)
            while self._uncompiled and any(map(self._load_definition, linker.external_symbols())):
                pass
            linker.finalize()
            return linker.address(name, internal=True)

    get_function_address = get_global_value_address

    def run_static_constructors(self) -> None:
        with self._linker() as linker:
            self.finalize_object()
            linker.run_constructors()

    def run_static_destructors(self) -> None:
        with self._linker() as linker:
            self.finalize_object()
            linker.run_destructors()

    def enable_jit_events(self) -> bool:
        """Whether a profiler was connected. No profiler's interface is built in."""
        return False

    def close(self) -> None:
        """Free the code, and close the modules that the engine has."""
        with self._lock:
            self._uncompiled.clear()
            while self._modules:
                self._modules.pop().close()
            super().close()

    @contextlib.contextmanager
    def _linker(self) -> Iterator[Any]:
        with observed(), self._lock:
            yield self._resource

    def _load_definition(self, name: str) -> bool:
        owner = next((handle for handle, module in self._uncompiled.items() if module.defines(name)), None)
        if owner is not None:
            self._load(owner)
        return owner is not None

    def _load(self, module: ModuleRef) -> None:
        code = self._get_buffer(module) if self._get_buffer else None
        if code is None:
            code = self._machine.emit_object(self._uncompiled[module])
            if self._notify:
                self._notify(module, code)
        self._resource.load(ObjectFileRef.from_data(code)._resource)
        del self._uncompiled[module]


def create_mcjit_compiler(
    module: ModuleRef, target_machine: TargetMachine, use_lmm: bool | None = None
) -> ExecutionEngine:
    """Make an engine that starts with one module.

    Whatever `use_lmm` says, the sections of an object are allocated together.
    """
    return ExecutionEngine(module, target_machine)


def check_jit_execution() -> None:
    """Raise OSError if the system forbids this process to make executable memory."""
    mmap.mmap(-1, mmap.PAGESIZE, flags=mmap.MAP_PRIVATE, prot=mmap.PROT_READ | mmap.PROT_EXEC).close()
