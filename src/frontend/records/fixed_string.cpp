#include "frontend/records/fixed_string.h"

#include "frontend/arrays/expression.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "frontend/strings/natives.h"
#include "support/text.h"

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

Value compare_items(Emitter& e, Comparison op, Args args) {
  const Type& dtype = args[0].type->items[0];
  if (!is_fixed_string(dtype)) return {};
  const Type& other = args[1].is(Kind::array) ? args[1].type->items[0] : args[1].type;
  if (!can_hold_string(dtype, other) && !family.unify(dtype, other)) return {};
  return elementwise(
      e, types::boolean(Origin::numpy), args,
      [op](Emitter& e, Args items) {
        return Value{types::boolean(Origin::numpy), compare(e, op, items[0], items[1]).leaves};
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

Value cut_to_fit(Emitter& e, const Value& string, const Type& dtype) {
  return call_for_reference(e, "cut_string_to_fit", loaded_type(dtype),
                            {string_reference(e, string), e.i64(dtype->parameter)});
}

} // namespace jitney::frontend
