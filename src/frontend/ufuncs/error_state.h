#pragma once

// `np.errstate` with 'raise'.
//
// The processor's flags say nothing about inline code, whose operations are moved, dropped and run in idle lanes. So
// inside such a block, ufuncs and the operators on NumPy's scalars run NumPy's own loops, and the flags are read after
// each. Anything else that could meet a floating-point error there is refused.

#include "frontend/operations.h"
#include "frontend/ufuncs/ufunc.h"

namespace jitney::frontend {

/// Whether the code being emitted is inside a block that raises for some error.
bool raises_float_errors(const Emitter& e);

/// Called for every instruction that is emitted.
void refuse_if_unwatched(Emitter& e, const ir::Instruction& instruction);

/// As `scalar_binary`, for where `raises_float_errors`.
Value watched_scalar_binary(Emitter& e, BinaryOperator op, const Value& left, const Value& right);

/// Whether a call of this loop here must go through a FloatWatch.
bool needs_watching(const Emitter& e, const UfuncLoop& loop);

/// Collects the errors of one ufunc call. NumPy raises only after it has stored the results.
class FloatWatch {
public:
  explicit FloatWatch(Emitter& e);

  /// Converts the operands and runs the inner loop. Gives each output.
  std::vector<Value> run(const UfuncLoop& loop, std::vector<Value> operands);
  void raise_if_seen(const UfuncLoop& loop);

private:
  Emitter& e_;
  /// The address of an i64 that gets the flags of <cfenv>.
  ir::Value flags_;
};

} // namespace jitney::frontend
