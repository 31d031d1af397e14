#pragma once

// What the parts of the string library share.

#include "frontend/library.h"
#include "frontend/strings/string.h"

namespace jitney::frontend {

/// The classes whose values are a runtime::String.
inline constexpr const char* string_classes[] = {"str", "bytes", "bytearray"};

/// Whether a method of the first takes the second as a string: a str for a str, and else bytes or a bytearray.
inline bool go_together(const Type& self, const Type& other) {
  return is_string(self) ? is_string(other) : is_binary(other);
}

/// The type of a new string of the same class.
const Type& result_type(const Type& self);

/// Calls a native function that gives a new reference, or null once it has set an error.
Value call_for_reference(Emitter& e, const char* name, const Type& type, std::vector<ir::Value> arguments,
                         std::span<const ir::Value> kept = {});

/// The reference to a string, or null for an argument that is absent or None.
ir::Value reference_or_null(Emitter& e, const Value& string);
/// An integer as an i64, or `otherwise` for an argument that is absent or None.
ir::Value index_or(Emitter& e, const Value& integer, int64_t otherwise);
/// Raises unless the integer is in range(256).
ir::Value as_byte(Emitter& e, const Value& integer);

/// Has Python work out `module.function` or `str.method` now, so that constant strings stay constant. Absent if an
/// argument is not known, if the result might be huge, or if it raises: that is left for run time.
Value fold(Emitter& e, const std::string& function, Args arguments);

/// Constants and run-time strs in a row.
Value concatenate(Emitter& e, std::span<const Value> parts);
/// `separator.join(map(shown, iterable))`.
Value join_each(Emitter& e, const Value& separator, const Value& iterable, FunctionRef<Value(const Value&)> shown);

inline Value text_value(std::string text) { return {types::text(std::move(text))}; }

} // namespace jitney::frontend
