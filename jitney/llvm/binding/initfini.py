"""Start-up and shutdown. Neither is needed: back ends are registered, all together, when the first is asked for."""

from typing import NoReturn

from jitney._core import llvm_binding as native

__all__ = [
    "initialize",
    "initialize_all_asmprinters",
    "initialize_all_targets",
    "initialize_native_asmparser",
    "initialize_native_asmprinter",
    "initialize_native_target",
    "llvm_version_info",
    "shutdown",
]

llvm_version_info: tuple[int, ...] = tuple(native.llvm_version())

initialize_all_targets = initialize_all_asmprinters = native.initialize_targets
initialize_native_target = initialize_native_asmprinter = initialize_native_asmparser = native.initialize_targets


def initialize() -> NoReturn:
    """Always raises, as in llvmlite."""
    raise RuntimeError("llvmlite.binding.initialize() is deprecated: LLVM needs no such call, so remove it")


def shutdown() -> None:
    """Leave LLVM running, because Jitney's compiler shares it. Each resource is freed with its last handle."""
