"""Contexts, which own identified structure types."""

from jitney._core.llvm_ir import Context, global_context
