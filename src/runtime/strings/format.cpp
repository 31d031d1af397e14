// `format` and its specifications.

#include "runtime/strings/format.h"

#include "runtime/natives.h"
#include "support/text.h"

#include <algorithm>
#include <climits>
#include <langinfo.h>

namespace jitney::runtime {
namespace {

using Kind = Formattable::Kind;

bool is_among(char32_t code, std::string_view choices) {
  for (const char choice : choices)
    if (code == static_cast<char32_t>(choice)) return true;
  return false;
}

void require(bool condition, const char* problem) {
  if (!condition) fail("ValueError", problem);
}

/// The grammar is [[fill]align][sign][z][#][0][width][grouping][.[precision][grouping]][type].
Specification parse(Text text, bool is_number) {
  Specification parsed;
  int64_t at = 0;
  auto take = [&](std::string_view choices) {
    return at < text.size && is_among(text[at], choices) ? static_cast<char>(text[at++]) : '\0';
  };
  const bool has_fill = text.size >= 2 && is_among(text[1], "<>=^");
  if (has_fill) parsed.fill = text[at++];
  parsed.align = take("<>=^");
  parsed.sign = take("+- ");
  parsed.drops_sign_of_zero = take("z") != 0;
  parsed.is_alternate = take("#") != 0;
  if (!has_fill && take("0")) {
    parsed.fill = '0';
    if (!parsed.align && is_number) parsed.align = '=';
  }
  parsed.width = read_count(text, at);
  parsed.grouping = take(",_");
  if (take(".")) {
    parsed.precision = read_count(text, at);
    parsed.fraction_grouping = take(",_");
    require(parsed.precision >= 0 || parsed.fraction_grouping, "Format specifier missing precision");
  }
  if (at < text.size) parsed.type = text[at++];
  if (at < text.size) fail("ValueError", cat("Invalid format specifier '", utf8_of(text), "'"));
  if (const char32_t type = parsed.type ? parsed.type
                            : is_number ? 'd'
                                        : 's';
      (parsed.grouping && !is_among(type, parsed.grouping == '_' ? "deEfFgG%boxX" : "deEfFgG%")) ||
      (parsed.fraction_grouping && type == 'n'))
    fail("ValueError", cat("Cannot specify a separator with '", utf8_of(string_of_character(type)->text()), "'."));
  return parsed;
}

void require_type(const Specification& specification, std::string_view choices, const char* class_name) {
  if (specification.type != 0 && !is_among(specification.type, choices))
    fail("ValueError", cat("Unknown format code '", utf8_of(string_of_character(specification.type)->text()),
                           "' for object of type '", class_name, "'"));
}

void format_integer(Writer& writer, const Formattable& integer, const Specification& specification) {
  require_type(specification, "bcdoxX", "int");
  require(specification.precision < 0, "Precision not allowed in integer format specifier");
  require(!specification.drops_sign_of_zero, "Negative zero coercion (z) not allowed in integer format specifier");
  if (specification.type != 'c') return write_integer(writer, integer, specification);
  require(!specification.sign, "Sign not allowed with integer format specifier 'c'");
  require(!specification.is_alternate, "Alternate form (#) not allowed with integer format specifier 'c'");
  write_padded(writer, string_of_character(character_code(integer))->text(), specification, '>');
}

void format_number(Writer& writer, const Formattable& number, Specification specification) {
  if (specification.type == 'n') {
    if (*nl_langinfo(THOUSEP) != 0 || std::string_view(nl_langinfo(RADIXCHAR)) != ".")
      fail_at_limit("NotImplementedError", "compiled code supports the format type 'n' only in the C locale");
    specification.type = number.is_integer() ? 'd' : 'g';
  }
  if (number.is_integer() && !is_among(specification.type, "eEfFgG%"))
    return format_integer(writer, number, specification);
  if (number.kind != Kind::complex) {
    require_type(specification, "eEfFgG%", "float");
    require(specification.precision <= INT_MAX, "precision too big");
    return write_real(writer, number.as_real(), specification);
  }
  require_type(specification, "eEfFgG", "complex");
  require(specification.precision <= INT_MAX, "precision too big");
  require(specification.fill != '0', "Zero padding is not allowed in complex format specifier");
  require(specification.align != '=', "Alignment flag is not allowed in complex format specifier");
  write_complex(writer, number.real, number.imaginary, specification);
}

/// `specification` may be null.
String* format_value(const Formattable* value, const String* specification) {
  return written(Flavour::str, [&](Writer& writer) {
    write_formatted(writer, *value, specification ? specification->text() : Text(""));
  });
}
JITNEY_NATIVE(format_value);

} // namespace

int64_t read_count(Text text, int64_t& position) {
  int64_t count = -1;
  for (; position < text.size && text[position] - '0' < 10; ++position) {
    require(count < INT64_MAX / 10, "Too many decimal digits in format string");
    count = (10 * std::max<int64_t>(count, 0)) + (text[position] - '0');
  }
  return count;
}

char32_t character_code(const Formattable& integer, char32_t limit) {
  if (integer.integer >= limit)
    fail("OverflowError", cat("%c arg not in range(", limit == 256 ? "256" : "0x110000", ")"));
  return integer.integer;
}

void write_padded(Writer& writer, Text text, const Specification& specification, char default_align) {
  const char align = specification.align ? specification.align : default_align;
  const int64_t margin = std::max<int64_t>(specification.width - text.size, 0);
  const int64_t before = align == '<' ? 0 : align == '^' ? margin / 2 : margin;
  writer.repeat(specification.fill, before);
  writer.add(text);
  writer.repeat(specification.fill, margin - before);
}

void write_formatted(Writer& writer, Text text, Text given) {
  if (given.size == 0) return writer.add(text);
  const Specification specification = parse(given, false);
  require_type(specification, "s", "str");
  require(!specification.sign && !specification.drops_sign_of_zero, "Sign not allowed in string format specifier");
  require(!specification.is_alternate, "Alternate form (#) not allowed in string format specifier");
  require(specification.align != '=', "'=' alignment not allowed in string format specifier");
  write_padded(writer, specification.precision < 0 ? text : text.part(0, std::min(specification.precision, text.size)),
               specification, '<');
}

void write_formatted(Writer& writer, const Formattable& value, Text specification) {
  const bool is_text = value.formats_as_name || value.kind == Kind::label ||
                       (value.kind == Kind::string && value.text->flavour == Flavour::str);
  if (is_text) return write_formatted(writer, value.text->text(), specification);
  const bool is_number = value.kind <= Kind::complex;
  // NumPy's scalars are formatted as the Python numbers that they convert to.
  if (is_number && (specification.size > 0 || value.kind != Kind::boolean))
    return format_number(writer, value, specification.size > 0 ? parse(specification, true) : Specification{});
  if (specification.size > 0) fail("TypeError", "unsupported format string passed to __format__ of this type");
  write_converted(writer, value, 's');
}

} // namespace jitney::runtime
