#pragma once

#include <llvm/ExecutionEngine/SectionMemoryManager.h>

namespace jitney::jit {

/// One reservation keeps code and data within reach of 32-bit offsets.
class Sections final : public llvm::SectionMemoryManager {
public:
  Sections() : SectionMemoryManager(nullptr, true) {}

  // The linker's estimate leaves out the table through which stubs call, which could then be mapped anywhere. The
  // code's size counts the stubs, and each has an entry that is less than twice as large.
  void reserveAllocationSpace(uintptr_t code_size, llvm::Align code_alignment, uintptr_t constant_size,
                              llvm::Align constant_alignment, uintptr_t data_size,
                              llvm::Align data_alignment) override {
    SectionMemoryManager::reserveAllocationSpace(code_size, code_alignment, constant_size, constant_alignment,
                                                 data_size + (2 * code_size), data_alignment);
  }
};

} // namespace jitney::jit
