#pragma once

#include "passes/ranges.h"
#include "passes/vector/resumption.h"

namespace jitney::passes {

/// The vectorised version of a loop, in blocks that nothing reaches yet.
struct Twin {
  uint32_t loop;
  ir::BlockId entry;
  ir::BlockId first_block;
  ir::BlockId finished;
  /// Nothing is left for the original loop when the twin finishes.
  bool is_complete;
  /// The original loop runs only if something is amiss.
  bool is_rarely_needed;
  /// How many times faster than the original it is thought to be.
  double gain;
  /// What the twin of a loop around it must gain to take its place; 0 if none is worth trying.
  double gain_to_beat;
  /// That is all that holds it back, so one around it that does the same is no better.
  bool folds_lanes;
  bool minds_edges;
  bool has_ordered_sum;
  unsigned lanes;
  ir::BlockId bailed_out;
  std::optional<Resumption> resumption;
};

enum class Liberty : uint8_t {
  none,
  /// See Widener::Choices::speculates.
  to_speculate,
  /// That, and Recurrence::Kind::scan.
  to_scan,
};

/// Finds the width and the tail that suit a loop, and makes its twin if that would be faster.
class TwinMaker {
public:
  TwinMaker(ir::Function& function, const LoopAnalysis& loops, const Machine& machine)
      : function_(function), loops_(loops), machine_(machine) {}

  /// A twin that is not wanted is dropped again, and can only tell what it was like.
  std::optional<Twin> attempt(uint32_t loop, Liberty liberty, FunctionRef<bool(const Twin&)> is_wanted);
  std::optional<Twin> attempt(uint32_t loop, Liberty liberty) {
    return attempt(loop, liberty, [](const Twin&) { return true; });
  }

private:
  ir::Function& function_;
  const LoopAnalysis& loops_;
  const Machine& machine_;
  /// Made when first needed.
  std::optional<Ranges> ranges_;
};

} // namespace jitney::passes
