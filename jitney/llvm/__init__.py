"""The compiler toolkit, with llvmlite's interfaces: `jitney.llvm.ir` builds LLVM IR, `jitney.llvm.binding` runs it."""

import os

#: The llvmlite release whose interface this package offers.
__version__ = "0.50.0"

#: Whether a pointer that knows its pointee prints as `i32*` rather than `ptr`. Read when `jitney.llvm.ir` is imported.
ir_layer_typed_pointers_enabled = os.environ.get("LLVMLITE_ENABLE_IR_LAYER_TYPED_POINTERS", "1") == "1"
