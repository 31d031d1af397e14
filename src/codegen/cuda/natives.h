#pragma once

#include "codegen/cuda/unit.h"

namespace llvm {
class Function;
}

namespace jitney::codegen::cuda {

/// Expands what the function asks of the runtime and of the "cuda." natives, and gives its constants their bytes.
void expand_natives(const Unit& unit, llvm::Function& function);

} // namespace jitney::codegen::cuda
