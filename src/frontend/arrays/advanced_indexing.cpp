// Indexing with arrays of integers and with masks.
//
// Integers, slices, None and `...` select a view first. Each array in the index then says how far to move from that
// view's data; a mask does so through the byte offsets of its true items. All positions are checked in advance, so
// that a gather can be an array expression, and a scatter writes nothing if it raises.

#include "frontend/arrays/advanced_indexing.h"

#include "frontend/arrays/copying.h"
#include "frontend/arrays/creation.h"
#include "frontend/arrays/indexing.h"
#include "frontend/arrays/items.h"
#include "frontend/calls.h"
#include "frontend/conversion.h"
#include "frontend/operations.h"
#include "frontend/records/fixed_string.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using ir::Op;

bool is_mask(const Value& part) { return part.is(Kind::array) && part.type->items[0]->kind == Kind::boolean; }

/// An array in the index.
struct Picker {
  Value array;
  /// Its first axis in the indexed array, and in the view that the rest of the index selects.
  size_t axis = 0;
  size_t view_axis = 0;

  [[nodiscard]] size_t axes_taken() const { return is_mask(array) ? array.type->rank : 1; }
};

struct ParsedIndex {
  Array view;
  std::vector<Picker> pickers;
  /// Where the pickers' dimensions go among the view's other ones.
  size_t place = 0;

  /// The index is one mask over all of the view.
  [[nodiscard]] bool is_whole_mask() const {
    return pickers.size() == 1 && is_mask(pickers[0].array) && pickers[0].axes_taken() == view.rank();
  }
};

Value as_picker(Emitter& e, const Value& part) {
  Value array = to_array(e, part, types::int64());
  if (!is_integral(array.type->items[0]))
    e.refuse(cat("arrays used as indices must be of integer or boolean type, not ", describe(array.type->items[0])));
  return array;
}

std::optional<ParsedIndex> parse(Emitter& e, const Array& array, std::vector<Value> parts) {
  auto is_basic = [](const Value& part) {
    return is_integer_index(part) || part.is(Kind::slice) || part.is(Kind::none) || is_ellipsis(part);
  };
  auto can_pick = [](const Value& part) {
    return part.is(Kind::boolean) || (is_array_like(part) && !is_item(part.type));
  };
  if (std::ranges::all_of(parts, is_basic)) return std::nullopt;
  for (Value& part : parts)
    if (!is_basic(part) && part.is(Kind::optional)) part = present(e, part);
  if (!std::ranges::all_of(parts, [&](const Value& part) { return is_basic(part) || can_pick(part); }))
    return std::nullopt;
  size_t taken = 0;
  for (Value& part : parts) {
    if (!is_basic(part)) part = as_picker(e, part);
    taken += part.is(Kind::none) || is_ellipsis(part) ? 0 : Picker{part}.axes_taken();
  }

  ParsedIndex index;
  std::vector<Value> basic;
  size_t axis = 0;
  size_t view_axis = 0;
  size_t groups = 0;
  bool in_group = false;
  for (const Value& part : parts) {
    // Next to an array, an integer counts as one in deciding where the picked dimensions go.
    const bool picks = is_integer_index(part) || part.is(Kind::array);
    if (picks && !in_group) index.place = ++groups == 1 ? view_axis : 0;
    in_group = picks;
    size_t count = is_ellipsis(part) ? array.rank() - std::min(taken, array.rank()) : 1;
    if (is_basic(part)) {
      basic.push_back(part);
    } else {
      count = index.pickers.emplace_back(Picker{part, axis, view_axis}).axes_taken();
      basic.insert(basic.end(), count, make_slice(e, none_value(), none_value(), none_value()));
    }
    axis += part.is(Kind::none) ? 0 : count;
    view_axis += is_integer_index(part) ? 0 : count;
  }
  index.view = view_by_index(e, array, basic).value_or(array);
  for (const Picker& picker : index.pickers)
    for (size_t k = 0; is_mask(picker.array) && k < picker.axes_taken(); ++k) {
      const ir::Value own = Array(picker.array).shape[k];
      const ir::Value extent = index.view.shape[picker.view_axis + k];
      e.check(e.eq(own, extent), "IndexError",
              cat("boolean index did not match indexed array along axis ", picker.axis + k,
                  "; size of axis is {0} but size of corresponding boolean axis is {1}"),
              {extent, own});
    }
  return index;
}

/// Where each item of the result lies. Its user has the positions checked.
class Addresses {
public:
  Addresses(Emitter& e, const ParsedIndex& index) : rest_(index.view), place_(index.place) {
    for (const Picker& picker : index.pickers) add_step(e, index.view, picker);
    given_ = inputs;
    for (Reader& input : inputs) input = input.broadcast_to(e, picked_);
    for (auto picker = index.pickers.rbegin(); picker != index.pickers.rend(); ++picker)
      for (Shape* entries : {&rest_.shape, &rest_.strides}) {
        const auto first = entries->begin() + static_cast<ptrdiff_t>(picker->view_axis);
        entries->erase(first, first + static_cast<ptrdiff_t>(picker->axes_taken()));
      }
    shape = rest_.shape;
    shape.insert(shape.begin() + static_cast<ptrdiff_t>(place_), picked_.begin(), picked_.end());
    if (shape.size() > max_rank) e.refuse(cat("an array may have at most ", max_rank, " dimensions"));
    if (shape.size() > 1) require_countable(e, shape);
  }

  void check_all(Emitter& e) const {
    const ir::Value is_empty = e.eq(size_of(e, picked_), e.i64(0));
    for (size_t k = 0; k < steps_.size(); ++k)
      if (steps_[k].extent) check_positions(e, given_[k], steps_[k].extent, steps_[k].axis, is_empty);
  }

  /// Whether all of the result's dimensions are picked ones, as `check_item` needs.
  [[nodiscard]] bool is_all_picked() const { return shape.size() == picked_.size(); }

  void check_item(Emitter& e, Indexes indexes) const {
    for (size_t k = 0; k < steps_.size(); ++k)
      if (steps_[k].extent) check_position(e, inputs[k](e, indexes), steps_[k].extent, steps_[k].axis);
  }

  /// How many of the result's dimensions come before those that are a plain view.
  [[nodiscard]] size_t outer_rank() const { return place_ + picked_.size(); }

  /// The view at the first `outer_rank` indexes.
  Array block(Emitter& e, Indexes indexes) const {
    Array block = rest_;
    block.layout = Layout::any;
    for (size_t k = 0; k < place_; ++k) block.data = e.offset(block.data, indexes[k], rest_.strides[k]);
    for (size_t k = 0; k < steps_.size(); ++k) {
      const Value item = inputs[k](e, indexes.subspan(place_, picked_.size()));
      block.data = e.offset(block.data, steps_[k].extent ? wrapped_position(e, item, steps_[k].extent) : item.leaf(),
                            steps_[k].stride);
    }
    for (Shape* entries : {&block.shape, &block.strides})
      entries->erase(entries->begin(), entries->begin() + static_cast<ptrdiff_t>(place_));
    return block;
  }

  Shape shape;
  /// One for each picker.
  std::vector<Reader> inputs;

private:
  struct Step {
    /// Absent for the offsets that a mask gives.
    ir::Value extent;
    ir::Value stride;
    std::string axis;
  };

  void add_step(Emitter& e, const Array& view, const Picker& picker) {
    if (is_mask(picker.array)) {
      inputs.emplace_back(e, compress(e, Reader(e, picker.array), types::int64(), [&](Indexes indexes) {
                            ir::Value offset = e.i64(0);
                            for (size_t k = 0; k < indexes.size(); ++k)
                              offset = e.add(offset, e.mul(indexes[k], view.strides[picker.view_axis + k]));
                            return Value{types::int64(), {offset}};
                          }));
      steps_.push_back({{}, e.i64(1)});
    } else {
      inputs.emplace_back(e, picker.array);
      steps_.push_back({view.shape[picker.view_axis], view.strides[picker.view_axis], cat("axis ", picker.axis)});
    }
    picked_ = broadcast_indexes(e, picked_, inputs.back().shape);
  }

  /// The view without the axes that are picked from.
  Array rest_;
  size_t place_;
  Shape picked_;
  std::vector<Step> steps_;
  /// The inputs before they are broadcast.
  std::vector<Reader> given_;
};

Value gather(Emitter& e, const ParsedIndex& index) {
  const Reader items(e, index.view.value());
  if (index.is_whole_mask()) {
    items.expect_rereading(e);
    return compress(e, Reader(e, index.pickers[0].array), items.dtype,
                    [&](Indexes indexes) { return items(e, indexes); });
  }
  const Addresses addresses(e, index);
  std::vector<Reader> inputs = addresses.inputs;
  inputs.push_back(items);
  return map_checked(
      e, items.dtype, addresses.shape, inputs,
      [addresses](Emitter& e, Indexes indexes) {
        return addresses.block(e, indexes).load(e, indexes.subspan(addresses.outer_rank()));
      },
      addresses.is_all_picked(), [&](Indexes indexes) { addresses.check_item(e, indexes); },
      [&] { addresses.check_all(e); }, 3 * cheap);
}

Value get(Emitter& e, Args args) {
  std::optional<ParsedIndex> index = parse(e, Array(args[0]), index_parts(args[1]));
  if (!index) return {};
  return move_items(e, index->view.value(), [&](const Value& view) {
    index->view = Array(view);
    return gather(e, *index);
  });
}

/// The store is conditional, rather than a select, as other threads may be writing the items that the mask leaves out.
void fill_masked(Emitter& e, const Array& view, const Value& mask, const Value& source) {
  const Value item = cast_item(e, assigned_items(e, view.dtype, {}, source)(e, {}), view.dtype);
  const Reader chosen(e, safe_from(e, mask, view, true));
  for_each_index(
      e, view.shape, view.layout,
      [&](Indexes indexes) { e.when(chosen(e, indexes).leaf(), [&] { view.store(e, indexes, item); }); },
      ir::independent);
}

Value set(Emitter& e, Args args) {
  const Array array(args[0]);
  std::optional<ParsedIndex> index = parse(e, array, index_parts(args[1]));
  if (!index) return {};
  array.require_writable(e);
  const Value source = present(e, args[2]);
  if (index->is_whole_mask() && is_number(source.type)) {
    fill_masked(e, index->view, index->pickers[0].array, source);
    return none_value();
  }
  for (Picker& picker : index->pickers)
    if (!is_mask(picker.array)) picker.array = scatter_operand(e, picker.array, array, "indexes");
  const Value values =
      index->is_whole_mask() ? safe_from(e, source, array) : scatter_operand(e, source, array, "values");
  const Addresses addresses(e, *index);
  addresses.check_all(e);
  const Reader reader = assigned_items(e, array.dtype, addresses.shape, values);
  for_each_index(e, std::span(addresses.shape).first(addresses.outer_rank()), Layout::c, [&](Indexes outer) {
    const Array block = addresses.block(e, outer);
    for_each_index(
        e, block.shape, Layout::c,
        [&](Indexes inner) {
          Shape indexes(outer.begin(), outer.end());
          indexes.insert(indexes.end(), inner.begin(), inner.end());
          block.store(e, inner, cast_item(e, reader(e, indexes), array.dtype));
        },
        ir::independent);
  });
  return none_value();
}

const LibraryPart advanced_indexing([](Library& library) {
  library.add_keeping_optionals("ndarray.__getitem__", "self, index", get);
  library.add_keeping_optionals("ndarray.__setitem__", "self, index, value", set);
});

} // namespace

void update_items(Emitter& e, const Array& array, const Value& index, const Value& values,
                  FunctionRef<Value(Args)> update) {
  const std::vector<Value> parts = index_parts(index);
  std::optional<ParsedIndex> parsed = parse(e, array, parts);
  if (const std::optional<Array> view = parsed ? std::nullopt : view_by_index(e, array, parts)) parsed = {*view};
  if (!parsed) e.refuse(cat("cannot index an array with ", describe(index.type)));
  array.require_writable(e);
  for (Picker& picker : parsed->pickers)
    if (!is_mask(picker.array)) picker.array = safe_from(e, picker.array, array);
  const Value operand = values ? safe_from(e, values, array) : values;
  const Addresses addresses(e, *parsed);
  addresses.check_all(e);
  std::optional<Reader> reader;
  if (operand) reader = assigned_items(e, operand.type->items[0], addresses.shape, operand);
  for_each_index(e, addresses.shape, Layout::c, [&](Indexes indexes) {
    const Array block = addresses.block(e, indexes);
    const Indexes inner = indexes.subspan(addresses.outer_rank());
    std::vector<Value> items{block.load(e, inner)};
    if (reader) items.push_back((*reader)(e, indexes));
    block.store(e, inner, update(items));
  });
}

Value scatter_operand(Emitter& e, const Value& operand, const Array& target, const char* role) {
  // To NumPy, an expression is a new array.
  if (operand.is(Kind::array) && !e.expressions.contains(Array(operand).data.id)) {
    const ir::Value overlaps = interferes(e, target, {.view = Array(operand), .is_pointwise = false});
    if (overlaps != e.i1(false) &&
        e.known_integer(evaluate(e, cat("jitney.core.numpy_behaviour.copies_overlapping_", role), {})) == 0)
      e.check_limit(e.negate(overlaps), "ValueError",
                    cat("the ", role,
                        " overlap the array that is assigned to, and this version of NumPy would read them while it "
                        "overwrites them. Pass their .copy(), or upgrade NumPy"));
  }
  return safe_from(e, operand, target);
}

Shape broadcast_indexes(Emitter& e, const Shape& first, const Shape& second) {
  for (size_t k = 1; k <= std::min(first.size(), second.size()); ++k) {
    const ir::Value a = first[first.size() - k];
    const ir::Value b = second[second.size() - k];
    e.check(e.either(e.eq(a, b), e.either(e.eq(a, e.i64(1)), e.eq(b, e.i64(1)))), "IndexError",
            "shape mismatch: indexing arrays could not be broadcast together: dimensions {0} and {1}", {a, b});
  }
  return broadcast_shapes(e, first, second);
}

ir::Value wrapped_position(Emitter& e, const Value& index, ir::Value extent) {
  const ir::Value given = cast_number(e, index, types::int64()).leaf();
  return index.type->is_signed ? e.emit(Op::wrap_index, {given, extent}) : given;
}

void check_positions(Emitter& e, const Reader& positions, ir::Value extent, const std::string& axis, ir::Value unless) {
  if (!e.options().check_bounds) return;
  positions.expect_rereading(e);
  e.when(e.negate(unless), [&] {
    for_each_index(e, positions.shape, positions.layout,
                   [&](Indexes indexes) { check_position(e, positions(e, indexes), extent, axis); });
  });
}

void check_position(Emitter& e, const Value& index, ir::Value extent, const std::string& axis) {
  if (!e.options().check_bounds) return;
  const ir::Value position = as_index(e, index);
  e.check(e.emit(Op::ult, {e.emit(Op::wrap_index, {position, extent}), extent}), "IndexError",
          cat("index {0} is out of bounds for ", axis, " with size {1}"), {position, extent});
}

Value map_checked(Emitter& e, const Type& dtype, const Shape& shape, std::span<const Reader> inputs, Element element,
                  bool has_own_positions, FunctionRef<void(Indexes)> check_item, FunctionRef<void()> check_all,
                  unsigned cost) {
  const uint64_t key_of_checks = e.next_key();
  {
    // The scope gives the next key back, so `map` gets that one whether or not there is a loop of checks.
    const ContextScope scope(e);
    const bool is_built = e.lessons.no_shortcut.contains(e.next_key());
    e.context.key = key_of_checks;
    if (is_built && has_own_positions) {
      element = [check_item, unchecked = std::move(element)](Emitter& e, Indexes indexes) {
        check_item(indexes);
        return unchecked(e, indexes);
      };
    } else {
      check_all();
    }
  }
  return map(e, dtype, shape, inputs, std::move(element), {.cost = cost, .is_pointwise = false});
}

Value compress(Emitter& e, const Reader& mask, const Type& dtype, FunctionRef<Value(Indexes)> item) {
  mask.expect_rereading(e);
  Variable count(e, int_value(e.i64(0)));
  auto advance = [&](Indexes indexes) {
    count.set(
        e.emit(Op::add, {count.leaf(), e.convert(Op::zext, truth(e, mask(e, indexes)), ir::Rep::i64)}, ir::exact));
  };
  for_each_index(e, mask.shape, mask.layout, advance);
  // Every item is stored, and the next one overwrites it unless it is kept. So there is room for one more.
  const ir::Value length = known_extent(e, count.leaf());
  Array kept = allocate_array(e, dtype, {e.add(length, e.i64(1))});
  kept.shape = {length};
  count.set(e.i64(0));
  for_each_index(e, mask.shape, Layout::c, [&](Indexes indexes) {
    kept.store(e, Shape{count.leaf()}, item(indexes));
    advance(indexes);
  });
  return kept.value();
}

} // namespace jitney::frontend
