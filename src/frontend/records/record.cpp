#include "frontend/records/record.h"

#include "frontend/arrays/expression.h"
#include "frontend/arrays/items.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "support/text.h"

#include <algorithm>
#include <array>

namespace jitney::frontend {
namespace {

using ir::Rep;

/// A longer stretch of bytes is copied by a call.
constexpr int64_t longest_inline_copy = 64;
constexpr int64_t largest_on_stack = 1024;

struct Stretch {
  int64_t offset;
  int64_t size;
};

/// The bytes that fields cover. The others are never written: in a view of some fields, they hold the rest.
void add_stretches(const Type& dtype, int64_t offset, int64_t count, std::vector<Stretch>& stretches) {
  if (!is_record(dtype)) {
    if (stretches.empty() || stretches.back().offset + stretches.back().size != offset)
      stretches.push_back({offset, 0});
    stretches.back().size += count * item_size(dtype);
    return;
  }
  const std::vector<Field> fields = fields_of(dtype);
  for (int64_t k = 0; k < count; ++k)
    for (const Field& field : fields) {
      int64_t items = 1;
      for (int64_t extent : field.shape) items *= extent;
      add_stretches(field.dtype, offset + (k * item_size(dtype)) + field.offset, items, stretches);
    }
}

/// A record's type has the size as its `parameter`, and one item for each field. That item has the name as its `text`,
/// the offset as its `parameter`, and as its own items the dtype and then the extents, each again a `parameter`.
class RecordFamily final : public Family {
public:
  RecordFamily() noexcept : Family("record") {}

  [[nodiscard]] std::vector<Rep> leaves(const TypeInfo& /*type*/) const override { return {Rep::ref, Rep::ptr}; }

  [[nodiscard]] std::string describe(const Type& type) const override {
    auto describe_field = [](const Field& field) {
      return cat(field.name, ": ", frontend::describe(field.dtype),
                 join(field.shape, "", [](int64_t extent) { return cat("[", extent, "]"); }));
    };
    return cat(type->is_writable ? "" : "readonly ", "Record(", join(fields_of(type), ", ", describe_field), ")");
  }

  [[nodiscard]] Type unify(const Type& a, const Type& b) const override {
    return has(a) && has(b) && a->object == b->object ? record_with_access(a, false) : Type{};
  }

  [[nodiscard]] std::optional<unsigned> conversion_cost(const Type& from, const Type& to) const override {
    if (unify(from, to) == to) return 1;
    // A record can stand for one that has only its first fields.
    const bool extends = has(from) && (from->is_writable || !to->is_writable) && from->parameter >= to->parameter &&
                         from->items.size() > to->items.size() &&
                         std::equal(to->items.begin(), to->items.end(), from->items.begin());
    return extends ? std::optional(2U) : std::nullopt;
  }

  [[nodiscard]] int64_t item_size(const Type& type) const override { return type->parameter; }

  Value load(Emitter& /*e*/, const Type& type, ir::Value address, ir::Value owner) const override {
    return {type, {owner, address}};
  }

  bool store(Emitter& e, const Value& item, ir::Value address, ir::Value owner) const override {
    std::vector<Stretch> stretches;
    add_stretches(item.type, 0, 1, stretches);
    for (auto [offset, size] : stretches) {
      if (size > longest_inline_copy) {
        e.call_native("move_bytes", {}, {e.offset(address, offset), e.offset(item.leaves[1], offset), e.i64(size)},
                      ir::reads | ir::writes, std::array{owner, item.leaves[0]});
        continue;
      }
      for (int64_t width = sizeof(int64_t); width > 0; width /= 2)
        for (; size >= width; offset += width, size -= width)
          e.store(e.offset(address, offset), owner,
                  e.load(ir::integer_rep(8 * width), e.offset(item.leaves[1], offset), item.leaves[0]));
    }
    return true;
  }
};

const RecordFamily family;

/// A record as a 0-d array. An array stays as it is.
Array as_records(const Value& value) {
  if (value.is(Kind::array)) return Array(value);
  return Array(
      {types::array(record_with_access(value.type, true), 0, Layout::c, value.type->is_writable), value.leaves});
}

/// The view that a constant name selects, or a constant position in one record. Nothing for other keys.
std::optional<Array> named_view(Emitter& e, const Value& self, const Value& key) {
  const Array records = as_records(self);
  if (!is_record(records.dtype)) return std::nullopt;
  const std::vector<Field> fields = fields_of(records.dtype);
  auto found = key.is(Kind::text) ? std::ranges::find(fields, key.type->text, &Field::name) : fields.end();
  std::optional<int64_t> position = self.is(Kind::array) ? std::nullopt : e.known_integer(key);
  if (key.is(Kind::text) && found == fields.end())
    position = e.known_integer(evaluate(e, "jitney.core.types.records.position_of_title",
                                        std::array{Value{types::dtype(records.dtype)}, key}));
  if (position && -std::ssize(fields) <= *position && *position < std::ssize(fields))
    found = (*position < 0 ? fields.end() : fields.begin()) + *position;
  return found == fields.end() ? std::nullopt : std::optional(field_view(e, records, *found));
}

Value item_or_view(Emitter& e, const Array& view) { return view.rank() == 0 ? view.load(e, {}) : view.value(); }

Value get_field(Emitter& e, Args args) {
  const std::optional<Array> view = named_view(e, args[0], args[1]);
  if (!view) return {};
  return args[0].is(Kind::array) ? view->value() : item_or_view(e, *view);
}

Value set_field(Emitter& e, Args args) {
  const std::optional<Array> view = named_view(e, args[0], args[1]);
  if (!view) return {};
  // `a["x"] += 1` stores back the very view that it has just updated.
  if (args[2] != view->value() || !view->is_writable) assign(e, *view, args[2]);
  return none_value();
}

std::vector<Value> field_values(Emitter& e, const Value& record) {
  std::vector<Value> values;
  for (const Field& field : fields_of(record.type))
    values.push_back(item_or_view(e, field_view(e, as_records(record), field)));
  return values;
}

/// Of two records, or of arrays of them.
Value compare_fields(Emitter& e, Args args, bool negated) {
  auto holds_records = [](const Value& value) {
    return is_record(value.is(Kind::array) ? value.type->items[0] : value.type);
  };
  if (!holds_records(args[0]) || !holds_records(args[1])) return {};
  const std::array sides{as_records(args[0]), as_records(args[1])};
  const std::array fields{fields_of(sides[0].dtype), fields_of(sides[1].dtype)};
  if (!std::ranges::equal(fields[0], fields[1], {}, &Field::name, &Field::name)) return {};
  Value same = bool_value(e.i1(true));
  for (size_t k = 0; k < fields[0].size(); ++k) {
    Value equal = compare(e, Comparison::equal, item_or_view(e, field_view(e, sides[0], fields[0][k])),
                          item_or_view(e, field_view(e, sides[1], fields[1][k])));
    for (size_t nested = 0; nested < fields[0][k].shape.size(); ++nested)
      equal = call_method(e, equal, "all", {{int_value(e.i64(-1))}});
    same = binary(e, BinaryOperator::bit_and, same, equal);
  }
  return negated ? call_library(e, "numpy.logical_not", {{same}}) : same;
}

const LibraryPart records([](Library& library) {
  for (const std::string owner : {"record", "ndarray"}) {
    library.add(owner + ".__getattr__", "self, name", get_field);
    library.add(owner + ".__setattr__", "self, name, value", set_field);
    // Other alternatives take an index or a value that may be None.
    library.add_keeping_optionals(owner + ".__getitem__", "self, index", get_field);
    library.add_keeping_optionals(owner + ".__setitem__", "self, index, value", [](Emitter& e, Args args) {
      if (args[0].is(Kind::array) && !args[1].is(Kind::text)) return Value{};
      return set_field(e, std::array{args[0], args[1], present(e, args[2])});
    });
    for (const bool negated : {false, true})
      library.add(owner + (negated ? ".__ne__" : ".__eq__"), "self, other",
                  [negated](Emitter& e, Args args) { return compare_fields(e, args, negated); });
  }
  library.add_attribute("record.dtype",
                        [](Emitter&, const Value& self) { return Value{types::dtype(as_records(self).dtype)}; });
  library.add("record.__len__", "self",
              [](Emitter& e, Args args) { return int_value(e.i64(std::ssize(args[0].type->items))); });
  library.add("record.__bool__", "self",
              [](Emitter& e, Args) -> Value { e.refuse("a record has no truth value in compiled code"); });
  library.add("record.__iter__", "self", [](Emitter& e, Args args) {
    return call_method(e, tuple_value(field_values(e, args[0])), "__iter__", {});
  });
  library.add("record.item", "self", [](Emitter& e, Args args) {
    std::vector<Value> values = field_values(e, args[0]);
    for (Value& value : values)
      if (!value.is(Kind::array)) value = python_item(e, value);
    return tuple_value(values);
  });
  library.add("record.copy", "self",
              [](Emitter& e, Args args) { return copy_array(e, as_records(args[0]).value(), Layout::c).load(e, {}); });
});

} // namespace

const Family& record_family() { return family; }

Type record_type(HostRef dtype, std::span<const Field> fields, int64_t size) {
  TypeInfo record{.is_writable = true, .object = std::move(dtype), .parameter = size};
  for (const Field& field : fields) {
    TypeInfo entry{.kind = Kind::none, .items = {field.dtype}, .text = field.name, .parameter = field.offset};
    for (int64_t extent : field.shape) entry.items.emplace_back(TypeInfo{.kind = Kind::none, .parameter = extent});
    record.items.emplace_back(std::move(entry));
  }
  return family.make(std::move(record));
}

std::vector<Field> fields_of(const Type& record) {
  std::vector<Field> fields;
  for (const Type& entry : record->items) {
    Field& field = fields.emplace_back(Field{entry->text, entry->parameter, entry->items[0]});
    for (const Type& extent : std::span(entry->items).subspan(1)) field.shape.push_back(extent->parameter);
  }
  return fields;
}

Type record_with_access(const Type& record, bool is_writable) {
  TypeInfo changed = *record;
  changed.is_writable = is_writable;
  return Type(std::move(changed));
}

Array field_view(Emitter& e, Array records, const Field& field) {
  if (records.rank() + field.shape.size() > max_rank)
    e.refuse(cat("an array may have at most ", max_rank, " dimensions"));
  Shape nested;
  for (int64_t extent : field.shape) nested.push_back(e.i64(extent));
  const std::vector<ir::Value> strides = contiguous_strides(e, field.dtype, nested, Layout::c);
  records.layout = records.rank() == 0 ? Layout::c : Layout::any;
  records.dtype = field.dtype;
  records.data = e.offset(records.data, field.offset);
  records.shape.insert(records.shape.end(), nested.begin(), nested.end());
  records.strides.insert(records.strides.end(), strides.begin(), strides.end());
  return records;
}

Value make_record(Emitter& e, const Type& dtype, const Value& source) {
  const std::vector<Field> fields = fields_of(dtype);
  const std::vector<Value> values = is_record(source.type)   ? field_values(e, source)
                                    : source.is(Kind::tuple) ? source.items()
                                                             : std::vector(fields.size(), source);
  if (values.size() != fields.size())
    e.refuse(cat("cannot assign ", values.size(), " values to the ", fields.size(), " fields of ", describe(dtype)));
  const Array record = item_size(dtype) > largest_on_stack
                           ? allocate_array(e, dtype, {})
                           : as_records({dtype, {e.zero(Rep::ref), e.stack_slot(item_size(dtype))}});
  for (size_t k = 0; k < fields.size(); ++k) assign(e, field_view(e, record, fields[k]), values[k]);
  return record.load(e, {});
}

} // namespace jitney::frontend
