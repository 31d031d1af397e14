#pragma once

#include "passes/linear.h"
#include "passes/loops.h"

namespace jitney::passes {

/// The constant bounds that each integer keeps wherever it is defined.
class Intervals {
public:
  explicit Intervals(const LoopAnalysis& loops);

  [[nodiscard]] Interval operator[](ir::Value value) const;
  [[nodiscard]] Interval operator[](const Linear& form) const;
  /// What the operation would give in unbounded integers. For add, sub, mul, shl and their checked forms.
  [[nodiscard]] Interval unbounded(const ir::Instruction& instruction) const;
  /// Whether it is such an operation, and its signed result is the one in unbounded integers.
  [[nodiscard]] bool is_exact(const ir::Instruction& instruction) const;
  /// For a parameter of a loop's header: by how much one iteration can change it. Nothing if it is not only added to.
  [[nodiscard]] std::optional<Interval> step(ir::Value parameter) const { return steps_[parameter.id]; }

private:
  void sweep(bool knows_steps);
  [[nodiscard]] Interval of_instruction(const ir::Instruction& instruction) const;
  [[nodiscard]] Interval of_parameter(ir::Value parameter, bool knows_steps) const;
  [[nodiscard]] Interval total_change(ir::Value parameter) const;
  std::optional<Interval> change(ir::Value value, ir::Value from, int& budget) const;

  const LoopAnalysis& loops_;
  const ir::Function& function_;
  std::vector<Interval> intervals_;
  std::vector<std::optional<Interval>> steps_;
};

} // namespace jitney::passes
