#include "frontend/records/fixed_string.h"

#include "frontend/arrays/expression.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "frontend/records/record.h"
#include "frontend/strings/natives.h"
#include "support/text.h"

#include <array>

namespace jitney::frontend {
namespace {

int64_t character_width(const Type& dtype) { return dtype->text == "U" ? 4 : 1; }

const Type& loaded_type(const Type& dtype) { return dtype->text == "U" ? string_type() : bytes_type(); }

class FixedStringFamily final : public Family {
public:
  FixedStringFamily() noexcept : Family("fixed string") {}

  [[nodiscard]] std::string describe(const Type& type) const override {
    return cat(type->text == "U" ? "[unichr x " : "[char x ", type->parameter, "]");
  }

  [[nodiscard]] Type unify(const Type& a, const Type& b) const override {
    return !has(a) || !has(b) || a->text != b->text ? Type{} : a->parameter > b->parameter ? a : b;
  }

  [[nodiscard]] int64_t item_size(const Type& type) const override { return type->parameter * character_width(type); }

  Value load(Emitter& e, const Type& type, ir::Value address, ir::Value owner) const override {
    return call_for_reference(e, "load_fixed_string", loaded_type(type),
                              {address, e.i64(type->parameter), e.i64(character_width(type))}, {&owner, 1});
  }

  /// The item has this type, and the leaf of a string.
  bool store(Emitter& e, const Value& item, ir::Value address, ir::Value owner) const override {
    e.call_native("store_fixed_string", {},
                  {address, e.i64(item.type->parameter), e.i64(character_width(item.type)), item.leaf()},
                  ir::reads | ir::writes, {&owner, 1});
    return true;
  }
};

const FixedStringFamily family;

/// An array of strings in memory, seen as one of records: loading these gives only an owner and an address. Any other
/// value stays as it is.
Value in_place(Emitter& e, const Value& value) {
  if (!value.is(Kind::array)) return value;
  Array array(value);
  if (!is_fixed_string(array.dtype) || e.expressions.contains(array.data.id)) return value;
  array.dtype = record_type({}, std::array{Field{.dtype = array.dtype}}, item_size(array.dtype));
  return array.value();
}

/// Each item is a string, or the record that `in_place` gives for one.
Value compare_item(Emitter& e, Comparison op, const Value& left, const Value& right) {
  if (!is_record(left.type) && !is_record(right.type)) return compare(e, op, left, right);
  const bool is_swapped = !is_record(left.type);
  const Value& item = is_swapped ? right : left;
  const Value& other = is_swapped ? left : right;
  const Type dtype = fields_of(item.type)[0].dtype;
  std::vector arguments{item.leaves[1], e.i64(dtype->parameter), e.i64(character_width(dtype))};
  std::vector owners{item.leaves[0]};
  if (is_record(other.type)) {
    arguments.insert(arguments.end(), {other.leaves[1], e.i64(fields_of(other.type)[0].dtype->parameter)});
    owners.push_back(other.leaves[0]);
  } else {
    arguments.push_back(string_reference(e, other));
  }
  const Value difference =
      int_value(e.call_native(is_record(other.type) ? "compare_fixed_strings" : "compare_fixed_to_string", ir::Rep::i64,
                              std::move(arguments), ir::reads, owners));
  const Value zero = int_value(e.i64(0));
  return compare(e, op, is_swapped ? zero : difference, is_swapped ? difference : zero);
}

Value compare_items(Emitter& e, Comparison op, Args args) {
  const Type& dtype = args[0].type->items[0];
  if (!is_fixed_string(dtype)) return {};
  const Type& other = args[1].is(Kind::array) ? args[1].type->items[0] : args[1].type;
  if (!can_hold_string(dtype, other) && !family.unify(dtype, other)) return {};
  return elementwise(
      e, types::boolean(Origin::numpy), std::array{in_place(e, args[0]), in_place(e, args[1])},
      [op](Emitter& e, Args items) {
        return Value{types::boolean(Origin::numpy), compare_item(e, op, items[0], items[1]).leaves};
      },
      dear);
}

const LibraryPart comparisons([](Library& library) {
  for (int k = 0; k < comparison_count; ++k) {
    const auto op = static_cast<Comparison>(k);
    library.add(cat("ndarray.__", names_of(op).stem, "__"), "self, other",
                [op](Emitter& e, Args args) { return compare_items(e, op, args); });
  }
});

} // namespace

const Family& fixed_string_family() { return family; }

Type fixed_string_type(char kind, int64_t length) { return family.make({.text = {kind}, .parameter = length}); }

bool can_hold_string(const Type& dtype, const Type& type) {
  return is_fixed_string(dtype) && (dtype->text == "U" ? is_string(type) : type == bytes_type());
}

Value move_items(Emitter& e, const Value& array, FunctionRef<Value(const Value&)> operation) {
  const Value source = in_place(e, array);
  Value moved = operation(source);
  if (source.type == array.type) return moved;
  Array result = e.expressions.contains(Array(moved).data.id) ? copy_array(e, moved, Layout::c) : Array(moved);
  result.dtype = array.type->items[0];
  return result.value();
}

Value cut_to_fit(Emitter& e, const Value& string, const Type& dtype) {
  return call_for_reference(e, "cut_string_to_fit", loaded_type(dtype),
                            {string_reference(e, string), e.i64(dtype->parameter)});
}

} // namespace jitney::frontend
