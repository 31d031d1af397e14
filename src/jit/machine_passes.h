#pragma once

#include <llvm/IR/LegacyPassManager.h>

namespace jitney::jit {

/// Takes LLVM's code generation pipeline without the optional passes that cost more time than they save on our code.
/// Options would do the same, but for every user of LLVM in the process.
class MachinePasses final : public llvm::legacy::PassManager {
public:
  void add(llvm::Pass* pass) override;
};

} // namespace jitney::jit
