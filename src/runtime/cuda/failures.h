#pragma once

#include "runtime/cuda/driver.h"
#include "runtime/cuda/failure_record.h"
#include "runtime/errors.h"

#include <array>
#include <mutex>
#include <optional>

namespace jitney::runtime::cuda {

/// An exception that a kernel raised. It is thrown by the synchronisation that finds it.
struct KernelFailure {
  Ref<Error> error;
  std::array<uint32_t, 3> block, thread;
};

/// The failures of one context's kernels, until they are thrown. Streams have records of their own, so that an error
/// in one neither hides that of another nor is raised in its place. The context must be current.
class Failures {
public:
  Failures();

  /// What a kernel on the stream is given.
  [[nodiscard]] Address record_for(Handle stream) const {
    return on_device_ + (slot_of(stream) * sizeof(FailureRecord));
  }

  /// Reads the records, and so has no more need of the tables of sites that they point to. Every kernel has ended.
  void collect();
  /// Throws a failure of the stream or of the default one, which it follows. With no stream, any.
  void throw_first(std::optional<Handle> stream);

private:
  static constexpr size_t slots = 64;

  static size_t slot_of(Handle stream);

  FailureRecord* records_ = nullptr;
  Address on_device_ = 0;
  std::mutex mutex_;
  std::array<std::optional<KernelFailure>, slots> collected_;
};

} // namespace jitney::runtime::cuda
