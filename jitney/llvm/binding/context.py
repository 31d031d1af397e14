"""Contexts own types and constants. Threads that use different contexts do not wait for each other."""

from jitney._core import llvm_binding as native

from .ffi import ObjectRef

__all__ = ["ContextRef", "GlobalContextRef", "create_context", "get_global_context"]

_global_context = native.Context()


class ContextRef(ObjectRef):
    """An LLVM context. Its modules keep it alive."""


class GlobalContextRef(ContextRef):
    """The context of the modules that were given no other."""


def create_context() -> ContextRef:
    return ContextRef(native.Context())


def get_global_context() -> GlobalContextRef:
    return GlobalContextRef(_global_context)
