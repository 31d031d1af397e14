#pragma once

#include "passes/ranges.h"

namespace jitney::passes {

struct Independence {
  /// Why the iterations may depend on each other through memory; null if they cannot.
  const char* obstacle = nullptr;
  /// They are independent only if none of these pairs of owners overlaps, which is known at run time.
  std::vector<std::pair<ir::Value, ir::Value>> must_be_apart;
};

/// An array that a counted loop writes must be indexed, in all accesses and along one axis, by one value that differs
/// from iteration to iteration or from thread to thread.
Independence check_independence(const ir::Module& module, const Ranges& ranges, uint32_t loop);

} // namespace jitney::passes
