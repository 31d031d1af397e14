#pragma once

// What arrays can hold: numbers, strings, and the types of the families that can be a dtype.

#include "frontend/emitter.h"

namespace jitney::frontend {

/// Whether it can be an array's dtype.
bool is_dtype_type(const Type& type);
/// Whether a value of the type can be stored as one item: those, and strings.
bool is_item(const Type& type);

/// The dtype of an array that is made of one such value. Refuses if there is none.
Type dtype_for(Emitter& e, const Type& value);

/// The dtype of an array that holds items of both types. Refuses if there is none.
Type common_item_type(Emitter& e, const Type& a, const Type& b);

/// Converts as `astype` does. It never raises, so it may be part of an array expression.
Value cast_item(Emitter& e, const Value& item, const Type& dtype);

/// Raises TypeError if the rule that a `casting=` argument names, if given, forbids the conversion.
void require_cast(Emitter& e, const Type& from, const Type& to, const Value& casting);

/// Converts what is assigned to one item, and may raise. Absent for a value that stands for several.
Value fit_item(Emitter& e, const Value& value, const Type& dtype);

/// What `item()` and `tolist()` make of an item.
Value python_item(Emitter& e, const Value& item);

} // namespace jitney::frontend
