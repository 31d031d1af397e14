#pragma once

#include "bytecode/operators.h"
#include "frontend/emitter.h"

namespace jitney::frontend {

using bytecode::BinaryOperator;
using bytecode::Comparison;
using bytecode::UnaryOperator;

// Python's operators on any values. Numbers are dealt with directly; other types through the special methods that the
// library, or an `@overload`, has for them. All refuse what does not apply.

Value unary(Emitter& e, UnaryOperator op, const Value& operand);
Value binary(Emitter& e, BinaryOperator op, const Value& left, const Value& right);
Value in_place(Emitter& e, BinaryOperator op, const Value& left, const Value& right);
Value compare(Emitter& e, Comparison op, const Value& left, const Value& right);
ir::Value is_same(Emitter& e, const Value& left, const Value& right);
ir::Value contains(Emitter& e, const Value& container, const Value& item);
Value get_item(Emitter& e, const Value& container, const Value& index);
void set_item(Emitter& e, const Value& container, const Value& index, const Value& value);
Value get_attribute(Emitter& e, const Value& object, const std::string& name);
void set_attribute(Emitter& e, const Value& object, const std::string& name, const Value& value);
Value call_method(Emitter& e, const Value& self, const std::string& name, Arguments arguments);
/// Absent if the type has no such method for these arguments.
Value try_method(Emitter& e, const Value& self, const std::string& name, Arguments arguments);
/// Calls a function of the library by its name, like "numpy.sum", whichever layer has it.
Value call_library(Emitter& e, const std::string& name, Arguments arguments);

Value make_slice(Emitter& e, const Value& start, const Value& stop, const Value& step);

struct OperatorNames {
  const char* symbol;
  /// As in the `operator` module, and between the underscores of the special method.
  const char* stem;
  const char* ufunc;
};

const OperatorNames& names_of(UnaryOperator op);
const OperatorNames& names_of(BinaryOperator op);
const OperatorNames& names_of(Comparison op);
/// The comparison that holds with the operands swapped.
Comparison mirrored(Comparison op);

inline constexpr int binary_operator_count = static_cast<int>(BinaryOperator::bit_xor) + 1;
inline constexpr int comparison_count = static_cast<int>(Comparison::greater_equal) + 1;

} // namespace jitney::frontend
