#pragma once

#include "passes/passes.h"
#include "passes/vector/recurrences.h"

#include <set>

namespace jitney::passes {

/// How lanes will share the variables of a counted loop.
struct Variables {
  /// One for each parameter of the header.
  std::vector<Recurrence> recurrences;
  /// The cursors, and the indexes and addresses that are made from them.
  std::set<uint32_t> compacted;

  [[nodiscard]] bool has(Recurrence::Kind kind) const;
};

/// Nothing if some variable changes in every iteration, in a way that depends on the one before.
std::optional<Variables> sort_variables(const LoopAnalysis& loops, uint32_t loop, const Machine& machine,
                                        bool may_scan);

} // namespace jitney::passes
