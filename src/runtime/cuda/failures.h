#pragma once

#include "runtime/cuda/driver.h"
#include "runtime/cuda/failure_record.h"
#include "runtime/errors.h"

#include <array>
#include <map>
#include <mutex>
#include <optional>

namespace jitney::runtime::cuda {

/// An exception that a kernel raised. It is thrown by the synchronisation that finds it.
struct KernelFailure {
  Ref<Error> error;
  std::array<uint32_t, 3> block, thread;
};

/// The failures of one context's kernels, until they are thrown. Streams have records of their own, so that an error
/// in one neither hides that of another nor is raised in its place.
class Failures {
public:
  Failures();

  /// The stream's record, which is its own until `give_back` is called as often, unless there are too many streams.
  /// That of the default streams is 0.
  size_t take_slot(Handle stream);
  void give_back(Handle stream);
  /// What a kernel is given.
  [[nodiscard]] Address record(size_t slot) const { return on_device_ + (slot * sizeof(FailureRecord)); }

  /// Reads the records, and so has no more need of the tables of sites that they point to. Every kernel has ended.
  void collect();
  /// Throws a failure of one stream or of the default one, which it follows. With no slot, any.
  void throw_first(std::optional<size_t> own);

private:
  static constexpr size_t slots = 64;

  struct Loan {
    size_t slot = 0;
    size_t users = 0;
  };

  FailureRecord* records_ = nullptr;
  Address on_device_ = 0;
  std::mutex mutex_;
  std::map<Handle, Loan> loans_;
  /// How many streams have each.
  std::array<size_t, slots> sharers_{};
  std::array<std::optional<KernelFailure>, slots> collected_;
};

} // namespace jitney::runtime::cuda
