// Values as text. Numbers and strings go to precompiled code; the rest is put together from those.

#include "frontend/strings/showing.h"

#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/operations.h"
#include "frontend/strings/natives.h"
#include "runtime/strings/formattable.h"
#include "support/text.h"

#include <array>

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;
using runtime::Formattable;

const char* function_for(char conversion) {
  return conversion == 's' ? "builtins.str" : conversion == 'r' ? "builtins.repr" : "builtins.ascii";
}

Value choose_present(Emitter& e, const Value& optional, FunctionRef<Value(const Value&)> apply) {
  return e.choose(optional.leaf(), [&] { return apply(optional.items()[0]); }, [&] { return apply(none_value()); });
}

std::vector<Value> members_of(Emitter& e, const Value& member) {
  return evaluate(e, "builtins.tuple", std::array{e.constant(member.type->object)}).items();
}

/// What a Python function makes of the member, worked out now for each member that it may be.
Value enum_text(Emitter& e, const Value& member, const char* function) {
  if (Value known = evaluate(e, function, {&member, 1})) return known;
  Value text = text_value("");
  ir::Value found = e.i1(false);
  for (const Value& candidate : members_of(e, member)) {
    const ir::Value matches = is_same(e, candidate, member);
    text = select_value(e, matches, evaluate(e, function, {&candidate, 1}), text);
    found = e.either(found, matches);
  }
  e.check_limit(found, "NotImplementedError", "compiled code cannot show a combination of flags");
  return text;
}

Value represent(Emitter& e, const Value& value) { return convert_to_text(e, value, 'r'); }

/// The items between brackets, each after its label if there are labels.
Value list_items(Emitter& e, std::string opening, std::span<const Value> items, const char* closing,
                 std::span<const std::string> labels = {}) {
  std::vector<Value> parts{text_value(std::move(opening))};
  for (size_t k = 0; k < items.size(); ++k)
    parts.insert(parts.end(),
                 {text_value(cat(k > 0 ? ", " : "", labels.empty() ? "" : labels[k])), represent(e, items[k])});
  parts.push_back(text_value(closing));
  return concatenate(e, parts);
}

Value represent_tuple(Emitter& e, const Value& tuple) {
  const std::vector<Value> items = tuple.items();
  if (!tuple.type->object) return list_items(e, "(", items, items.size() == 1 ? ",)" : ")");
  std::vector<std::string> labels;
  for (const Value& field : e.constant(e.host.attribute(tuple.type->object, "_fields")).items())
    labels.push_back(field.type->text + "=");
  return list_items(e, tuple.type->text + "(", items, ")", labels);
}

Value represent_keywords(Emitter& e, const Keywords& keywords) {
  std::vector<std::string> labels;
  std::vector<Value> items;
  for (const auto& [name, item] : keywords) {
    labels.push_back(represent(e, text_value(name)).type->text + ": ");
    items.push_back(item);
  }
  return list_items(e, "{", items, "}", labels);
}

Value represent_range(Emitter& e, const Value& range) {
  const std::array parts{int_value(range.leaves[0]), int_value(range.leaves[1]), int_value(range.leaves[2])};
  return e.choose(
      e.eq(range.leaves[2], e.i64(1)), [&] { return list_items(e, "range(", std::span(parts).first(2), ")"); },
      [&] { return list_items(e, "range(", parts, ")"); });
}

/// Absent for anything but a list, a dict, a view of one, or a set.
Value represent_container(Emitter& e, const Value& container) {
  const std::string name = class_name(container.type);
  auto listed = [&](std::string opening, const Value& iterable, const char* closing) {
    const Value items = join_each(e, text_value(", "), iterable, [&](const Value& item) {
      if (name != "dict") return represent(e, item);
      return concatenate(e, std::array{represent(e, item.items()[0]), text_value(": "), represent(e, item.items()[1])});
    });
    return concatenate(e, std::array{text_value(std::move(opening)), items, text_value(closing)});
  };
  if (name == "list") return listed("[", container, "]");
  if (name == "dict") return listed("{", call_method(e, container, "items", {}), "}");
  if (name.starts_with("dict_")) return listed(name + "([", container, "])");
  if (name != "set" && name != "frozenset") return {};
  return e.choose(
      truth(e, container),
      [&] { return name == "set" ? listed("{", container, "}") : listed("frozenset({", container, "})"); },
      [&] { return text_value(name + "()"); });
}

/// `str` or `repr` of what is neither a number nor a string.
Value compose_text(Emitter& e, const Value& value, char conversion) {
  switch (value.kind()) {
  case Kind::enumeration: return enum_text(e, value, function_for(conversion));
  case Kind::tuple: return represent_tuple(e, value);
  case Kind::range: return represent_range(e, value);
  case Kind::slice: return list_items(e, "slice(", value.items(), ")");
  case Kind::error:
  case Kind::object: return call_host(e, e.host.import(function_for(conversion)), {{value}}, string_type());
  default: break;
  }
  if (const auto* display = value.payload<ListDisplay>()) return list_items(e, "[", display->items, "]");
  if (const auto* display = value.payload<KeywordDisplay>()) return represent_keywords(e, display->items);
  Value text = conversion == 's' ? try_method(e, value, "__str__", {}) : Value{};
  if (!text) text = try_method(e, value, "__repr__", {});
  if (!text) text = represent_container(e, value);
  if (!is_string(text.type) && !text.is(Kind::never))
    e.refuse(cat("cannot make text of ", describe(value.type), " in compiled code"), "print() can show it.");
  return text;
}

bool is_precompiled(const Type& type) { return is_number(type) || is_string(type) || is_binary(type); }

/// The words of a Formattable, as a tuple. Those that it does not need are constant zeros.
Value words_of(Emitter& e, const Value& value) {
  using enum Formattable::Kind;
  if (value.is(Kind::optional)) return choose_present(e, value, [&](const Value& item) { return words_of(e, item); });
  std::array words{int_value(e.i64(0)), int_value(e.i64(0)), int_value(e.i64(0)), e.placeholder(string_type()),
                   e.placeholder(string_type())};
  auto& [header, first, second, text, representation] = words;
  const bool is_member = value.is(Kind::enumeration);
  const Value number = is_member ? as_plain_number(e, value) : value;
  if (!is_precompiled(value.type)) {
    representation = widen(e, represent(e, value), string_type());
    const bool has_one_text =
        value.is(Kind::tuple) || class_name(value.type) == "list" || class_name(value.type) == "dict";
    text = has_one_text ? representation : widen(e, convert_to_text(e, value, 's'), string_type());
  } else if (!is_number(value.type)) {
    text.leaves = {string_reference(e, value)};
  }
  if (!is_number(number.type)) {
    header.leaves = {e.i64(Formattable::header(is_precompiled(value.type) ? string : is_member ? label : object))};
    return tuple_value(words);
  }
  const Type& type = number.type;
  const Value wide = cast_number(e, number, is_integral(type) ? types::int64() : types::python_complex());
  first.leaves = {e.convert(Op::bitcast, wide.leaf(), Rep::i64)};
  if (number.is(Kind::complex)) second.leaves = {e.convert(Op::bitcast, wide.leaves[1], Rep::i64)};
  const Formattable::Kind kind = number.is(Kind::boolean)    ? boolean
                                 : number.is(Kind::floating) ? real
                                 : number.is(Kind::complex)  ? complex
                                 : type->is_signed           ? signed_
                                                             : unsigned_;
  // Whether an enum that derives from int is formatted as a number depends on its bases and on the version of Python.
  const Value model = is_member ? members_of(e, value)[0] : Value{};
  const bool formats_as_name =
      is_member && evaluate(e, "builtins.format", {&model, 1}) != evaluate(e, "builtins.format", model.items());
  header.leaves = {
      e.i64(Formattable::header(kind, type->origin == Origin::python ? 0 : type->bits, is_member, formats_as_name))};
  return tuple_value(words);
}

Value call_on(Emitter& e, const char* native, const Value& value, ir::Value argument) {
  const Formattables laid_out(e, {&value, 1});
  return call_for_reference(e, native, string_type(), {laid_out.address, argument}, laid_out.kept);
}

} // namespace

Formattables::Formattables(Emitter& e, std::span<const Value> values)
    : address(e.stack_slot(static_cast<int64_t>(sizeof(Formattable) * std::max<size_t>(values.size(), 1)))) {
  int64_t offset = 0;
  for (const Value& value : values) {
    const size_t needed = value.is(Kind::complex) ? 3 : is_string(value.type) ? 1 : 2;
    for (size_t k = 0; ir::Value word : words_of(e, value).leaves) {
      if (k++ < needed || !e.function().is_constant(word)) {
        if (e.rep(word) == Rep::ref) word = e.convert(Op::bitcast, kept.emplace_back(word), Rep::ptr);
        e.store(e.offset(address, offset), e.zero(Rep::ref), word);
      }
      offset += sizeof(uint64_t);
    }
  }
}

Value convert_to_text(Emitter& e, const Value& value, char conversion) {
  if (value.is(Kind::never) || value.is(Kind::conflict)) return present(e, value);
  if (value.is(Kind::optional))
    return choose_present(e, value, [&](const Value& item) { return convert_to_text(e, item, conversion); });
  if (conversion == 's' && is_string(value.type)) return value;
  if (Value known = fold(e, function_for(conversion), {&value, 1})) return known;
  if (value.is(Kind::integer) && !is_uint64(value.type) && (conversion == 's' || value.type->origin == Origin::python))
    return call_for_reference(e, "string_of_integer", string_type(), {as_index(e, value)});
  if (is_precompiled(value.type) || conversion == 'a') return call_on(e, "convert_value", value, e.i64(conversion));
  return compose_text(e, value, conversion);
}

Value format_as_text(Emitter& e, const Value& value, const Value& specification) {
  if (value.is(Kind::never) || specification.is(Kind::never)) return {types::never()};
  if (specification && !is_string(specification.type))
    e.refuse(cat("a format specification must be a str, not ", describe(specification.type)));
  if (Value known = fold(e, "builtins.format", std::array{value, specification})) return known;
  if (value.is(Kind::enumeration) && !value.type->is_signed)
    return format_as_text(e, enum_text(e, value, "builtins.format"), specification);
  if (Value own = value.is(Kind::family) || value.is(Kind::object)
                      ? try_method(e, value, "__format__", {{specification ? specification : text_value("")}})
                      : Value{})
    return own;
  const bool is_plain = !specification || specification == text_value("");
  if (is_plain && value.kind() != Kind::floating && value.kind() != Kind::complex &&
      value.kind() != Kind::enumeration && value.kind() != Kind::optional)
    return convert_to_text(e, value, 's');
  return call_on(e, "format_value", value, reference_or_null(e, specification));
}

} // namespace jitney::frontend
