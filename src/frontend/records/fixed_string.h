#pragma once

// NumPy's dtypes 'U' and 'S'. Loading an item gives an ordinary str or bytes, so no user's variable has these types.

#include "frontend/emitter.h"
#include "frontend/family.h"

namespace jitney::frontend {

const Family& fixed_string_family();
inline bool is_fixed_string(const Type& type) { return fixed_string_family().has(type); }

/// `kind` is 'U' or 'S'. The type keeps it as its `text`, and the length as its `parameter`.
Type fixed_string_type(char kind, int64_t length);
/// Whether a value of the type, a str or bytes, can be stored in the dtype.
bool can_hold_string(const Type& dtype, const Type& type);

/// The string as an item of the dtype would give it back.
Value cut_to_fit(Emitter& e, const Value& string, const Type& dtype);

/// Runs an operation that only moves the array's items into a new array. If they are strings, it sees them as plain
/// bytes, so that no str is made for each.
Value move_items(Emitter& e, const Value& array, FunctionRef<Value(const Value& array)> operation);

} // namespace jitney::frontend
