#include "toolkit/errors.h"

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/PrettyStackTrace.h>

#include <mutex>

namespace jitney::toolkit {

void trap_fatal_errors(const std::function<void()>& work) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::remove_fatal_error_handler();
    llvm::install_fatal_error_handler([](void*, const char* reason, bool) { throw Error(reason); });
  });
  // LLVM chains some of its frames in a thread-local list, which must not keep those that were unwound.
  const void* frames = llvm::SavePrettyStackState();
  try {
    work();
  } catch (...) {
    llvm::RestorePrettyStackState(frames);
    throw;
  }
}

} // namespace jitney::toolkit
