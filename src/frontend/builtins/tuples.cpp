#include "frontend/arrays/array.h"
#include "frontend/builtins/slices.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/iterators.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

constexpr size_t longest_chain_of_selects = 8;
constexpr size_t max_tuple_length = 1000;

Value item_at(Emitter& e, std::span<const Value> items, ir::Value position) {
  if (items.size() > longest_chain_of_selects && is_homogeneous(tuple_value(items).type) && is_number(items[0].type)) {
    const int64_t size = item_size(items[0].type);
    const ir::Value table = e.stack_slot(size * std::ssize(items));
    const ir::Value nobody = e.zero(ir::Rep::ref);
    for (int64_t k = 0; k < std::ssize(items); ++k) store_item(e, items[k], e.offset(table, k * size), nobody);
    return load_item(e, items[0].type, e.offset(table, position, e.i64(size)), nobody);
  }
  Value item = items.back();
  for (int64_t k = std::ssize(items) - 2; k >= 0; --k) item = select_value(e, e.eq(position, e.i64(k)), items[k], item);
  return item;
}

Value slice_of(Emitter& e, std::span<const Value> items, const Value& slice) {
  const Selection selection = select_by_slice(e, slice, e.i64(std::ssize(items)));
  const std::optional<int64_t> start = e.function().as_integer(selection.start);
  const std::optional<int64_t> step = e.function().as_integer(selection.step);
  const std::optional<int64_t> length = e.function().as_integer(selection.length);
  if (!start || !step || !length) e.refuse("a slice of a tuple needs bounds that are known at compile time");
  std::vector<Value> picked;
  picked.reserve(*length);
  for (int64_t k = 0; k < *length; ++k) picked.push_back(items[*start + (k * *step)]);
  return tuple_value(picked);
}

Value index_tuple(Emitter& e, Args args) {
  const std::vector<Value> items = args[0].items();
  if (args[1].is(Kind::slice)) return slice_of(e, items, args[1]);
  const ir::Value given = as_index(e, args[1]);
  const ir::Value length = e.i64(std::ssize(items));
  const ir::Value position = e.emit(ir::Op::wrap_index, {given, length});
  e.emit_raising({.op = ir::Op::check_bounds, .operands = {position, length, given}},
                 {.name = "IndexError", .message = "tuple index out of range"});
  const std::optional<int64_t> known = e.function().as_integer(position);
  if (items.empty() || (known && static_cast<uint64_t>(*known) >= items.size())) {
    e.end_path();
    return {types::never()};
  }
  return known ? items[*known] : item_at(e, items, position);
}

Value iterate_tuple(Emitter& e, Args args) {
  std::vector<Value> items = args[0].items();
  if (!is_homogeneous(args[0].type)) return make_unrolled_iterator(e, std::move(items));
  return make_iterator(
      e, {e.i64(std::ssize(items)), [items](Emitter& e, ir::Value position) { return item_at(e, items, position); }});
}

ir::Value are_equal(Emitter& e, const Value& a, const Value& b) {
  return truth(e, compare(e, Comparison::equal, a, b));
}

/// The first pair of items that differ decides, and otherwise the lengths do.
Value compare_tuples(Emitter& e, Comparison op, const Value& left, const Value& right) {
  if (!right.is(Kind::tuple)) return {};
  const std::vector<Value> a = left.items();
  const std::vector<Value> b = right.items();
  ir::Value result = compare(e, op, int_value(e.i64(std::ssize(a))), int_value(e.i64(std::ssize(b)))).leaf();
  for (size_t k = std::min(a.size(), b.size()); k-- > 0;) {
    const ir::Value equal = are_equal(e, a[k], b[k]);
    if (op == Comparison::equal)
      result = e.both(equal, result);
    else if (op == Comparison::not_equal)
      result = e.either(e.negate(equal), result);
    else if (e.function().as_integer(equal) != 1)
      result = e.select(equal, result, truth(e, compare(e, op, a[k], b[k])));
  }
  return bool_value(result);
}

Value repeat_tuple(Emitter& e, Args args) {
  const std::optional<int64_t> times = e.known_integer(args[1]);
  if (!times) return {};
  const std::vector<Value> items = args[0].items();
  std::vector<Value> repeated;
  for (int64_t k = 0; k < *times && !items.empty(); ++k) {
    repeated.insert(repeated.end(), items.begin(), items.end());
    if (repeated.size() > max_tuple_length)
      e.refuse(cat("a tuple may have at most ", max_tuple_length, " items"), "Use an array.");
  }
  return tuple_value(repeated);
}

Value named_field(Emitter& e, Args args) {
  const HostRef& tuple_class = args[0].type->object;
  if (!tuple_class) return {};
  Value fields = e.constant(e.host.attribute(tuple_class, "_fields"));
  for (size_t k = 0; k < fields.type->items.size(); ++k)
    if (fields.type->items[k] == args[1].type) return args[0].items()[k];
  return args[1].type->text == "_fields" ? fields : Value{};
}

Value replace_fields(Emitter& e, Args args) {
  if (!args[0].type->object) return {};
  const std::vector<Type> fields = e.constant(e.host.attribute(args[0].type->object, "_fields")).type->items;
  std::vector<Value> items = args[0].items();
  for (const auto& [name, value] : spread_keywords(e, args[1])) {
    const auto found = std::ranges::find(fields, types::text(name));
    if (found == fields.end()) e.refuse(cat(args[0].type->text, " has no field '", name, "'"));
    items[found - fields.begin()] = value;
  }
  return compose(*args[0].type, items);
}

Value fields_as_dict(Emitter& e, Args args) {
  if (!args[0].type->object) return {};
  const std::vector<Value> items = args[0].items();
  std::vector<Value> pairs;
  for (const Value& field : e.constant(e.host.attribute(args[0].type->object, "_fields")).items())
    pairs.insert(pairs.end(), {field, items[pairs.size() / 2]});
  return (*find_builtin("syntax.build_dict"))(e, {{int_value(e.i64(0)), tuple_value(pairs)}});
}

const LibraryPart tuples([](Library& library) {
  library.add("builtins.tuple", "iterable=", [](Emitter&, Args args) {
    const std::optional<std::vector<Value>> items = args[0] ? static_items(args[0]) : std::vector<Value>{};
    return items ? tuple_value(*items) : Value{};
  });
  library.add("jitney.literal_unroll", "container", [](Emitter& e, Args args) {
    std::optional<std::vector<Value>> items = static_items(args[0]);
    if (!items)
      e.refuse(cat("literal_unroll() needs a tuple, or a list that is written out, not ", describe(args[0].type)),
               "Loop over it without literal_unroll().");
    return make_unrolled_iterator(e, std::move(*items));
  });
  library.add("tuple.__len__", "self",
              [](Emitter& e, Args args) { return int_value(e.i64(std::ssize(args[0].type->items))); });
  library.add("tuple.__getitem__", "self, index", index_tuple);
  library.add("tuple.__getattr__", "self, name", named_field);
  library.add_keeping_optionals("tuple._replace", "self, **fields", replace_fields);
  library.add("tuple._asdict", "self", fields_as_dict);
  library.add("tuple.__iter__", "self", iterate_tuple);
  library.add_keeping_optionals("tuple.__contains__", "self, item", [](Emitter& e, Args args) {
    ir::Value found = e.i1(false);
    for (const Value& item : args[0].items()) found = e.either(found, are_equal(e, item, args[1]));
    return bool_value(found);
  });
  library.add("tuple.__add__", "self, other", [](Emitter&, Args args) {
    if (!args[1].is(Kind::tuple)) return Value{};
    std::vector<Value> items = args[0].items();
    for (Value& item : args[1].items()) items.push_back(std::move(item));
    return tuple_value(items);
  });
  library.add("tuple.__mul__", "self, times", repeat_tuple);
  library.add("tuple.__rmul__", "self, times", repeat_tuple);
  for (int k = 0; k < comparison_count; ++k) {
    const auto op = static_cast<Comparison>(k);
    library.add(cat("tuple.__", names_of(op).stem, "__"), "self, other",
                [op](Emitter& e, Args args) { return compare_tuples(e, op, args[0], args[1]); });
  }
});

} // namespace
} // namespace jitney::frontend
