#pragma once

#include "passes/intervals.h"

#include <unordered_map>

namespace jitney::passes {

/// Just before the instruction at `position` in `block`.
struct Point {
  ir::BlockId block;
  uint32_t position;
};

/// One way to establish a goal: all of these goals. None of them mentions the first goal's leading value.
using Reduction = std::vector<Linear>;

/// Linear facts about integers, from their definitions, from branches and loops, and from checks that have passed.
/// A goal is proven by replacing its latest value with a bound on it, again and again.
class Ranges {
public:
  explicit Ranges(const LoopAnalysis& loops);

  const LoopAnalysis& loops;
  const Intervals intervals;

  /// Equals the signed value.
  [[nodiscard]] Linear form(ir::Value value) const;
  /// Equals the value modulo 2**64, and so equals it wherever it is shown to lie within 64 bits.
  [[nodiscard]] Linear modular_form(ir::Value value, int depth = 4) const;
  /// What an add, sub, mul or shl would give in unbounded integers, if that is linear.
  [[nodiscard]] std::optional<Linear> unbounded_form(const ir::Instruction& instruction) const;

  [[nodiscard]] bool proves(const Linear& goal, Point at) const;
  /// Goals that together make the condition, an i1, have the given value. Nothing if it cannot be put so.
  [[nodiscard]] std::optional<Reduction> goals_for(ir::Value condition, bool holds, Point at) const;

  enum class Use : uint8_t {
    proof,
    /// For a guard that must not fail needlessly: only bounds that a value is likely to reach.
    tight_guard,
    loose_guard,
  };

  /// The ways to remove the goal's leading value.
  [[nodiscard]] std::vector<Reduction> reductions(const Linear& goal, Point at, Use use) const;

  /// Whether an instruction can be computed ahead of time, given a guard against its overflow.
  [[nodiscard]] bool is_speculable(const ir::Instruction& instruction) const;

private:
  struct Fact {
    Linear form;
    Point from;
    /// The least demanding use that it suits.
    Use fit_for;
  };

  [[nodiscard]] Linear atom(ir::Value value) const;
  [[nodiscard]] Linear combine(const ir::Instruction& instruction, const Linear& a, const Linear& b) const;
  void rank_values();
  void visit(ir::BlockId block);
  void learn(Linear form, Point from, Use fit_for = Use::tight_guard);
  void learn_condition(ir::Value condition, bool holds, Point from, Use fit_for);
  void learn_below(const Linear& counter, ir::Value count, Point from);
  void learn_definition(const ir::Instruction& instruction, Point from);
  void learn_steps(uint32_t loop);
  void learn_loop_test(uint32_t loop);
  [[nodiscard]] std::optional<Reduction> goals_of_comparison(const ir::Instruction& comparison, bool holds,
                                                             Point at) const;
  bool proves(const Linear& goal, Point at, int& budget) const;
  void reduce_by_cases(const Linear& goal, Point at, std::vector<Reduction>& found) const;

  const ir::Function& function_;
  std::vector<uint64_t> ranks_;
  std::vector<std::optional<Linear>> forms_;
  /// By their leading value, latest last.
  std::unordered_map<uint32_t, std::vector<Fact>> facts_;
};

} // namespace jitney::passes
