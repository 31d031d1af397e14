#pragma once

#include "runtime/cuda/failures.h"
#include "support/function_ref.h"

namespace jitney::runtime::cuda {

using Extents = std::array<int64_t, 3>;

/// A device's primary context, which PyTorch, CuPy and JAX use too. It is made on first use and kept.
class Context {
public:
  /// Throws std::invalid_argument if there is no such device.
  static Context& of(int ordinal);
  /// This thread's, whoever made it current. Null if it has none.
  static Context* find_current();
  /// Makes that of device 0 current if there is none.
  static Context& current();

  /// Makes it current for a scope.
  class Scope {
  public:
    explicit Scope(const Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

  private:
    const Context& context_;
    Handle before_ = nullptr;
  };

  void make_current() const { driver().set_context(handle_); }
  /// Waits for all work, and then throws what failed.
  void synchronise();
  /// Those that have been used. It does not load the driver.
  static void synchronise_all();
  /// After a wait: throws an error of a cleanup, or see Failures::throw_first.
  void throw_failure(std::optional<size_t> slot);
  /// For destructors: runs it with the context current. An error is thrown by the next synchronisation.
  void clean_up(FunctionRef<void()> release) noexcept;

  Failures& failures() { return *failures_; }

  const int ordinal;
  /// As in "sm_75".
  const int capability;
  const Extents largest_grid, largest_block;
  const int most_shared_bytes;

private:
  explicit Context(int ordinal);

  void defer(const DriverError& error) const;

  Handle handle_ = nullptr;
  std::optional<Failures> failures_;
  mutable std::mutex mutex_;
  mutable std::optional<DriverError> deferred_;
};

/// These need no context. They throw std::invalid_argument if there is no such device.
int device_attribute(int ordinal, int attribute);
std::string device_name(int ordinal);

} // namespace jitney::runtime::cuda
