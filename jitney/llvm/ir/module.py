"""Modules."""

from jitney._core.llvm_ir import Module
