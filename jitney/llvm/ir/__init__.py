"""Build LLVM IR and print it as text, with the interface of `llvmlite.ir`. The classes are written in C++."""

# This loads the submodule that the others import from.
from jitney._core import llvm_ir as _llvm_ir

# isort: split
from jitney.llvm import ir_layer_typed_pointers_enabled
from jitney.llvm.ir import _utils, builder, context, instructions, module, transforms, types, values
from jitney.llvm.ir.builder import *
from jitney.llvm.ir.context import *
from jitney.llvm.ir.instructions import *
from jitney.llvm.ir.module import *
from jitney.llvm.ir.transforms import *
from jitney.llvm.ir.types import *
from jitney.llvm.ir.values import *
