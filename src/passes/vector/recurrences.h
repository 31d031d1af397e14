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
    /// It is a sum of constants that conditions choose, so it follows from counting the lanes of masks.
    tally,
    /// It is where the next item goes, as in `out[n] = x; n += 1`.
    cursor,
    /// It may go through an iteration unchanged, as the place of a record does. The lanes assume that it will.
    steady,
    /// Each lane's value follows from the one before, by additions and by the `operation` "min" or "max".
    scan,
  };

  Kind kind;
  ir::Value variable;
  ir::Value initial;
  ir::Value step;
  /// As ir::Op::reduce takes it.
  std::string_view operation;
  /// An instruction that applies it: for a cursor, the only one.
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

/// An induction, a reduction or an ordered sum; or else nothing.
std::optional<Recurrence> find_recurrence(const LoopAnalysis& loops, uint32_t loop, ir::Value variable,
                                          Reordering reordering = Reordering::as_flagged);

/// One for each parameter of the header; nothing if any of them depends on earlier iterations in another way.
std::optional<std::vector<Recurrence>> find_recurrences(const LoopAnalysis& loops, uint32_t loop,
                                                        Reordering reordering = Reordering::as_flagged);

} // namespace jitney::passes
