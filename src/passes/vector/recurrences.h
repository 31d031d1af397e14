#pragma once

#include "ir/builder.h"
#include "passes/loops.h"

namespace jitney::passes {

/// How a variable of a counted loop goes from one iteration to the next.
struct Recurrence {
  enum class Kind : uint8_t {
    /// It goes up by `step`.
    induction,
    /// It only gathers a result with `operation`, in any order.
    reduction,
    /// It is a sum of floats that has to be taken in order.
    ordered_sum,
  };

  Kind kind;
  ir::Value variable;
  ir::Value initial;
  ir::Value step;
  /// As ir::Op::reduce takes it.
  std::string_view operation;
  /// An instruction that applies it: for an ordered sum, the only one.
  const ir::Instruction* link = nullptr;
  /// It is the least or greatest of some floats, and of equal ones must be the first.
  bool keeps_first = false;
};

/// What a reduction starts from, when its own initial value is folded in at the end or is harmless to repeat.
ir::Value identity_of(ir::Builder& builder, const Recurrence& recurrence);

enum class Reordering : uint8_t {
  /// Only what the operations' flags allow.
  as_flagged,
  /// As in `prange`: floats and Python ints may be gathered in any order too.
  any,
};

/// One for each parameter of the header; nothing if any of them depends on earlier iterations in another way.
std::optional<std::vector<Recurrence>> find_recurrences(const LoopAnalysis& loops, uint32_t loop,
                                                        Reordering reordering = Reordering::as_flagged);

} // namespace jitney::passes
