#pragma once

#include "ir/device_data.h"
#include "ir/module.h"

namespace llvm {
class Module;
}

namespace jitney::codegen::cuda {

/// One compilation for a GPU, after the passes.
///
/// A kernel's parameters are the leaves of its arguments other than owners, then the address of a
/// runtime::cuda::FailureRecord and what to claim that with. A device function has only the leaves, and traps if it
/// fails.
struct Unit {
  ir::Module module;
  ir::DeviceConstants constants;
  /// A valid name in PTX.
  std::string symbol;
  bool is_kernel = true;
  /// An access is aligned to its size, or to this if it is less. Packed records make it so.
  unsigned alignment = 8;
  /// Limits for the assembler, or 0.
  unsigned most_registers = 0;
  unsigned most_threads = 0;
  unsigned least_blocks = 0;
};

/// Lowers the unit into one function, which may still call libdevice's.
void generate(const Unit& unit, llvm::Module& target);

} // namespace jitney::codegen::cuda
