#pragma once

// Axes that may be known only at run time. With a constant axis, all of this folds away.

#include "frontend/arrays/array.h"

namespace jitney::frontend {

/// An `axis=` argument as a position in [0, rank). Raises NumPy's AxisError.
ir::Value axis_position(Emitter& e, const Value& axis, size_t rank);
/// The same for an integer, a tuple or a list display. Raises ValueError if an axis is repeated.
std::vector<ir::Value> axis_positions(Emitter& e, const Value& axes, size_t rank);

ir::Value entry_at(Emitter& e, Indexes entries, ir::Value axis);
Shape with_entry(Emitter& e, Indexes entries, ir::Value axis, ir::Value entry);
Shape with_new_entry(Emitter& e, Indexes entries, ir::Value axis, ir::Value entry);
Shape without_entry(Emitter& e, Indexes entries, ir::Value axis);

/// The view whose k-th axis is the array's `order[k]`.
Array permuted(Emitter& e, const Array& array, Indexes order);
Array transposed(Array array);
/// A view with one more axis, of length 1.
Array with_unit_axis(Emitter& e, const Array& array, ir::Value axis);
/// The view at position 0 of the axis, without that axis.
Array without_axis(Emitter& e, const Array& array, ir::Value axis);
/// The view of `length` positions from `start` along the axis. Nothing is checked.
Array section(Emitter& e, const Array& array, ir::Value axis, ir::Value start, ir::Value length);
/// The 0-d view of one item. Nothing is checked.
Array item_view(Emitter& e, Array array, Indexes indexes);
/// The read-only view that `np.broadcast_to` gives. Raises ValueError if there is none.
Array stretched(Emitter& e, Array view, const Shape& shape);

/// The indexes of the item at a position in C order.
Shape unraveled(Emitter& e, ir::Value position, Indexes shape);

/// Where `atleast_1d`, `atleast_2d` and `atleast_3d` put new axes, one after the other.
std::vector<ir::Value> axes_to_reach(Emitter& e, size_t rank, size_t wanted);

} // namespace jitney::frontend
