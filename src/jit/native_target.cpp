#include "jit/native_target.h"

#include <llvm/Support/TargetSelect.h>

#include <mutex>

namespace jitney::jit {

void initialize_native_target() {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
  });
}

} // namespace jitney::jit
