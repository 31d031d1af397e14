#include "frontend/strings/string.h"

#include "frontend/library.h"
#include "runtime/strings/string.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;
using runtime::String;

class StringFamily final : public Family {
public:
  StringFamily() noexcept : Family("str") {}

  [[nodiscard]] std::string describe(const Type& /*type*/) const override { return "unicode_type"; }

  [[nodiscard]] Type unify(const Type& a, const Type& b) const override {
    return is_string(a) && is_string(b) ? string_type() : Type{};
  }

  [[nodiscard]] std::optional<unsigned> conversion_cost(const Type& from, const Type& /*to*/) const override {
    return is_string(from) ? std::optional(1U) : std::nullopt;
  }

  Value convert(Emitter& e, const Value& value, const Type& to) const override {
    return {to, {string_reference(e, value)}};
  }
};

const StringFamily family;

/// Its fields follow those of Managed, so `offsetof` does not apply.
constexpr int64_t width_offset = sizeof(runtime::Managed) + sizeof(String::hash);

ir::Value field(Emitter& e, ir::Value reference, int64_t offset, Rep rep) {
  return e.load(rep, e.offset(e.convert(Op::bitcast, reference, Rep::ptr), offset), reference);
}

int64_t count_characters(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

ir::Value are_equal(Emitter& e, const Value& a, const Value& b) {
  if (a.is(Kind::text) && b.is(Kind::text)) return e.i1(a.type->text == b.type->text);
  const ir::Value a_code = known_character(e, a);
  const ir::Value b_code = known_character(e, b);
  if (a_code && b_code) return e.eq(a_code, b_code);
  if (((a_code || b_code) && (a_code ? b : a).is(Kind::text))) return e.i1(false);
  if (b.is(Kind::text) && b.type->text.empty()) return e.eq(string_length(e, a), e.i64(0));
  return e.call_native("strings_equal", Rep::i1, {string_reference(e, a), string_reference(e, b)}, ir::partial);
}

const LibraryPart strings([](Library& library) {
  library.add("str.__len__", "self", [](Emitter& e, Args args) { return int_value(string_length(e, args[0])); });
  library.add("str.__hash__", "self", [](Emitter& e, Args args) {
    return int_value(e.call_native("string_hash", Rep::i64, {string_reference(e, args[0])}, ir::partial));
  });
  library.add("builtins.hash", "obj", [](Emitter& e, Args args) {
    if (!is_string(args[0].type)) return Value{};
    return int_value(e.call_native("string_python_hash", Rep::i64, {string_reference(e, args[0])}, ir::partial));
  });
  for (const bool negated : {false, true})
    library.add(negated ? "str.__ne__" : "str.__eq__", "self, other", [negated](Emitter& e, Args args) {
      if (!is_string(args[1].type)) return Value{};
      const ir::Value same = are_equal(e, args[0], args[1]);
      return bool_value(negated ? e.negate(same) : same);
    });
});

} // namespace

const Family& string_family() { return family; }

const Type& string_type() {
  static const Type type = family.make();
  return type;
}

Type stored_type(const Type& type) {
  if (type->kind == Kind::text) return string_type();
  if (type->kind != Kind::tuple && type->kind != Kind::optional) return type;
  TypeInfo stored = *type;
  for (Type& item : stored.items) item = stored_type(item);
  return Type(std::move(stored));
}

ir::Value string_reference(Emitter& e, const Value& string) {
  if (!string.is(Kind::text)) return string.leaf();
  String* made = runtime::string_from_utf8(string.type->text);
  if (!made) throw std::bad_alloc();
  return e.module_constant(std::shared_ptr<runtime::Managed>(made, runtime::release), Rep::ref);
}

ir::Value string_length(Emitter& e, const Value& string) {
  if (string.is(Kind::text)) return e.i64(count_characters(string.type->text));
  if (known_character(e, string)) return e.i64(1);
  return e.emit(Op::extent, {field(e, string.leaf(), offsetof(runtime::Managed, size), Rep::i64)});
}

ir::Value character_at(Emitter& e, const Value& string, ir::Value position) {
  if (const ir::Value only = known_character(e, string)) return only;
  const ir::Value reference = string_reference(e, string);
  const ir::Value data = field(e, reference, offsetof(runtime::Managed, data), Rep::ptr);
  const bool is_ascii = string.is(Kind::text) && count_characters(string.type->text) == std::ssize(string.type->text);
  if (is_ascii) return e.convert(Op::zext, e.load(Rep::i8, e.offset(data, position, e.i64(1)), reference), Rep::i64);
  // No branch on the width: load the four bytes that end with the character, and shift the others out.
  const ir::Value width = e.convert(Op::zext, field(e, reference, width_offset, Rep::i8), Rep::i64);
  const ir::Value first = e.offset(data, e.sub(width, e.i64(4)), e.i64(1));
  const ir::Value word = e.convert(Op::zext, e.load(Rep::i32, e.offset(first, position, width), reference), Rep::i64);
  return e.emit(Op::lshr, {word, e.sub(e.i64(32), e.mul(width, e.i64(8)))});
}

Value character_value(Emitter& e, ir::Value code) {
  return {string_type(), {e.call_native("string_of_character", Rep::ref, {code}, ir::partial)}};
}

ir::Value known_character(Emitter& e, const Value& string) {
  if (string.is(Kind::text)) {
    if (count_characters(string.type->text) != 1) return {};
    return e.i64(runtime::string_from_utf8(string.type->text)->text()[0]);
  }
  const ir::Instruction* call = e.function().definition(string.leaf(), Op::call_native);
  return call && call->text == "string_of_character" ? call->operands[0] : ir::Value{};
}

} // namespace jitney::frontend
