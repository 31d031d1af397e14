// The views that reorder, add, drop, reverse or stretch axes.

#include "frontend/arrays/axes.h"

#include "frontend/arrays/creation.h"
#include "frontend/arrays/expression.h"
#include "frontend/arrays/indexing.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using ir::Op;

ir::Value number(Emitter& e, size_t k) { return e.i64(static_cast<int64_t>(k)); }

Shape all_axes(Emitter& e, size_t rank) {
  Shape axes;
  for (size_t k = 0; k < rank; ++k) axes.push_back(number(e, k));
  return axes;
}

std::vector<ir::Value> ascending(Emitter& e, std::vector<ir::Value> axes) {
  for (size_t end = axes.size(); end > 1; --end)
    for (size_t k = 1; k < end; ++k)
      std::tie(axes[k - 1], axes[k]) = std::pair{e.min(axes[k - 1], axes[k]), e.max(axes[k - 1], axes[k])};
  return axes;
}

/// For a view that differs from a contiguous array only by axes of length 1.
Array keeping_layout(Emitter& e, Array view, Layout layout) {
  view.layout = layout_by_strides(e, view, layout);
  if (layout != Layout::any) view.strides = contiguous_strides(e, view.dtype, view.shape, layout);
  return view;
}

Value transpose(Emitter& e, const Array& array, const Value& axes) {
  if (!axes.is_given()) return transposed(array).value();
  const std::vector<ir::Value> order = axis_positions(e, axes, array.rank());
  e.check(e.i1(order.size() == array.rank()), "ValueError", "axes don't match array");
  return permuted(e, array, order).value();
}

Value swapaxes(Emitter& e, Args args) {
  const Array array(args[0]);
  const ir::Value first = axis_position(e, args[1], array.rank());
  const ir::Value second = axis_position(e, args[2], array.rank());
  return permuted(e, array, with_entry(e, with_entry(e, all_axes(e, array.rank()), first, second), second, first))
      .value();
}

Value moveaxis(Emitter& e, Args args) {
  const Array array(args[0]);
  const std::vector<ir::Value> sources = axis_positions(e, args[1], array.rank());
  const std::vector<ir::Value> destinations = axis_positions(e, args[2], array.rank());
  if (sources.size() != destinations.size()) e.refuse("moveaxis() needs as many destinations as sources");
  Shape order = all_axes(e, array.rank());
  const std::vector<ir::Value> leaving = ascending(e, sources);
  for (size_t k = leaving.size(); k-- > 0;) order = without_entry(e, order, leaving[k]);
  for (ir::Value place : ascending(e, destinations)) {
    ir::Value source = sources[0];
    for (size_t k = 1; k < sources.size(); ++k) source = e.select(e.eq(destinations[k], place), sources[k], source);
    order = with_new_entry(e, order, place, source);
  }
  return permuted(e, array, order).value();
}

Value expand_dims(Emitter& e, Args args) {
  Array view(args[0]);
  const size_t added = static_items(args[1]).value_or(std::vector{args[1]}).size();
  for (ir::Value axis : ascending(e, axis_positions(e, args[1], view.rank() + added)))
    view = with_unit_axis(e, view, axis);
  return view.value();
}

/// The result's rank must be known now, so this finds only the axes whose length is the constant 1.
std::vector<ir::Value> unit_axes(Emitter& e, const Array& array) {
  constexpr const char* problem = "squeeze() needs axis= where the lengths are not known at compile time";
  std::vector<ir::Value> found;
  ir::Value others_are_longer = e.i1(true);
  for (size_t k = 0; k < array.rank(); ++k)
    if (array.shape[k] == e.i64(1))
      found.push_back(number(e, k));
    else
      others_are_longer = e.both(others_are_longer, e.ne(array.shape[k], e.i64(1)));
  if (found.empty() && !e.function().is_constant(others_are_longer)) e.refuse(problem);
  e.check_limit(others_are_longer, "ValueError", problem);
  return found;
}

Value squeeze(Emitter& e, Args args) {
  Array view(args[0]);
  const Layout layout = view.layout;
  const std::vector<ir::Value> axes =
      args[1].is_given() ? ascending(e, axis_positions(e, args[1], view.rank())) : unit_axes(e, view);
  for (size_t k = axes.size(); k-- > 0;) {
    e.check(e.eq(entry_at(e, view.shape, axes[k]), e.i64(1)), "ValueError",
            "cannot select an axis to squeeze out which has size not equal to one");
    view = without_axis(e, view, axes[k]);
  }
  return keeping_layout(e, view, layout).value();
}

Value flip(Emitter& e, Args args) {
  Array view(args[0]);
  if (view.rank() == 0 && !args[1].is_given()) return view.load(e, {});
  for (ir::Value axis : args[1].is_given() ? axis_positions(e, args[1], view.rank()) : all_axes(e, view.rank())) {
    const ir::Value stride = entry_at(e, view.strides, axis);
    view.data = e.offset(view.data, e.max(e.sub(entry_at(e, view.shape, axis), e.i64(1)), e.i64(0)), stride);
    view.strides = with_entry(e, view.strides, axis, e.sub(e.i64(0), stride));
  }
  view.layout = Layout::any;
  return view.value();
}

Value broadcast_arrays(Emitter& e, Args args) {
  std::vector<Value> arrays = args[0].items();
  Shape shape;
  for (Value& array : arrays) {
    array = to_array(e, array);
    shape = broadcast_shapes(e, shape, Array(array).shape);
  }
  for (Value& array : arrays) array = stretched(e, Array(array), shape).value();
  return tuple_value(arrays);
}

Value at_least(Emitter& e, std::vector<Value> arrays, size_t rank) {
  for (Value& array : arrays) {
    Array view(to_array(e, array));
    for (ir::Value axis : axes_to_reach(e, view.rank(), rank)) view = with_unit_axis(e, view, axis);
    array = view.value();
  }
  return arrays.size() == 1 ? arrays[0] : tuple_value(arrays);
}

const LibraryPart axes([](Library& library) {
  add_array_function(library, "transpose",
                     "a, axes=", [](Emitter& e, Args args) { return transpose(e, Array(args[0]), args[1]); });
  library.add("ndarray.transpose", "self, *axes", [](Emitter& e, Args args) {
    const std::vector<Value> given = args[1].items();
    return transpose(e, Array(args[0]), given.empty() ? Value{} : given.size() == 1 ? given[0] : args[1]);
  });
  add_array_method(library, "swapaxes", "a, axis1, axis2", swapaxes);
  add_array_function(library, "moveaxis", "a, source, destination", moveaxis);
  add_array_function(library, "expand_dims", "a, axis", expand_dims);
  add_array_method(library, "squeeze", "a, axis=", squeeze);
  add_array_function(library, "flip", "m, axis=", flip);
  add_array_function(library, "broadcast_to", "array, shape",
                     [](Emitter& e, Args args) { return stretched(e, Array(args[0]), as_shape(e, args[1])).value(); });
  library.add("numpy.broadcast_arrays", "*args", broadcast_arrays);
  library.add("numpy.broadcast_shapes", "*args", [](Emitter& e, Args args) {
    Shape shape;
    for (const Value& each : args[0].items()) shape = broadcast_shapes(e, shape, as_shape(e, each));
    return int_tuple_value(shape);
  });
  for (size_t rank = 1; rank <= 3; ++rank)
    library.add(cat("numpy.atleast_", rank, "d"), "*arys",
                [rank](Emitter& e, Args args) { return at_least(e, args[0].items(), rank); });
});

} // namespace

ir::Value axis_position(Emitter& e, const Value& axis, size_t rank) {
  const ir::Value given = as_index(e, axis, "an axis");
  const ir::Value position = e.emit(Op::wrap_index, {given, number(e, rank)});
  e.check(e.emit(Op::ult, {position, number(e, rank)}), "numpy.exceptions.AxisError",
          cat("axis {0} is out of bounds for array of dimension ", rank), {given});
  return position;
}

std::vector<ir::Value> axis_positions(Emitter& e, const Value& axes, size_t rank) {
  std::vector<ir::Value> positions;
  for (const Value& axis : static_items(axes).value_or(std::vector{axes}))
    positions.push_back(axis_position(e, axis, rank));
  for (size_t k = 0; k < positions.size(); ++k)
    for (ir::Value earlier : std::span(positions).first(k))
      e.check(e.ne(earlier, positions[k]), "ValueError", "duplicate value in 'axis'");
  return positions;
}

ir::Value entry_at(Emitter& e, Indexes entries, ir::Value axis) {
  ir::Value entry = entries.empty() ? e.i64(0) : entries[0];
  for (size_t k = 1; k < entries.size(); ++k) entry = e.select(e.eq(axis, number(e, k)), entries[k], entry);
  return entry;
}

Shape with_entry(Emitter& e, Indexes entries, ir::Value axis, ir::Value entry) {
  Shape result;
  for (size_t k = 0; k < entries.size(); ++k)
    result.push_back(entries.size() == 1 ? entry : e.select(e.eq(axis, number(e, k)), entry, entries[k]));
  return result;
}

Shape with_new_entry(Emitter& e, Indexes entries, ir::Value axis, ir::Value entry) {
  Shape result;
  for (size_t k = 0; k <= entries.size(); ++k) {
    const ir::Value unless_before = k == 0 ? entry : e.select(e.eq(axis, number(e, k)), entry, entries[k - 1]);
    result.push_back(k == entries.size() ? unless_before
                                         : e.select(e.less(number(e, k), axis), entries[k], unless_before));
  }
  return result;
}

Shape without_entry(Emitter& e, Indexes entries, ir::Value axis) {
  Shape result;
  for (size_t k = 0; k + 1 < entries.size(); ++k)
    result.push_back(e.select(e.less(number(e, k), axis), entries[k], entries[k + 1]));
  return result;
}

Array transposed(Array array) {
  std::ranges::reverse(array.shape);
  std::ranges::reverse(array.strides);
  if (array.layout != Layout::any) array.layout = array.layout == Layout::c ? Layout::fortran : Layout::c;
  return array;
}

Array permuted(Emitter& e, const Array& array, Indexes order) {
  const Shape unchanged = all_axes(e, array.rank());
  if (array.rank() <= 1 || order.size() != array.rank() || std::ranges::equal(order, unchanged)) return array;
  if (std::equal(order.begin(), order.end(), unchanged.rbegin())) return transposed(array);
  Array view = array;
  view.layout = Layout::any;
  for (size_t k = 0; k < order.size(); ++k) {
    view.shape[k] = entry_at(e, array.shape, order[k]);
    view.strides[k] = entry_at(e, array.strides, order[k]);
  }
  return view;
}

Array with_unit_axis(Emitter& e, const Array& array, ir::Value axis) {
  if (array.rank() == max_rank) e.refuse(cat("an array may have at most ", max_rank, " dimensions"));
  Array view = array;
  view.shape = with_new_entry(e, array.shape, axis, e.i64(1));
  view.strides = with_new_entry(e, array.strides, axis, e.i64(item_size(array.dtype)));
  return keeping_layout(e, view, array.layout);
}

Array without_axis(Emitter& e, const Array& array, ir::Value axis) {
  Array view = array;
  view.shape = without_entry(e, array.shape, axis);
  view.strides = without_entry(e, array.strides, axis);
  const bool is_outermost = axis == number(e, array.layout == Layout::c ? 0 : view.rank());
  view.layout = layout_by_strides(e, view, is_outermost ? array.layout : Layout::any);
  return view;
}

Array section(Emitter& e, const Array& array, ir::Value axis, ir::Value start, ir::Value length) {
  Array view = array;
  view.data = e.offset(array.data, start, entry_at(e, array.strides, axis));
  view.shape = with_entry(e, array.shape, axis, known_extent(e, length));
  if (array.rank() > 1 && axis != number(e, array.layout == Layout::c ? 0 : array.rank() - 1))
    view.layout = Layout::any;
  return view;
}

Array item_view(Emitter& e, Array array, Indexes indexes) {
  array.data = array.address(e, indexes);
  array.shape.clear();
  array.strides.clear();
  return array;
}

Array stretched(Emitter& e, Array view, const Shape& shape) {
  e.check(e.i1(view.rank() <= shape.size()), "ValueError", "cannot broadcast to a shape with fewer dimensions");
  std::vector<ir::Value> strides(shape.size(), e.i64(0));
  for (size_t k = 1; k <= std::min(view.rank(), shape.size()); ++k) {
    const ir::Value from = view.shape[view.rank() - k];
    const ir::Value to = shape[shape.size() - k];
    e.check(e.either(e.eq(from, to), e.eq(from, e.i64(1))), "ValueError",
            "cannot broadcast dimension {0} to dimension {1}", {from, to});
    strides[shape.size() - k] = e.select(e.eq(from, to), view.strides[view.rank() - k], e.i64(0));
  }
  if (shape != view.shape) require_countable(e, shape);
  view.shape = shape;
  view.strides = std::move(strides);
  view.layout = Layout::any;
  view.is_writable = false;
  return view;
}

Shape unraveled(Emitter& e, ir::Value position, Indexes shape) {
  Shape indexes(shape.size(), position);
  for (size_t k = shape.size(); k-- > 1;) {
    indexes[k - 1] = e.emit(Op::udiv, {indexes[k], e.max(shape[k], e.i64(1))});
    indexes[k] = e.sub(indexes[k], e.mul(indexes[k - 1], shape[k]));
  }
  return indexes;
}

std::vector<ir::Value> axes_to_reach(Emitter& e, size_t rank, size_t wanted) {
  std::vector<ir::Value> added;
  for (; rank < wanted; ++rank) added.push_back(e.i64(rank == 2 ? 2 : 0));
  return added;
}

} // namespace jitney::frontend
