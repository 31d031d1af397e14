#pragma once

// NumPy's universal functions, for scalars and arrays alike.
//
// NumPy itself chooses the loop, during compilation, so result types and casting errors are its own. The table in
// kernels.cpp emits the common loops inline, where they fuse. Any other loop, of any library, is called.

#include "frontend/arrays/expression.h"

namespace jitney::frontend {

/// What a ufunc does for one combination of types.
struct UfuncLoop {
  /// The ufunc's name in NumPy. Empty for that of another library.
  std::string name;
  HostRef ufunc;
  std::vector<Type> inputs;
  std::vector<Type> outputs;
  /// Among the ufunc's compiled inner loops.
  int64_t index = 0;
  /// Takes items of the input types. Null if the inner loop must be called.
  Kernel kernel;
  unsigned cost = dear;
  /// It neither raises nor writes, so it may be part of an array expression.
  bool can_fuse = false;

  /// Converts the items and applies the operation. Several outputs make a tuple.
  Value operator()(Emitter& e, std::span<const Value> items) const;
  Value operator()(Emitter& e, const Value& a, const Value& b) const;
};

/// The loop of a NumPy ufunc, like "maximum", for these item types. Refuses if there is none.
UfuncLoop find_loop(Emitter& e, const std::string& name, const std::vector<Type>& items);

/// Calls a NumPy ufunc, like "add", on arrays, numbers or sequences. Absent for other operands.
Value apply_ufunc(Emitter& e, const std::string& name, std::vector<Value> operands, const Value& out = {});

/// Calls a constant if it is a ufunc or a ufunc's method. Absent if it is not, or does not apply to the arguments.
Value try_ufunc(Emitter& e, const Value& callee, const Arguments& arguments);

/// An array or a scalar as it is, and a sequence as an array. Absent if a ufunc cannot take the value.
Value as_ufunc_operand(Emitter& e, const Value& value);

/// The dtype of an array, or the type of a scalar.
inline const Type& item_type(const Value& operand) {
  return operand.is(Kind::array) ? operand.type->items[0] : operand.type;
}

} // namespace jitney::frontend
