"""Triples, back ends, data layouts and code generation."""

from __future__ import annotations

from typing import NamedTuple

from jitney._core import llvm_binding as native

from .ffi import ObjectRef, observed
from .initfini import llvm_version_info
from .module import ModuleRef
from .typeref import TypeRef

__all__ = [
    "CODEMODEL",
    "RELOC",
    "FeatureMap",
    "Target",
    "TargetData",
    "TargetMachine",
    "Triple",
    "create_target_data",
    "get_default_triple",
    "get_host_cpu_features",
    "get_host_cpu_name",
    "get_object_format",
    "get_process_triple",
    "get_triple_parts",
    "llvm_version_major",
]

llvm_version_major = llvm_version_info[0]

RELOC = frozenset({"default", "static", "pic", "dynamicnopic"})
CODEMODEL = frozenset({"default", "jitdefault", "small", "kernel", "medium", "large"})

_OBJECT_FORMATS = {
    name.lower(): name for name in ("COFF", "DXContainer", "ELF", "GOFF", "MachO", "SPIRV", "Wasm", "XCOFF")
}


class Triple(NamedTuple):
    Arch: str
    SubArch: str
    Vendor: str
    OS: str
    Env: str
    ObjectFormat: str


class FeatureMap(dict[str, bool]):
    """Whether a processor has each feature."""

    def flatten(self, sort: bool = True) -> str:
        """The features as `create_target_machine` takes them: "+avx,-sse4a"."""
        return ",".join(("+" if self[name] else "-") + name for name in (sorted(self) if sort else self))


def get_default_triple() -> str:
    return native.default_triple()


def get_process_triple() -> str:
    return native.process_triple()


def get_triple_parts(triple: str) -> Triple:
    *parts, object_format = native.triple_parts(triple)
    return Triple._make([*parts, _OBJECT_FORMATS.get(object_format, "Unknown")])


def get_object_format(triple: str | None = None) -> str:
    return get_triple_parts(get_default_triple() if triple is None else triple).ObjectFormat


def get_host_cpu_name() -> str:
    return native.host_cpu_name()


def get_host_cpu_features() -> FeatureMap:
    return FeatureMap(native.host_cpu_features())


class TargetData(ObjectRef):
    """A data layout. Sizes, alignments and offsets are in bytes; a type without a fixed size raises ValueError."""

    def __str__(self) -> str:
        return str(self._resource)

    def get_abi_size(self, ty: TypeRef) -> int:
        return self._resource.abi_size(ty)

    def get_abi_alignment(self, ty: TypeRef) -> int:
        return self._resource.abi_alignment(ty)

    def get_element_offset(self, ty: TypeRef, position: int) -> int:
        return self._resource.element_offset(ty, position)


def create_target_data(layout: str) -> TargetData:
    """Raises RuntimeError if the layout is malformed."""
    return TargetData(native.DataLayout(layout))


class TargetMachine(ObjectRef):
    """A configured back end, which any number of threads and engines may share."""

    @property
    def triple(self) -> str:
        return self._resource.triple

    @property
    def target_data(self) -> TargetData:
        return create_target_data(self._resource.data_layout)

    def set_asm_verbosity(self, verbose: bool) -> None:
        self._resource.set_verbose_assembly(bool(verbose))

    def add_analysis_passes(self, pm: object) -> None:
        """Has nothing to add: a pass manager gets the target's analyses from the pass builder that it runs with."""

    @observed()
    def emit_object(self, module: ModuleRef) -> bytes:
        return self._resource.emit_object(module._resource)

    @observed()
    def emit_assembly(self, module: ModuleRef) -> str:
        return self._resource.emit_assembly(module._resource)


class Target(ObjectRef):
    """The back end for a triple."""

    @classmethod
    def from_triple(cls, triple: str) -> Target:
        """Raises RuntimeError if no back end serves the triple."""
        return cls((triple, *native.describe_target(triple)))

    @classmethod
    def from_default_triple(cls) -> Target:
        return cls.from_triple(get_default_triple())

    @property
    def triple(self) -> str:
        return self._resource[0]

    @property
    def name(self) -> str:
        return self._resource[1]

    @property
    def description(self) -> str:
        return self._resource[2]

    def __str__(self) -> str:
        return f"<Target {self.name} ({self.description})>"

    def create_target_machine(
        self,
        cpu: str = "",
        features: str = "",
        opt: int = 2,
        reloc: str = "default",
        codemodel: str = "jitdefault",
        printmc: bool = False,
        jit: bool = False,
        abiname: str = "",
    ) -> TargetMachine:
        """Configure the back end. `printmc` has no effect: LLVM no longer has that setting."""
        for name, value, choices in (("reloc", reloc, RELOC), ("codemodel", codemodel, CODEMODEL)):
            if value not in choices:
                raise ValueError(f"{name} must be one of {', '.join(sorted(choices))}; got {value!r}")
        options = native.MachineOptions(self.triple, cpu, features, abiname, opt, reloc, codemodel, bool(jit))
        return TargetMachine(native.TargetMachine(options))
