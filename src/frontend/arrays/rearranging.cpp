// Copies in which items are repeated, shifted or picked along an axis.

#include "frontend/arrays/advanced_indexing.h"
#include "frontend/arrays/axes.h"
#include "frontend/arrays/copying.h"
#include "frontend/arrays/creation.h"
#include "frontend/arrays/items.h"
#include "frontend/arrays/reshaping.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/operations.h"
#include "support/text.h"

#include <array>

namespace jitney::frontend {
namespace {

using ir::Op;

/// The array and the axis to work along. Without an axis, the array is flattened.
std::pair<Value, ir::Value> along(Emitter& e, const Value& array, const Value& axis) {
  const Value source = axis.is_given() && array.type->rank > 0 ? array : raveled(e, array);
  return {source, axis.is_given() ? axis_position(e, axis, source.type->rank) : e.i64(0)};
}

ir::Value times(Emitter& e, ir::Value extent, ir::Value count) {
  return as_extent(e, e.emit_raising({.op = Op::mul_checked, .operands = {extent, count}},
                                     {.name = "ValueError", .message = "array is too big"}));
}

/// Gives both views one more axis, along which the source stands still.
void add_copies(Emitter& e, Array& target, Array& source, ir::Value count, ir::Value stride) {
  for (Array* view : {&target, &source}) {
    view->shape.push_back(count);
    view->strides.push_back(view == &target ? stride : e.i64(0));
    view->layout = Layout::any;
  }
}

Value tile(Emitter& e, Args args) {
  Array source(args[0]);
  Shape counts = as_shape(e, args[1]);
  while (source.rank() < counts.size()) source = with_unit_axis(e, source, e.i64(0));
  counts.insert(counts.begin(), source.rank() - counts.size(), e.i64(1));
  Shape shape;
  for (size_t k = 0; k < counts.size(); ++k) shape.push_back(times(e, source.shape[k], counts[k]));
  const Array result = allocate_array(e, source.dtype, shape);
  Array target = result;
  target.shape = source.shape;
  for (size_t k = 0; k < counts.size(); ++k)
    if (counts[k] != e.i64(1)) add_copies(e, target, source, counts[k], e.mul(source.shape[k], result.strides[k]));
  copy_into(e, target, source.value());
  return result.value();
}

/// For one count. jitney/lib has the form with a count for each item.
Value repeat(Emitter& e, Args args) {
  if (!is_integral(args[1].type)) return {};
  const auto [array, axis] = along(e, args[0], args[2]);
  Array source(array);
  const ir::Value count = as_extent(e, as_index(e, args[1]));
  const Array result = allocate_array(
      e, source.dtype, with_entry(e, source.shape, axis, times(e, entry_at(e, source.shape, axis), count)));
  const ir::Value stride = entry_at(e, result.strides, axis);
  Array target = result;
  target.shape = source.shape;
  target.strides = with_entry(e, result.strides, axis, e.mul(stride, count));
  add_copies(e, target, source, count, stride);
  copy_into(e, target, source.value());
  return result.value();
}

ir::Value shift_within(Emitter& e, ir::Value shift, ir::Value extent) {
  return e.emit(Op::floor_mod, {shift, e.max(extent, e.i64(1))});
}

void roll_along(Emitter& e, const Array& target, const Array& source, ir::Value shift, ir::Value axis) {
  const ir::Value extent = entry_at(e, source.shape, axis);
  const ir::Value tail = shift_within(e, shift, extent);
  const ir::Value head = e.sub(extent, tail);
  copy_into(e, section(e, target, axis, e.i64(0), tail), section(e, source, axis, head, tail).value());
  copy_into(e, section(e, target, axis, tail, head), section(e, source, axis, e.i64(0), head).value());
}

/// Copies each item once, however many of the axes are distinct.
void roll_along_several(Emitter& e, const Array& target, const Array& source, Indexes shifts, Indexes axes) {
  Shape totals(source.rank(), e.i64(0));
  for (size_t k = 0; k < shifts.size(); ++k) {
    const ir::Value extent = entry_at(e, source.shape, axes[k]);
    const ir::Value sum = e.add(entry_at(e, totals, axes[k]), shift_within(e, shifts[k], extent));
    totals = with_entry(e, totals, axes[k], shift_within(e, sum, extent));
  }
  Shape table;
  for (size_t k = 0; k < source.rank(); ++k)
    table.insert(table.end(), {source.shape[k], target.strides[k], source.strides[k]});
  e.call_native("roll_items", {},
                {target.data, source.data, stack_table(e, table), stack_table(e, totals), e.i64(std::ssize(totals)),
                 e.i64(item_size(source.dtype))},
                ir::reads | ir::writes, std::array{target.owner, source.owner});
}

Value roll(Emitter& e, Args args) {
  const std::vector<Value> given = static_items(args[1]).value_or(std::vector{args[1]});
  const std::vector<Value> named = static_items(args[2]).value_or(std::vector{args[2]});
  if (given.empty() || named.empty() || (given.size() != named.size() && given.size() > 1 && named.size() > 1))
    e.refuse("roll() needs one shift for each axis");
  const Array source(along(e, args[0], named[0]).first);
  Shape shifts;
  Shape axes;
  for (size_t k = 0; k < std::max(given.size(), named.size()); ++k) {
    shifts.push_back(as_index(e, given[k % given.size()], "a shift"));
    axes.push_back(args[2].is_given() ? axis_position(e, named[k % named.size()], source.rank()) : e.i64(0));
  }
  const Array result = allocate_array(e, source.dtype, source.shape, source.layout);
  if (axes.size() == 1)
    roll_along(e, result, source, shifts[0], axes[0]);
  else
    roll_along_several(e, result, source, shifts, axes);
  return reshaped(e, result.value(), Array(args[0]).shape);
}

Reader integers(Emitter& e, const Value& indices) {
  const Value operand = is_number(indices.type) ? indices : to_array(e, indices, types::int64());
  Reader reader(e, operand);
  if (!is_integral(reader.dtype)) e.refuse(cat("indices must be integers, not ", describe(reader.dtype)));
  return reader;
}

enum class Mode : uint8_t { raise, wrap, clip };

Mode mode_of(Emitter& e, const Value& mode) {
  const std::string name = mode.is_given() ? mode.type->text : "raise";
  if (name != "raise" && name != "wrap" && name != "clip")
    e.refuse("mode must be one of the constants 'raise', 'wrap' and 'clip'");
  return name == "raise" ? Mode::raise : name == "wrap" ? Mode::wrap : Mode::clip;
}

ir::Value position_in(Emitter& e, Mode mode, const Value& index, ir::Value extent) {
  if (mode == Mode::raise) return wrapped_position(e, index, extent);
  return mode == Mode::wrap ? e.emit(Op::floor_mod, {as_index(e, index), extent})
                            : e.max(e.min(as_index(e, index), e.sub(extent, e.i64(1))), e.i64(0));
}

Value take(Emitter& e, Args args) {
  const auto [array, axis] = along(e, args[0], args[2]);
  const Mode mode = mode_of(e, args[4]);
  const std::array inputs{Reader(e, array), integers(e, args[1])};
  inputs[0].expect_rereading(e);
  const ir::Value extent = entry_at(e, inputs[0].shape, axis);
  const Shape& picked = inputs[1].shape;
  Shape shape = without_entry(e, inputs[0].shape, axis);
  for (size_t k = picked.size(); k-- > 0;) shape = with_new_entry(e, shape, axis, picked[k]);
  if (shape.size() > max_rank) e.refuse(cat("an array may have at most ", max_rank, " dimensions"));
  if (shape.size() > 1) require_countable(e, shape);
  const ir::Value is_empty = e.eq(size_of(e, shape), e.i64(0));
  e.check(e.either(is_empty, e.ne(extent, e.i64(0))), "IndexError", "cannot do a non-empty take from an empty axes.");
  Element element = [inputs, mode, extent, at = axis](Emitter& e, Indexes indexes) {
    Shape own(indexes.begin(), indexes.end());
    Shape among_indices;
    while (among_indices.size() < inputs[1].shape.size()) {
      among_indices.push_back(entry_at(e, own, at));
      own = without_entry(e, own, at);
    }
    return inputs[0](e, with_new_entry(e, own, at, position_in(e, mode, inputs[1](e, among_indices), extent)));
  };
  const Value taken = map_checked(
      e, inputs[0].dtype, shape, inputs, std::move(element), mode == Mode::raise && inputs[0].shape.size() == 1,
      [&](Indexes indexes) { check_position(e, inputs[1](e, indexes), extent, "the axis"); },
      [&] {
        if (mode == Mode::raise) check_positions(e, inputs[1], extent, "the axis", is_empty);
      });
  if (args[3].is_given() || !shape.empty()) return into(e, args[3], taken);
  // A record is a view, so it needs memory of its own.
  return is_number(inputs[0].dtype) ? as_plain_number(e, taken) : Array(taken).load(e, {});
}

/// The items that `take_along_axis` and `put_along_axis` mean.
class AlongAxis {
public:
  AlongAxis(Emitter& e, const Array& array, const Value& indices, ir::Value axis)
      : positions(integers(e, indices)), extent_(entry_at(e, array.shape, axis)),
        stride_(entry_at(e, array.strides, axis)), starts_(section(e, array, axis, e.i64(0), e.i64(1))) {
    if (positions.shape.size() != array.rank()) e.refuse("`indices` and `arr` must have the same number of dimensions");
    const Shape shape = broadcast_indexes(e, starts_.shape, positions.shape);
    check_positions(e, positions, extent_, "the axis", e.eq(size_of(e, shape), e.i64(0)));
    positions = positions.broadcast_to(e, shape);
    starts_ = stretched(e, starts_, shape);
  }

  /// A 0-d view.
  Array at(Emitter& e, Indexes indexes) const {
    Array item = item_view(e, starts_, indexes);
    item.data = e.offset(item.data, wrapped_position(e, positions(e, indexes), extent_), stride_);
    return item;
  }

  Reader positions;

private:
  ir::Value extent_;
  ir::Value stride_;
  Array starts_;
};

Value take_along_axis(Emitter& e, Args args) {
  const auto [source, axis] = along(e, args[0], args[2] ? args[2] : int_value(e.i64(-1)));
  const Array array(source);
  const AlongAxis items(e, array, args[1], axis);
  return map(e, array.dtype, items.positions.shape, std::array{items.positions, Reader(e, source)},
             [items](Emitter& e, Indexes indexes) { return items.at(e, indexes).load(e, {}); },
             {.is_pointwise = false});
}

Value put_along_axis(Emitter& e, Args args) {
  if (!args[0].is(Kind::array) || !args[3].is_given()) return {};
  const Array array(args[0]);
  array.require_writable(e);
  const Value values = scatter_operand(e, args[2], array, "values");
  const AlongAxis items(e, array, scatter_operand(e, args[1], array, "indexes"),
                        axis_position(e, args[3], array.rank()));
  const Reader reader = assigned_items(e, array.dtype, items.positions.shape, values);
  for_each_index(e, items.positions.shape, Layout::c, [&](Indexes indexes) {
    items.at(e, indexes).store(e, {}, cast_item(e, reader(e, indexes), array.dtype));
  });
  return none_value();
}

const LibraryPart rearranging([](Library& library) {
  add_array_function(library, "tile", "A, reps", tile);
  add_array_method(library, "repeat", "a, repeats, axis=", repeat);
  add_array_function(library, "roll", "a, shift, axis=", roll);
  add_array_method(library, "take", "a, indices, axis=, out=, mode=", take);
  add_array_function(library, "take_along_axis", "arr, indices, axis=", take_along_axis);
  // For jitney.lib: the operand, or a copy of it if a store to the array could change it.
  library.add("ndarray._apart", "self, operand",
              [](Emitter& e, Args args) { return safe_from(e, args[1], Array(args[0])); });
  library.add("numpy.put_along_axis", "arr, indices, values, axis", put_along_axis);
});

} // namespace
} // namespace jitney::frontend
