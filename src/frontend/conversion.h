#pragma once

#include "frontend/emitter.h"

namespace jitney::frontend {

/// Converts a number as NumPy's `astype` does: integers wrap, floats are cut off, and nothing is checked.
Value cast_number(Emitter& e, const Value& number, const Type& to);

/// Converts a number as an operand or an array item: a Python number that does not fit an integer type raises.
Value fit_number(Emitter& e, const Value& number, const Type& to);

/// Converts to a type that `unify` gave, raising if that would change the value.
Value widen(Emitter& e, const Value& value, const Type& to);

/// Converts to a type that the user declared, in a signature or in `locals=`. Arrays keep their own layout.
Value convert_to_declared(Emitter& e, const Value& value, const Type& to);

/// What an optional holds; raises TypeError for None. Refuses a conflict. Other values pass unchanged.
Value present(Emitter& e, const Value& value);

/// The value of an IntEnum's member, or the item of a 0-d array. Other values pass unchanged.
Value as_plain_number(Emitter& e, const Value& value);

/// An integer as an i64, as for an index or a size. `what` names it in the error for anything else.
ir::Value as_index(Emitter& e, const Value& value, const char* what = "an index");

/// A float64, as the functions of `math` take it.
ir::Value as_double(Emitter& e, const Value& value);

/// The Python int that a float is cut off to.
Value float_to_int(Emitter& e, ir::Value real);

/// Python's truth test.
ir::Value truth(Emitter& e, const Value& value);

/// `a` if the condition holds, else `b`, without a branch. The types are unified.
Value select_value(Emitter& e, ir::Value condition, const Value& a, const Value& b);

/// One operation on Python ints, exact or raising OverflowError.
ir::Value checked(Emitter& e, ir::Op op, std::initializer_list<ir::Value> operands, uint16_t flags = 0);

/// Whether an integer is so small that a float64 certainly holds it.
ir::Value fits_double(Emitter& e, const Value& integer);

} // namespace jitney::frontend
