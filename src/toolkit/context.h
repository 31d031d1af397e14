#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace llvm {
class LLVMContext;
}

namespace jitney::toolkit {

/// An LLVM context, and the lock that guards it together with all its modules, values and types.
class Context {
public:
  Context();
  ~Context();

  [[nodiscard]] llvm::LLVMContext& get() const { return *context_; }

  void lock() {
    if (!mutex_.try_lock()) [[unlikely]]
      wait_for(mutex_);
  }
  void unlock() { mutex_.unlock(); }

  /// Takes a contended lock. An embedder with a lock of its own replaces this to give that up while it waits.
  static inline void (*wait_for)(std::recursive_mutex&) = [](std::recursive_mutex& mutex) { mutex.lock(); };

  /// Runs `work` under the lock. Throws `Error` if LLVM met a fatal error, or if any was reported in the meantime.
  void run(const std::function<void()>& work);
  /// Makes the current `run` fail once its work has returned.
  void report(std::string_view error);

private:
  std::unique_ptr<llvm::LLVMContext> context_;
  std::recursive_mutex mutex_;
  std::string errors_;
  /// Destroying the context would destroy the modules that a fatal error left half changed.
  bool holds_wreckage_ = false;
};

} // namespace jitney::toolkit
