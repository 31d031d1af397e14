#pragma once

#include "runtime/loop_plan.h"

namespace jitney::runtime {

/// Applies a Gathering to rows of items, which need not be aligned.
struct Gatherer {
  explicit Gatherer(const Gathering& gathering);

  int64_t item_size = 0;
  /// Sets the items to what the operation leaves any value unchanged by.
  void (*clear)(void* items, int64_t count) = nullptr;
  /// Folds later results into earlier ones. Where a later one is still clear, the earlier one is not touched. False if
  /// a Python int overflows.
  bool (*fold)(void* earlier, const void* later, int64_t count) = nullptr;
};

} // namespace jitney::runtime
