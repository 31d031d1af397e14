#pragma once

#include "passes/loops.h"

namespace jitney::passes {

/// How a variable of a counted loop goes from one iteration to the next.
struct Recurrence {
  enum class Kind : uint8_t {
    /// It goes up by `step`.
    induction,
    /// It only gathers a result with `operation`, in any order.
    reduction,
    /// It is a sum of floats that has to be taken in order. `link` is the one addition.
    ordered_sum,
  };

  Kind kind;
  ir::Value variable;
  ir::Value initial;
  ir::Value step;
  /// As ir::Op::reduce takes it.
  std::string_view operation;
  const ir::Instruction* link = nullptr;
};

/// One for each parameter of the header; nothing if any of them depends on earlier iterations in another way.
std::optional<std::vector<Recurrence>> find_recurrences(const LoopAnalysis& loops, uint32_t loop);

} // namespace jitney::passes
