#pragma once

#include <llvm/IR/IRBuilder.h>

namespace jitney::codegen {

/// For a call to a native in a loop, at the end of the builder's block: the value to use for its result. The commonest
/// draws of `np.random` and `random` get an inline path, and any other call stays as it is.
///
/// It happens this late so that our passes see one opaque call, and no memory that iterations share.
llvm::Value* inline_draw(llvm::IRBuilderBase& builder, llvm::CallInst* call);

} // namespace jitney::codegen
