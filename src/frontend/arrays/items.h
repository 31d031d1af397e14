#pragma once

// What arrays can hold: numbers, and the types of the families that can be a dtype.

#include "frontend/emitter.h"

namespace jitney::frontend {

bool is_item(const Type& type);

/// The dtype of an array that holds items of both types. Refuses if there is none.
Type common_item_type(Emitter& e, const Type& a, const Type& b);

/// Converts as `astype` does. It never raises, so it may be part of an array expression.
Value cast_item(Emitter& e, const Value& item, const Type& dtype);

} // namespace jitney::frontend
