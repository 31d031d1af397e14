#pragma once

// Between vectors of i64 and of double, for which AVX2 has no instruction. LLVM would go lane by lane.

#include <llvm/IR/IRBuilder.h>

namespace jitney::codegen {

llvm::Value* longs_to_doubles(llvm::IRBuilderBase& builder, llvm::Value* longs);

/// A lane that is out of range becomes an unspecified integer.
llvm::Value* doubles_to_longs(llvm::IRBuilderBase& builder, llvm::Value* doubles);

} // namespace jitney::codegen
