"""The builder, which adds instructions at a position in a block."""

from jitney._core.llvm_ir import IRBuilder
