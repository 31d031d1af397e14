#pragma once

#include "passes/parallel/places.h"

#include <array>
#include <set>

namespace jitney::passes {

/// Works out how to compute, ahead of a loop, bounds on the positions that one block of it uses.
///
/// Some of the loops around the block have to be walked for that. The counter of any other stands for its whole range.
class Forecast {
public:
  /// A set of the loops around the block, with a bit for each depth.
  using Loops = uint64_t;

  /// Something that holds whenever the block runs.
  struct Condition {
    ir::Value test;
    bool holds;
    /// The block from which it does.
    ir::BlockId from;
  };

  /// The value is at least, or at most, `bound + adjustment`.
  struct Limit {
    ir::Value bound;
    int64_t adjustment;
  };

  /// A variable that is `initial + step` times the iterations of its loop so far.
  struct Induction {
    uint32_t loop;
    ir::Value initial, step;
  };

  /// A variable that the two arms of a branch set.
  struct Choice {
    ir::Value test;
    /// If it holds, and if not.
    std::array<ir::Value, 2> values;
  };

  /// Nothing that is loaded from the `written` owners can be known ahead.
  Forecast(const Body& body, std::span<const ir::Value> written, ir::BlockId block, runtime::Inspection detail);

  /// Chooses the loops to walk. False if the position cannot be bounded.
  bool cover(const Position& position);

  /// From the parallel loop's header down to the block, along its dominators.
  std::vector<ir::BlockId> chain;
  std::vector<Condition> conditions;

  [[nodiscard]] bool walks(uint32_t loop) const { return (walked_ & bit_of(loop)) != 0; }
  /// Whether it has one value, which can be computed, in each step of the walk.
  bool is_known(ir::Value value);
  /// The least and the greatest value that the conditions allow, if they give each iteration a range of its own.
  std::optional<std::pair<Limit, Limit>> limits_of(ir::Value value);
  /// For the counter of a loop around the block too.
  [[nodiscard]] std::optional<Induction> induction_of(ir::Value value) const;
  [[nodiscard]] std::optional<Choice> choice_of(ir::Value value) const;

private:
  [[nodiscard]] Loops bit_of(uint32_t loop) const { return Loops{1} << (body_.loops.loops()[loop].depth % 64); }
  void note_condition(ir::Value test, bool holds, ir::BlockId from);
  [[nodiscard]] bool can_run_ahead(const ir::Instruction& instruction) const;
  /// The loops whose counters it is computed from. Nothing if it cannot be computed ahead.
  std::optional<Loops> needs(ir::Value value);
  std::optional<Loops> needs_all(std::span<const ir::Value> values);
  bool walk_for(ir::Value value);
  /// `is_scaled`: the value is multiplied, so that a range of it leaves gaps.
  bool cover(ir::Value value, bool is_scaled);

  const Body& body_;
  const ir::Function& function_;
  std::span<const ir::Value> written_;
  ir::BlockId block_;
  runtime::Inspection detail_;
  Loops walked_ = 0;
  std::map<uint32_t, std::optional<Loops>> needs_;
  std::set<uint32_t> covered_;
};

} // namespace jitney::passes
