// Between run-time lists and arrays.

#include "frontend/arrays/expression.h"
#include "frontend/arrays/items.h"
#include "frontend/containers/list.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/library.h"
#include "frontend/operations.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

bool holds_list(const Value& value) {
  const std::optional<std::vector<Value>> items = static_items(value);
  return items ? std::ranges::any_of(*items, holds_list) : is_list(value.type) || is_mixed_global_list(value);
}

/// The array that nested sequences make. `dtype` is `never` if they can hold no number.
struct Nest {
  Type dtype;
  size_t rank = 0;
};

Nest nest_of(Emitter& e, const Type& type) {
  if (type->kind == Kind::array) return {type->items[0], type->rank};
  if (type->kind == Kind::optional) return nest_of(e, type->items[0]);
  if (is_number(type)) return {with_origin(type, Origin::numpy)};
  if (!is_list(type) && type->kind != Kind::tuple) return {type};
  Nest nest{types::never()};
  for (const Type& item : type->items) {
    const Nest inner = nest_of(e, item);
    if (&item != type->items.data() && inner.rank != nest.rank)
      e.refuse("the items of this array differ in their dimensions");
    const bool both_count = is_number(nest.dtype) && is_number(inner.dtype);
    nest = {both_count ? promote(nest.dtype, inner.dtype) : unify(nest.dtype, inner.dtype), inner.rank};
  }
  return {nest.dtype, nest.rank + 1};
}

/// As its first items have it. The dimensions inside an empty list are 0.
Shape shape_of(Emitter& e, const Value& maybe_value, size_t rank) {
  if (rank == 0) return {};
  const Value value = present(e, maybe_value);
  if (value.is(Kind::array)) return Array(value).shape;
  Shape shape{is_list(value.type) ? list_length(e, value) : e.i64(std::ssize(value.type->items))};
  if (rank == 1) return shape;
  auto of_first = [&] {
    return int_tuple_value(
        shape_of(e, is_list(value.type) ? list_item(e, value, e.i64(0)).load(e) : value.items()[0], rank - 1));
  };
  const Value inner =
      e.choose(e.less(e.i64(0), shape[0]), of_first, [&] { return int_tuple_value(Shape(rank - 1, e.i64(0))); });
  for (ir::Value extent : inner.leaves) shape.push_back(as_extent(e, extent));
  shape.resize(rank, e.i64(0));
  return shape;
}

Array row_of(Emitter& e, Array array, ir::Value position) {
  array.data = e.offset(array.data, position, array.strides[0]);
  array.shape.erase(array.shape.begin());
  array.strides.erase(array.strides.begin());
  return array;
}

void fill(Emitter& e, const Array& target, const Value& maybe_value) {
  if (maybe_value.is(Kind::never)) return;
  const Value value = present(e, maybe_value);
  auto require_extent = [&](size_t axis, ir::Value extent) {
    e.check(e.eq(target.shape[axis], extent), "ValueError",
            "setting an array element with a sequence of an inhomogeneous shape");
  };
  if (is_list(value.type)) {
    const Sequence items = list_sequence(e, value);
    require_extent(0, items.count);
    e.for_range(items.count, [&](ir::Value k) { fill(e, row_of(e, target, k), items.item(e, k)); }, items.loop_flags);
  } else if (value.is(Kind::tuple)) {
    require_extent(0, e.i64(std::ssize(value.type->items)));
    for (int64_t k = 0; const Value& item : value.items()) fill(e, row_of(e, target, e.i64(k++)), item);
  } else {
    for (size_t axis = 0; axis < target.rank(); ++axis) require_extent(axis, Array(value).shape[axis]);
    assign(e, target, value);
  }
}

/// Displays act as tuples, so that their items need not have one type.
Value without_displays(Emitter& e, const Value& value) {
  std::optional<std::vector<Value>> items =
      static_items(is_mixed_global_list(value) ? evaluate(e, "builtins.tuple", {&value, 1}) : value);
  if (!items) return value;
  for (Value& item : *items) item = without_displays(e, item);
  return tuple_value(*items);
}

Value array_of_list(Emitter& e, Args args) {
  if (!holds_list(args[0])) return {};
  Value source = without_displays(e, args[0]);
  source.type = current(e, source.type);
  const Nest nest = nest_of(e, source.type);
  if (nest.rank > max_rank || (nest.dtype->kind != Kind::never && !is_item(nest.dtype))) return {};
  const Type dtype = as_dtype(e, args[1], nest.dtype->kind == Kind::never ? types::float64() : nest.dtype);
  const Array array = allocate_array(e, dtype, shape_of(e, source, nest.rank));
  fill(e, array, source);
  return args[2].is_given() ? call_library(e, "numpy.asarray", {{array.value(), none_value(), args[2]}})
                            : array.value();
}

Value python_number(Emitter& e, const Value& item) {
  switch (item.kind()) {
  case Kind::boolean: return bool_value(item.leaf());
  case Kind::integer: return cast_number(e, item, types::integer(64, !is_uint64(item.type), Origin::python));
  case Kind::floating: return cast_number(e, item, types::python_float());
  case Kind::complex: return cast_number(e, item, types::python_complex());
  default: return item;
  }
}

Value to_list(Emitter& e, const Array& array) {
  if (array.rank() == 0) return python_number(e, array.load(e, {}));
  Value list = new_list(e, types::never(), array.shape[0]);
  e.for_range(array.shape[0], [&](ir::Value k) { append(e, list, to_list(e, row_of(e, array, k))); }, ir::bounded);
  return list;
}

const LibraryPart arrays([](Library& library) {
  library.add("numpy.array", "object, dtype=, *, order=", array_of_list);
  library.add("numpy.asarray", "a, dtype=, order=", array_of_list);
  library.add("ndarray.tolist", "self", [](Emitter& e, Args args) { return to_list(e, Array(args[0])); });
});

} // namespace
} // namespace jitney::frontend
