#pragma once

// Handing arrays to the precompiled routines that sort and select.

#include "frontend/arrays/array.h"

namespace jitney::frontend {

/// The address of a runtime::Lanes. Refuses a dtype that they cannot order.
ir::Value describe_lanes(Emitter& e, const Type& dtype, ir::Value outer, ir::Value length, ir::Value inner);
/// The same for a contiguous array and a valid axis.
ir::Value describe_lanes(Emitter& e, const Array& array, ir::Value axis);

/// Calls a routine that may set an error. `arrays` are those that it reads or writes.
void call_routine(Emitter& e, const char* name, std::vector<ir::Value> arguments, std::initializer_list<Array> arrays);

/// A C-contiguous array for a routine to use: on the stack if it has no dimensions, so it must not escape.
Array scratch_array(Emitter& e, const Type& dtype, const Shape& shape);

/// The items of a number or an array-like, cast, in a scratch array.
Array scratch_copy(Emitter& e, const Value& value, const Type& dtype);

} // namespace jitney::frontend
