"""ORC: libraries with namespaces of their own, each unloaded when its last tracker goes."""

from __future__ import annotations

import os
import threading
import weakref
from collections.abc import Callable
from typing import Any

from jitney._core import llvm_binding as native

from .ffi import ClosedHandleError, ObjectRef, observed
from .object_file import ObjectFileRef
from .targets import Target, TargetData, TargetMachine, create_target_data, get_host_cpu_features, get_host_cpu_name

__all__ = ["LLJIT", "JITLibraryBuilder", "ResourceTracker", "create_lljit_compiler"]


class ResourceTracker(ObjectRef):
    """Keeps a library, and those it depends on, loaded. Indexing gives the address of an exported symbol."""

    def __init__(self, library: Any, name: str, addresses: dict[str, int]) -> None:
        super().__init__((library, addresses))
        self.name = name

    def __getitem__(self, item: str) -> int:
        return self._resource[1][item]


class LLJIT(ObjectRef):
    """A set of named libraries. Closing it leaves those that are still tracked loaded."""

    def __init__(self, target_machine: TargetMachine) -> None:
        self._machine = target_machine._resource.for_this_process("pic", "small")
        super().__init__(native.OrcSession())
        self._target_data = create_target_data(self._machine.data_layout)
        self._lock = threading.Lock()
        self._libraries: weakref.WeakValueDictionary[str, Any] = weakref.WeakValueDictionary()

    @property
    def target_data(self) -> TargetData:
        return self._target_data

    @observed()
    def lookup(self, dylib: str, fn: str) -> ResourceTracker:
        """Find one more symbol in a loaded library. Raises RuntimeError if either does not exist."""
        library = self._library(dylib)
        return ResourceTracker(library, dylib, {fn: library.lookup(fn)})

    def _library(self, name: str) -> Any:
        if self.closed:
            raise ClosedHandleError("this LLJIT is closed")
        library = self._libraries.get(name)
        if library is None:
            raise RuntimeError(f"No such library: {name}")
        return library

    def _publish(self, name: str, library: Any) -> None:
        with self._lock:
            if self._libraries.setdefault(name, library) is not library:
                raise RuntimeError(f"a library named {name} is already loaded")


class JITLibraryBuilder:
    """Collects the parts of a library, as a linker's command line does. Every method but `link` returns the builder."""

    def __init__(self) -> None:
        self._steps: list[Callable[[LLJIT, Any], object]] = []
        self._imports: dict[str, int] = {}
        self._exports: list[str] = []

    def add_ir(self, llvmir: object) -> JITLibraryBuilder:
        """Add anything whose `str` is LLVM IR."""
        return self._add_module(native.Module.parse_assembly, str(llvmir))

    def add_native_assembly(self, asm: object) -> JITLibraryBuilder:
        return self._add_module(native.Module.from_native_assembly, str(asm))

    def add_object_img(self, data: bytes) -> JITLibraryBuilder:
        file = ObjectFileRef.from_data(data)
        return self._add(lambda _, library: library.add_object(file._resource))

    def add_object_file(self, file_path: str | os.PathLike[str]) -> JITLibraryBuilder:
        with open(file_path, "rb") as file:
            return self.add_object_img(file.read())

    def add_jit_library(self, name: str) -> JITLibraryBuilder:
        """Use the symbols of a library that is loaded in the same `LLJIT`."""
        return self._add(lambda jit, library: library.depend_on(jit._library(name)))

    def add_current_process(self) -> JITLibraryBuilder:
        """Use the symbols that `address_of_symbol` finds."""
        return self._add(lambda _, library: library.depend_on_process())

    def import_symbol(self, name: str, address: int) -> JITLibraryBuilder:
        self._imports[name] = address
        return self

    def export_symbol(self, name: str) -> JITLibraryBuilder:
        self._exports.append(name)
        return self

    @observed()
    def link(self, lljit: LLJIT, library_name: str) -> ResourceTracker:
        """Compile and load the library and run its constructors. Raises RuntimeError, and loads nothing, on failure."""
        library = native.OrcLibrary(lljit._resource, library_name)
        for step in self._steps:
            step(lljit, library)
        for name, address in self._imports.items():
            library.define(name, address)
        library.seal()
        addresses = {name: library.lookup(name) for name in self._exports}
        lljit._publish(library_name, library)
        library.run_constructors()
        return ResourceTracker(library, library_name, addresses)

    def _add(self, step: Callable[[LLJIT, Any], object]) -> JITLibraryBuilder:
        self._steps.append(step)
        return self

    def _add_module(self, parse: Callable[[Any, str], Any], text: str) -> JITLibraryBuilder:
        return self._add(lambda jit, library: library.add_module(parse(native.Context(), text), jit._machine))


def create_lljit_compiler(
    target_machine: TargetMachine | None = None, *, use_jit_link: bool = False, suppress_errors: bool = False
) -> LLJIT:
    """Make an `LLJIT`, by default for this processor.

    Whatever the two flags say, it links with JITLink and puts errors in its exceptions, not on standard error.
    """
    if target_machine is None:
        target = Target.from_default_triple()
        target_machine = target.create_target_machine(get_host_cpu_name(), get_host_cpu_features().flatten())
    return LLJIT(target_machine)
