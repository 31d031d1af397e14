// The methods of str, bytes and bytearray, which are all precompiled.

#include "frontend/containers/list.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/operations.h"
#include "frontend/strings/natives.h"
#include "runtime/strings/modes.h"
#include "runtime/strings/unicode.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using ir::Op;
using ir::Rep;
using runtime::Recasing;
namespace unicode = runtime::unicode;

enum class Result : uint8_t { string, list, count, position, truth };

/// A method that is one call of a native function: with the string, the arguments, and then the mode if there is one.
struct Method {
  const char* name;
  const char* parameters;
  /// A letter for each parameter after `self`: s a string, o a string or None, n a string or a byte, b where a range
  /// begins, e where it ends, i an int that is -1 by default, t one that is 8, and f a flag.
  std::string_view forms;
  Result result;
  const char* native;
  int mode = -1;
};

constexpr Method recasing(const char* name, Recasing how) {
  return {name, "self", "", Result::string, "string_recase", static_cast<int>(how)};
}

constexpr Method test(const char* name, int properties) {
  return {name, "self", "", Result::truth, "string_is", properties};
}

constexpr Method shared_methods[] = {
    {"find", "self, sub, start=, end=", "nbe", Result::count, "string_find", 0},
    {"rfind", "self, sub, start=, end=", "nbe", Result::count, "string_find", 1},
    {"index", "self, sub, start=, end=", "nbe", Result::position, "string_find", 0},
    {"rindex", "self, sub, start=, end=", "nbe", Result::position, "string_find", 1},
    {"count", "self, sub, start=, end=", "nbe", Result::count, "string_count"},
    {"startswith", "self, prefix, start=, end=", "sbe", Result::truth, "string_has_affix", 0},
    {"endswith", "self, suffix, start=, end=", "sbe", Result::truth, "string_has_affix", 1},
    {"strip", "self, chars=", "o", Result::string, "string_strip", runtime::both_sides},
    {"lstrip", "self, chars=", "o", Result::string, "string_strip", runtime::left_side},
    {"rstrip", "self, chars=", "o", Result::string, "string_strip", runtime::right_side},
    {"removeprefix", "self, prefix", "s", Result::string, "string_remove_affix", runtime::left_side},
    {"removesuffix", "self, suffix", "s", Result::string, "string_remove_affix", runtime::right_side},
    {"center", "self, width, fillchar=", "io", Result::string, "string_pad", runtime::both_sides},
    {"ljust", "self, width, fillchar=", "io", Result::string, "string_pad", runtime::right_side},
    {"rjust", "self, width, fillchar=", "io", Result::string, "string_pad", runtime::left_side},
    {"zfill", "self, width", "i", Result::string, "string_zfill"},
    {"expandtabs", "self, tabsize=", "t", Result::string, "string_expand_tabs"},
    {"replace", "self, old, new, count=", "ssi", Result::string, "string_replace"},
    {"split", "self, sep=, maxsplit=", "oi", Result::list, "string_split", 0},
    {"rsplit", "self, sep=, maxsplit=", "oi", Result::list, "string_split", 1},
    {"splitlines", "self, keepends=", "f", Result::list, "string_split_lines"},
    recasing("lower", Recasing::lower),
    recasing("upper", Recasing::upper),
    recasing("swapcase", Recasing::swap),
    recasing("capitalize", Recasing::capitalize),
    recasing("title", Recasing::title),
    test("isalpha", unicode::alphabetic),
    test("isalnum", unicode::alphanumeric),
    test("isascii", unicode::ascii),
    test("isdigit", unicode::digit),
    test("isspace", unicode::space),
    test("islower", unicode::lower),
    test("isupper", unicode::upper),
    test("istitle", unicode::upper | unicode::title),
};

constexpr Method str_methods[] = {
    recasing("casefold", Recasing::fold),
    test("isdecimal", unicode::decimal),
    test("isnumeric", unicode::numeric),
    test("isprintable", unicode::printable),
    test("isidentifier", unicode::starts_identifier),
};

constexpr Method binary_translate{"translate", "self, table, delete=", "oo", Result::string, "bytes_translate"};

ir::Value string_argument(Emitter& e, const char* method, const Value& self, const Value& given, bool may_be_none) {
  const Value value = may_be_none ? given : present(e, given);
  if (const Type& type = value.is(Kind::optional) ? value.type->items[0] : value.type;
      (value.is_given() || !may_be_none) && !go_together(self.type, type))
    e.refuse(cat(class_name(self.type), ".", method, "() needs ", is_string(self.type) ? "a str" : "bytes", ", not ",
                 describe(type)));
  return reference_or_null(e, value);
}

ir::Value native_argument(Emitter& e, const Method& method, char form, const Value& self, const Value& given) {
  switch (form) {
  case 'b': return index_or(e, given, 0);
  case 'e': return index_or(e, given, INT64_MAX);
  case 'i': return given ? as_index(e, given, "this argument") : e.i64(-1);
  case 't': return given ? as_index(e, given, "the tab size") : e.i64(8);
  case 'f': return given ? e.convert(Op::zext, truth(e, given), Rep::i64) : e.i64(0);
  default:
    if (form == 'n' && is_binary(self.type) && is_integral(given.type))
      return character_value(e, as_byte(e, given)).leaf();
    return string_argument(e, method.name, self, given, form == 'o');
  }
}

Value call_precompiled(Emitter& e, const Method& method, Args args) {
  const Value& self = args[0];
  if (Value known =
          self.is(Kind::text) && method.result != Result::list ? fold(e, cat("str.", method.name), args) : Value{})
    return known;
  if (method.result == Result::truth && !method.forms.empty() && args[1].is(Kind::tuple)) {
    ir::Value any = e.i1(false);
    for (const Value& affix : args[1].items())
      any = e.either(any, call_precompiled(e, method, std::array{self, affix, args[2], args[3]}).leaf());
    return bool_value(any);
  }
  if (const ir::Value code =
          method.result == Result::truth && method.forms.empty() ? known_character(e, self) : ir::Value{}) {
    const ir::Value properties = e.call_native("character_properties", Rep::i64, {code}, ir::partial);
    return bool_value(e.ne(e.both(properties, e.i64(method.mode)), e.i64(0)));
  }
  std::vector<ir::Value> arguments{string_reference(e, self)};
  for (const char form : method.forms)
    arguments.push_back(native_argument(e, method, form, self, args[arguments.size()]));
  if (method.mode >= 0) arguments.push_back(e.i64(method.mode));
  const Type& piece = result_type(self.type);
  if (method.result == Result::string) return call_for_reference(e, method.native, piece, std::move(arguments));
  if (method.result == Result::list)
    return adopt_list(e, call_for_reference(e, method.native, list_family.of({piece}), std::move(arguments)));
  if (method.result == Result::truth)
    return bool_value(e.call_native(method.native, Rep::i1, std::move(arguments), ir::reads));
  const ir::Value found = e.call_native(method.native, Rep::i64, std::move(arguments), ir::reads);
  if (method.result == Result::position) e.check(e.at_most(e.i64(0), found), "ValueError", "substring not found");
  return int_value(found);
}

Value partition(Emitter& e, Args args, bool from_right) {
  const Value& self = args[0];
  if (Value known = fold(e, from_right ? "str.rpartition" : "str.partition", args)) return known;
  string_argument(e, "partition", self, args[1], false);
  const ir::Value separator = string_length(e, args[1]);
  e.check(e.ne(separator, e.i64(0)), "ValueError", "empty separator");
  const ir::Value size = string_length(e, self);
  const ir::Value found = call_method(e, self, from_right ? "rfind" : "find", {{args[1]}}).leaf();
  const ir::Value is_missing = e.less(found, e.i64(0));
  const ir::Value start = e.select(is_missing, from_right ? e.i64(0) : size, found);
  const ir::Value stop = e.select(is_missing, start, e.add(found, separator));
  const ir::Value reference = string_reference(e, self);
  auto part = [&](ir::Value from, ir::Value to) {
    return call_for_reference(e, "substring", result_type(self.type), {reference, from, to});
  };
  return tuple_value({part(e.i64(0), start), part(start, stop), part(stop, size)});
}

Value join_static(Emitter& e, const Value& separator, std::span<const Value> parts) {
  const ir::Value slots = e.stack_slot(static_cast<int64_t>(sizeof(void*) * (parts.size() + 1)));
  std::vector<ir::Value> kept;
  for (const Value& part : parts) {
    kept.push_back(separator ? string_argument(e, "join", separator, part, false) : string_reference(e, part));
    e.store(e.offset(slots, static_cast<int64_t>(sizeof(void*) * (kept.size() - 1))), e.zero(Rep::ref),
            e.convert(Op::bitcast, kept.back(), Rep::ptr));
  }
  return call_for_reference(e, "string_join", separator ? result_type(separator.type) : string_type(),
                            {reference_or_null(e, separator), slots, e.i64(std::ssize(parts))}, kept);
}

Value join(Emitter& e, Args args) {
  const Value& separator = args[0];
  if (Value known = fold(e, "str.join", args)) return known;
  if (is_list(args[1].type) && go_together(separator.type, args[1].type->items[0]))
    return call_for_reference(e, "string_join_list", result_type(separator.type),
                              {string_reference(e, separator), args[1].leaf()});
  return join_each(e, separator, args[1], [](const Value& item) { return item; });
}

Value translate(Emitter& e, Args args) {
  const Value mapping = as_real(e, present(e, args[1]));
  const ir::Value table = e.call_native("begin_translation", Rep::ref, {}, ir::allocates);
  auto replacement_for = [&](const Value& value) {
    if (value.is(Kind::none)) return e.placeholder(string_type());
    return widen(e, is_string(value.type) ? value : call_library(e, "builtins.chr", {{value}}), string_type());
  };
  for_each(e, call_method(e, mapping, "items", {}), [&](const Value& entry) {
    if (entry.is(Kind::never)) return;
    const Value value = entry.items()[1];
    const Value replacement = value.is(Kind::optional)
                                  ? e.choose(
                                        value.leaf(), [&] { return replacement_for(value.items()[0]); },
                                        [&] { return replacement_for(none_value()); })
                                  : replacement_for(value);
    e.check_native(
        e.call_native("add_translation", Rep::i1,
                      {table, as_index(e, entry.items()[0], "the key of a translation"), replacement.leaf()}));
  });
  return call_for_reference(e, "string_translate", string_type(), {string_reference(e, args[0]), table},
                            mapping.leaves);
}

/// A method can also be called through its class, as in `map(str.strip, lines)`, and then `self` may be anything.
void add_method(Library& library, const std::string& owner, const char* name, const char* parameters,
                const Implementation& implementation) {
  library.add_keeping_optionals(cat(owner, ".", name), parameters, [=](Emitter& e, Args args) {
    std::vector<Value> given(args.begin(), args.end());
    given[0] = present(e, given[0]);
    for (const Value& value : given)
      if (value.is(Kind::never) || value.is(Kind::conflict)) return present(e, value);
    return class_name(given[0].type) == owner ? implementation(e, given) : Value{};
  });
}

const LibraryPart string_methods([](Library& library) {
  auto add = [&](const char* owner, const Method& method) {
    add_method(library, owner, method.name, method.parameters,
               [&method](Emitter& e, Args args) { return call_precompiled(e, method, args); });
  };
  for (const char* owner : string_classes) {
    for (const Method& method : shared_methods) add(owner, method);
    add_method(library, owner, "join", "self, iterable", join);
    for (const bool from_right : {false, true})
      add_method(library, owner, from_right ? "rpartition" : "partition", "self, sep", [=](Emitter& e, Args args) {
        return partition(e, std::array{args[0], present(e, args[1])}, from_right);
      });
  }
  for (const Method& method : str_methods) add("str", method);
  add_method(library, "str", "translate", "self, table", translate);
  add("bytes", binary_translate);
  add("bytearray", binary_translate);
});

} // namespace

Value concatenate(Emitter& e, std::span<const Value> parts) {
  std::vector<Value> merged;
  for (const Value& part : parts)
    if (part.is(Kind::never))
      return part;
    else if (part.is(Kind::text) && !merged.empty() && merged.back().is(Kind::text))
      merged.back() = text_value(merged.back().type->text + part.type->text);
    else
      merged.push_back(part);
  return merged.empty() ? text_value("") : merged.size() == 1 ? merged[0] : join_static(e, {}, merged);
}

Value join_each(Emitter& e, const Value& separator, const Value& iterable, FunctionRef<Value(const Value&)> shown) {
  if (std::optional<std::vector<Value>> items = static_items(iterable)) {
    for (Value& item : *items) item = shown(item);
    return join_static(e, separator, *items);
  }
  const ir::Value between = string_reference(e, separator);
  const ir::Value joiner = e.call_native("begin_joining", Rep::ref, {}, ir::allocates);
  for_each(e, iterable, [&](const Value& item) {
    if (item.is(Kind::never)) return;
    const ir::Value part = string_argument(e, "join", separator, shown(item), false);
    e.check_native(e.call_native("join_another", Rep::i1, {joiner, between, part}));
  });
  return call_for_reference(e, "finish_joining", result_type(separator.type), {joiner, between});
}

} // namespace jitney::frontend
