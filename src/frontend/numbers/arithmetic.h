#pragma once

#include "frontend/operations.h"

namespace jitney::frontend {

// The operators on two numbers, by the rules for scalars. Absent where the operator does not apply to the types.

Value scalar_unary(Emitter& e, UnaryOperator op, const Value& operand);
Value scalar_binary(Emitter& e, BinaryOperator op, const Value& left, const Value& right);
/// Exact for all pairs of integers, and for a Python int with a Python float.
Value scalar_compare(Emitter& e, Comparison op, const Value& left, const Value& right);
Value scalar_abs(Emitter& e, const Value& operand);

// The operators as a ufunc's inner loop applies them: the operands and the result have one type, integers wrap, and
// division by zero raises nothing. Absent where NumPy has no loop for the type.

Value item_binary(Emitter& e, BinaryOperator op, const Value& left, const Value& right);
Value integer_binary(Emitter& e, BinaryOperator op, const Value& left, const Value& right);
Value float_binary(Emitter& e, BinaryOperator op, const Value& left, const Value& right);
Value complex_binary(Emitter& e, BinaryOperator op, const Value& left, const Value& right);

/// `base ** exponent` for an exponent that is not negative. `multiply` does each step.
ir::Value power_by_squaring(Emitter& e, ir::Value base, ir::Value exponent,
                            FunctionRef<ir::Value(ir::Value, ir::Value)> multiply);

/// The function of <complex.h> without its leading "c", as "exp" or "pow", at the precision of the first operand.
Value complex_function(Emitter& e, const std::string& name, std::initializer_list<Value> operands);

/// Of each float, or each part of a complex number. Integers are finite.
ir::Value is_nan(Emitter& e, const Value& number);
ir::Value is_infinite(Emitter& e, const Value& number);
ir::Value is_finite(Emitter& e, const Value& number);

} // namespace jitney::frontend
