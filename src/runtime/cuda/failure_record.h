#pragma once

#include <cstdint>

namespace jitney::runtime::cuda {

/// Where a kernel's first failing thread reports. It lies in the host's memory, which the device writes to directly, so
/// a synchronisation pays for no copy.
struct FailureRecord {
  /// The address of the kernel's SiteTable, or 0. A thread claims the record by swapping that in.
  uint64_t sites;
  int64_t site;
  int64_t values[2];
  uint32_t block[3];
  uint32_t thread[3];
  /// Set last.
  uint64_t is_complete;
};

} // namespace jitney::runtime::cuda
