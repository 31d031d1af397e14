#include "frontend/strings/string.h"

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

/// A frozen global is not writable, and neither is a bytearray that may be one.
class BytearrayFamily final : public Family {
public:
  BytearrayFamily() noexcept : Family("bytearray") {}

  [[nodiscard]] Type unify(const Type& a, const Type& b) const override { return has(a) && has(b) ? make() : Type{}; }
};

const StringFamily family;
const Family all_bytes("bytes");
const BytearrayFamily all_bytearrays;

/// Its fields follow those of Managed, so `offsetof` does not apply.
constexpr int64_t width_offset = sizeof(runtime::Managed) + sizeof(String::hash);

ir::Value field(Emitter& e, ir::Value reference, int64_t offset, Rep rep) {
  return e.load(rep, e.offset(e.convert(Op::bitcast, reference, Rep::ptr), offset), reference);
}

int64_t count_characters(const std::string& utf8) {
  return std::ranges::count_if(utf8, [](char byte) { return (byte & 0xC0) != 0x80; });
}

} // namespace

const Family& string_family() { return family; }

const Type& string_type() {
  static const Type type = family.make();
  return type;
}

const Family& bytes_family() { return all_bytes; }
const Family& bytearray_family() { return all_bytearrays; }

const Type& bytes_type() {
  static const Type type = all_bytes.make();
  return type;
}

const Type& bytearray_type() {
  static const Type type = all_bytearrays.make({.is_writable = true});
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

ir::Value string_data(Emitter& e, const Value& string) {
  return field(e, string.leaf(), offsetof(runtime::Managed, data), Rep::ptr);
}

ir::Value character_at(Emitter& e, const Value& string, ir::Value position) {
  if (const ir::Value only = known_character(e, string)) return only;
  const ir::Value reference = string_reference(e, string);
  const ir::Value data = string_data(e, {string_type(), {reference}});
  const bool is_ascii = string.is(Kind::text) && count_characters(string.type->text) == std::ssize(string.type->text);
  if (is_ascii || is_binary(string.type))
    return e.convert(Op::zext, e.load(Rep::i8, e.offset(data, position, e.i64(1)), reference), Rep::i64);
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
