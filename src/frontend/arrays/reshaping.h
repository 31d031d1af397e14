#pragma once

#include "frontend/arrays/array.h"

namespace jitney::frontend {

/// As NumPy's flags say: it may hold at run time where the type does not promise it.
ir::Value is_contiguous(Emitter& e, const Array& array, Layout layout);

/// The array itself if it is contiguous in that order, and otherwise a copy.
Array in_layout(Emitter& e, const Value& array, Layout layout);

/// `np.ravel`: a contiguous 1-d view, or a copy.
Value raveled(Emitter& e, const Value& array, Layout order = Layout::c);

/// `np.reshape`, to a shape that is known to have as many items.
Value reshaped(Emitter& e, const Value& array, const Shape& shape, Layout order = Layout::c);

} // namespace jitney::frontend
