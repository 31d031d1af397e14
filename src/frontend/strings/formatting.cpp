// f-strings, `%`, `str.format`, and the builtins that turn values into text and text into numbers.

#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/operations.h"
#include "frontend/strings/natives.h"
#include "frontend/strings/showing.h"
#include "support/text.h"

#include <array>
#include <set>

namespace jitney::frontend {
namespace {

using ir::Rep;

/// Templates are read at run time, even constant ones: that costs little, and compiles to a single call.
Value fill_template(Emitter& e, const char* native, const Value& text, std::vector<Value> values,
                    const Keywords& named) {
  const int64_t positional = std::ssize(values);
  for (const auto& [name, value] : named) values.insert(values.end(), {text_value(name), value});
  const Formattables laid_out(e, values);
  return call_for_reference(e, native, result_type(text.type),
                            {string_reference(e, text), laid_out.address, e.i64(positional), e.i64(std::ssize(named))},
                            laid_out.kept);
}

const std::string& constant_template(Emitter& e, const Value& text) {
  if (!text.is(Kind::text)) e.refuse("a template that is filled from a dict must be a constant str");
  return text.type->text;
}

Value percent(Emitter& e, Args args) {
  if (Value known = fold(e, "operator.mod", args)) return known;
  Keywords named;
  if (args[1].payload<KeywordDisplay>() || class_name(args[1].type) == "dict") {
    const std::string& text = constant_template(e, args[0]);
    for (size_t at = text.find('%'); at != std::string::npos; at = text.find('%', at + 2))
      if (text[at + 1] == '(') {
        const std::string key = text.substr(at + 2, text.find(')', at) - at - 2);
        named.emplace_back(key, get_item(e, args[1], text_value(key)));
      }
  }
  std::vector<Value> values = args[1].is(Kind::tuple) ? args[1].items() : std::vector{args[1]};
  if (!named.empty()) values.clear();
  return fill_template(e, "format_with_percent", args[0], std::move(values), named);
}

/// What comes before the `!` or `:` of each field.
std::set<std::string> field_names(const std::string& text) {
  std::set<std::string> names;
  for (size_t at = text.find('{'); at != std::string::npos; at = text.find('{', at)) {
    const size_t start = ++at;
    if (text[at] == '{') {
      ++at;
      continue;
    }
    while ((at = text.find_first_of("{}!:[", at)) != std::string::npos && text[at] == '[') at = text.find(']', at);
    names.insert(text.substr(start, at - start));
  }
  return names;
}

/// Nothing unless the text is a number.
std::optional<int64_t> as_position(const std::string& text) {
  const bool is_number = !text.empty() && text.size() < 19 && text.find_first_not_of("0123456789") == std::string::npos;
  return is_number ? std::optional(std::stoll(text)) : std::nullopt;
}

std::string head_of(const std::string& field) { return field.substr(0, field.find_first_of(".[")); }

/// Follows the attributes and items of a field like "point.x" or "0[1]".
Value follow_field(Emitter& e, Value value, const std::string& field) {
  for (size_t at = head_of(field).size(); at < field.size();) {
    const bool is_item = field[at] == '[';
    const size_t end = std::min(field.find_first_of(is_item ? "]" : ".[", at + 1), field.size());
    const std::string key = field.substr(at + 1, end - at - 1);
    const std::optional<int64_t> position = as_position(key);
    value = is_item ? get_item(e, value, position ? int_value(e.i64(*position)) : text_value(key))
                    : get_attribute(e, value, key);
    at = end + is_item;
  }
  return value;
}

Value format_method(Emitter& e, Args args) {
  const Value text = present(e, args[0]);
  if (!is_string(text.type)) return {};
  std::vector<Value> values = args[1].items();
  Keywords named = spread_keywords(e, args[2]);
  std::vector<Value> all{text};
  all.insert(all.end(), values.begin(), values.end());
  if (Value known = named.empty() ? fold(e, "str.format", all) : Value{}) return known;
  const std::set<std::string> fields = text.is(Kind::text) ? field_names(text.type->text) : std::set<std::string>{};
  Keywords followed;
  auto follow_fields_of = [&](Value& argument, const std::string& head) {
    const size_t before = followed.size();
    for (const std::string& field : fields)
      if (field != head && head_of(field) == head) followed.emplace_back(field, follow_field(e, argument, field));
    // Only its parts are shown, so it need not have a text of its own.
    if (followed.size() > before && !fields.contains(head)) argument = none_value();
  };
  for (size_t k = 0; k < values.size(); ++k) follow_fields_of(values[k], std::to_string(k));
  for (auto& [name, value] : named) follow_fields_of(value, name);
  named.insert(named.end(), followed.begin(), followed.end());
  return fill_template(e, "format_with_braces", text, std::move(values), named);
}

Value format_map(Emitter& e, Args args) {
  Keywords named;
  for (const std::string& field : field_names(constant_template(e, args[0])))
    named.emplace_back(field, follow_field(e, get_item(e, args[1], text_value(head_of(field))), field));
  return fill_template(e, "format_with_braces", args[0], {}, named);
}

Value parse(Emitter& e, const char* native, const Type& type, std::vector<ir::Value> arguments) {
  const ir::Value slot = e.stack_slot(2 * sizeof(double));
  arguments.insert(arguments.begin(), slot);
  e.check_native(e.call_native(native, Rep::i1, std::move(arguments)));
  Value number{type};
  for (const Rep rep : type->leaves)
    number.leaves.push_back(e.load(rep, e.offset(slot, std::ssize(number.leaves) * byte_size(rep)), e.zero(Rep::ref)));
  return number;
}

void add_parsers(Library& library, const std::string& owner) {
  library.add(owner + ".__int__", "self, base=", [](Emitter& e, Args args) {
    if (Value known = fold(e, "builtins.int", args)) return known;
    return parse(e, "parse_int", types::python_int(),
                 {string_reference(e, args[0]), args[1] ? as_index(e, args[1], "the base") : e.i64(10)});
  });
  library.add(owner + ".__float__", "self", [](Emitter& e, Args args) {
    if (Value known = fold(e, "builtins.float", args)) return known;
    return parse(e, "parse_float", types::python_float(), {string_reference(e, args[0])});
  });
}

Value make_str(Emitter& e, Args args) {
  if (!args[0]) return text_value("");
  if (!args[1] && !args[2]) return convert_to_text(e, args[0], 's');
  return call_method(e, args[0], "decode",
                     {{args[1] ? args[1] : text_value("utf-8"), args[2] ? args[2] : text_value("strict")}});
}

const LibraryPart formatting([](Library& library) {
  library.add("syntax.build_string", "argument, inputs",
              [](Emitter& e, Args args) { return concatenate(e, args[1].items()); });
  library.add("syntax.convert_value", "argument, inputs", [](Emitter& e, Args args) {
    return convert_to_text(e, args[1].items()[0], static_cast<char>(e.known_integer(args[0]).value_or('s')));
  });
  library.add("syntax.format_value", "argument, inputs", [](Emitter& e, Args args) {
    const std::vector<Value> inputs = args[1].items();
    return format_as_text(e, inputs[0], inputs.size() > 1 ? inputs[1] : Value{});
  });

  for (const std::string owner : string_classes) {
    library.add_keeping_optionals(owner + ".__mod__", "self, values", percent);
    add_parsers(library, owner);
  }
  library.add("str.__complex__", "self", [](Emitter& e, Args args) {
    return parse(e, "parse_complex", types::python_complex(), {string_reference(e, args[0])});
  });
  library.add_keeping_optionals("str.format", "self, *args, **kwargs", format_method);
  library.add("str.format_map", "self, mapping", format_map);

  library.add_keeping_optionals("builtins.str", "object=, encoding=, errors=", make_str);
  for (const char* name : {"repr", "ascii"})
    library.add_keeping_optionals(cat("builtins.", name), "obj",
                                  [name](Emitter& e, Args args) { return convert_to_text(e, args[0], name[0]); });
  library.add_keeping_optionals("builtins.format", "value, format_spec=", [](Emitter& e, Args args) {
    return format_as_text(e, args[0], args[1]);
  });
  for (const auto& [name, type] : {std::pair{"bin", 'b'}, {"oct", 'o'}, {"hex", 'x'}})
    library.add(cat("builtins.", name), "number", [letter = type](Emitter& e, Args args) {
      const Value number = as_plain_number(e, args[0]);
      if (!is_integral(number.type)) return Value{};
      return call_for_reference(
          e, "string_in_base", string_type(),
          {cast_number(e, number, types::int64()).leaf(), e.i64(number.type->is_signed), e.i64(letter)});
    });
});

} // namespace
} // namespace jitney::frontend
