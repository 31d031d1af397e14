#pragma once

namespace llvm {
class Module;
class TargetMachine;
} // namespace llvm

namespace jitney::jit {

/// Runs the short LLVM pipeline that suits IR which is already clean.
void optimise(llvm::Module& module, llvm::TargetMachine& machine);

} // namespace jitney::jit
