#pragma once

// A str is either a constant (Kind::text) or a reference to a runtime::String. Both have the class name "str", and the
// same methods. `unify` and `widen` turn the first into the second.
//
// `str.__hash__` is the quick hash that tables use. `builtins.hash` of a str gives CPython's.

#include "frontend/emitter.h"
#include "frontend/family.h"

namespace jitney::frontend {

/// The run-time str.
const Type& string_type();
const Family& string_family();

inline bool is_string(const Type& type) { return type && (type->kind == Kind::text || string_family().has(type)); }

// Bytes and bytearrays are each a reference to a runtime::String too, and the functions below take them.
const Type& bytes_type();
const Type& bytearray_type();
const Family& bytes_family();
const Family& bytearray_family();

inline bool is_binary(const Type& type) { return bytes_family().has(type) || bytearray_family().has(type); }
inline bool is_hashable_string(const Type& type) { return is_string(type) || bytes_family().has(type); }

/// The type with a run-time str for each constant one, also inside tuples and optionals: what a container or a field
/// holds. `widen` converts to it.
Type stored_type(const Type& type);

/// The reference to a string, constant or not.
ir::Value string_reference(Emitter& e, const Value& string);
ir::Value string_length(Emitter& e, const Value& string);
/// The address of the characters of a string that is not constant.
ir::Value string_data(Emitter& e, const Value& string);

/// The code, as an i64, of the character at a position that is in range.
ir::Value character_at(Emitter& e, const Value& string, ir::Value position);
/// The string of one character. It is never made if it is only asked for its `known_character`.
Value character_value(Emitter& e, ir::Value code);
/// The code of a string that certainly has one character; otherwise absent.
ir::Value known_character(Emitter& e, const Value& string);

} // namespace jitney::frontend
