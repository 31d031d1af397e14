#include "frontend/arrays/nesting.h"

#include "frontend/arrays/axes.h"
#include "frontend/arrays/copying.h"
#include "frontend/arrays/items.h"
#include "frontend/containers/list.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "frontend/records/record.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

constexpr const char* ragged = "setting an array element with a sequence of an inhomogeneous shape";

/// The items of a sequence whose length is known now.
std::optional<std::vector<Value>> fixed_items(Emitter& e, const Value& nest) {
  return static_items(is_mixed_global_list(nest) ? evaluate(e, "builtins.tuple", {&nest, 1}) : nest);
}

/// With tuples for list displays, whose items may differ in type just as well.
Value as_tuples(Emitter& e, const Value& nest) {
  std::optional<std::vector<Value>> items = fixed_items(e, nest);
  if (!items) return nest;
  for (Value& item : *items) item = as_tuples(e, item);
  return tuple_value(*items);
}

/// No type if there are no items at all.
Type dtype_within(Emitter& e, const Type& type) {
  if (type->kind == Kind::never) return {};
  if (type->kind == Kind::range) return types::int64();
  if (type->kind == Kind::array || type->kind == Kind::optional || is_list(type) ||
      (type->kind == Kind::enumeration && type->is_signed))
    return dtype_within(e, type->items[0]);
  if (type->kind != Kind::tuple) return dtype_for(e, type);
  Type common;
  for (const Type& item : type->items)
    if (const Type own = dtype_within(e, item)) common = common ? common_item_type(e, common, own) : own;
  return common;
}

/// In an array of records, a tuple is one item.
bool is_one_record(const Type& type, const Type& dtype) { return type->kind == Kind::tuple && is_record(dtype); }

size_t rank_within(const Type& type, const Type& dtype) {
  if (type->kind == Kind::optional) return rank_within(type->items[0], dtype);
  if (is_one_record(type, dtype)) return 0;
  if (type->kind != Kind::tuple && type->kind != Kind::range && !is_list(type)) return type->rank;
  return 1 + (type->items.empty() ? 0 : rank_within(type->items[0], dtype));
}

/// For a list or a range.
std::optional<Sequence> counted_items(Emitter& e, const Value& nest) {
  if (is_list(nest.type)) return list_sequence(e, nest);
  return nest.is(Kind::range) ? std::optional(*iterate(e, nest).payload<Iterator>()->sequence()) : std::nullopt;
}

void fill(Emitter& e, const Array& part, const Value& maybe_nest) {
  const Value nest = present(e, maybe_nest);
  if (nest.is(Kind::never)) return;
  const std::optional<std::vector<Value>> items = fixed_items(e, nest);
  const std::optional<Sequence> sequence = counted_items(e, nest);
  const bool has_rows = (items || sequence) && !is_one_record(nest.type, part.dtype);
  if (has_rows ? part.rank() == 0 : part.rank() != nest.type->rank) e.refuse(ragged);
  if (!has_rows) {
    for (size_t axis = 0; axis < part.rank(); ++axis)
      e.check(e.eq(Array(nest).shape[axis], part.shape[axis]), "ValueError", ragged);
    return copy_into(e, part, nest);
  }
  e.check(e.eq(items ? e.i64(std::ssize(*items)) : sequence->count, part.shape[0]), "ValueError", ragged);
  auto row = [&](ir::Value position) {
    return without_axis(e, section(e, part, e.i64(0), position, e.i64(1)), e.i64(0));
  };
  if (sequence)
    return e.for_range(part.shape[0], [&](ir::Value k) { fill(e, row(k), sequence->item(e, k)); }, ir::bounded);
  for (int64_t k = 0; const Value& item : *items) fill(e, row(e.i64(k++)), item);
}

Value to_list(Emitter& e, const Array& array) {
  if (array.rank() == 0) return python_item(e, array.load(e, {}));
  Value list = new_list(e, types::never(), array.shape[0]);
  e.for_range(
      array.shape[0],
      [&](ir::Value k) {
        append(e, list, to_list(e, without_axis(e, section(e, array, e.i64(0), k, e.i64(1)), e.i64(0))));
      },
      ir::bounded);
  return list;
}

const LibraryPart lists([](Library& library) {
  library.add("ndarray.tolist", "self", [](Emitter& e, Args args) { return to_list(e, Array(args[0])); });
  // jitney/lib fuses the alternatives that it gets in a tuple.
  for (const char* name : {"numpy.select", "numpy.choose"})
    library.add(name, "*args, **keywords", [name](Emitter& e, Args args) {
      Arguments arguments{as_tuples(e, args[0]).items(), spread_keywords(e, args[1])};
      bool had_displays = arguments.positional != args[0].items();
      for (auto& [keyword, value] : arguments.keywords) {
        Value converted = as_tuples(e, value);
        had_displays |= converted != value;
        value = std::move(converted);
      }
      return had_displays ? call_library(e, name, std::move(arguments)) : Value{};
    });
});

} // namespace

Type nested_dtype(Emitter& e, const Value& nest, const Type& if_empty) {
  const Type found = dtype_within(e, current(e, as_tuples(e, nest).type));
  return found ? found : if_empty;
}

Shape nested_shape(Emitter& e, const Value& maybe_nest, const Type& dtype) {
  const Value nest = present(e, maybe_nest);
  if (nest.is(Kind::array)) return Array(nest).shape;
  if (is_one_record(nest.type, dtype)) return {};
  Shape shape;
  if (const std::optional<std::vector<Value>> items = fixed_items(e, nest)) {
    if (!items->empty()) shape = nested_shape(e, items->front(), dtype);
    shape.insert(shape.begin(), e.i64(std::ssize(*items)));
  } else if (const std::optional<Sequence> sequence = counted_items(e, nest)) {
    shape.resize(rank_within(current(e, nest.type), dtype) - 1, e.i64(0));
    if (!shape.empty())
      shape = e.choose(
                   e.ne(sequence->count, e.i64(0)),
                   [&] { return int_tuple_value(nested_shape(e, sequence->item(e, e.i64(0)), dtype)); },
                   [&] { return int_tuple_value(shape); })
                  .leaves;
    shape.insert(shape.begin(), sequence->count);
    for (ir::Value& extent : shape) extent = as_extent(e, extent);
  }
  if (shape.size() > max_rank) e.refuse(cat("an array may have at most ", max_rank, " dimensions"));
  return shape;
}

Value array_of_nest(Emitter& e, const Value& nest, const Type& dtype) {
  const Shape shape = nested_shape(e, nest, dtype);
  if (shape.empty() && !is_record(dtype)) {
    // As an expression, it takes no memory where it is only read.
    const Value item = cast_item(e, assigned_items(e, dtype, {}, nest)(e, {}), dtype);
    return map(e, dtype, {}, {}, [only = item](Emitter&, Indexes) { return only; }, {.cost = free_cost});
  }
  const Array array = allocate_array(e, dtype, shape);
  fill(e, array, nest);
  return array.value();
}

} // namespace jitney::frontend
