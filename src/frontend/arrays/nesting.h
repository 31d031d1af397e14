#pragma once

// Arrays from nested tuples, lists and ranges, with items or arrays at the bottom.

#include "frontend/arrays/array.h"

namespace jitney::frontend {

/// The dtype that `np.array` would choose. Refuses what has none.
Type nested_dtype(Emitter& e, const Value& nest, const Type& if_empty = types::float64());
/// The lengths along the first item of each level. Those below an empty list are 0.
Shape nested_shape(Emitter& e, const Value& nest, const Type& dtype = {});
/// Raises ValueError if the nest is ragged.
Value array_of_nest(Emitter& e, const Value& nest, const Type& dtype);

} // namespace jitney::frontend
