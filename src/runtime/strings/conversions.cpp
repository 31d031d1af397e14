// `str`, `repr` and `ascii`.

#include "runtime/natives.h"
#include "runtime/strings/format.h"
#include "runtime/strings/quoting.h"
#include "runtime/strings/search.h"
#include "runtime/strings/unicode.h"
#include "support/text.h"

namespace jitney::runtime {
namespace {

using Kind = Formattable::Kind;

void write_escape(Writer& writer, char32_t code) {
  const int digits = 2 * String::width_for(code);
  writer.add('\\');
  writer.add(digits == 2 ? 'x' : digits == 4 ? 'u' : 'U');
  for (int k = digits - 1; k >= 0; --k) writer.add("0123456789abcdef"[(code >> (4 * k)) & 15]);
}

void write_quoted(Writer& writer, const String& string) {
  const Text text = string.text();
  auto has = [&](std::string_view quote) { return Needle(Text(quote), text.width).find(text) >= 0; };
  const char32_t quote = has("'") && !has("\"") ? '"' : '\'';
  const bool is_bytearray = string.flavour == Flavour::bytearray;
  if (string.flavour != Flavour::str) writer.add(is_bytearray ? "bytearray(b" : "b");
  writer.add(quote);
  const char32_t escaped_quote = is_bytearray && bytearrays_always_escape_apostrophes ? '\'' : quote;
  int64_t copied = 0;
  text.visit([&](const auto* codes) {
    for (int64_t k = 0; k < text.size; ++k) {
      const char32_t code = codes[k];
      const bool is_printable = (unicode::properties_of(code, string.flavour) & unicode::printable) != 0;
      if (is_printable && code != escaped_quote && code != '\\') continue;
      writer.add(text.part(std::exchange(copied, k + 1), k));
      if (const char32_t letter = is_printable   ? code
                                  : code == '\t' ? 't'
                                  : code == '\n' ? 'n'
                                  : code == '\r' ? 'r'
                                                 : 0) {
        writer.add('\\');
        writer.add(letter);
      } else {
        write_escape(writer, code);
      }
    }
  });
  writer.add(text.part(copied, text.size));
  writer.add(quote);
  if (is_bytearray) writer.add(')');
}

void write_number(Writer& writer, const Formattable& number) {
  const bool is_complex = number.kind == Kind::complex;
  if (number.kind == Kind::boolean)
    writer.add(number.integer ? "True" : "False");
  else if (number.is_integer())
    write_integer(writer, number, {});
  else if (number.numpy_bits != 0 && number.numpy_bits < (is_complex ? 128 : 64))
    write_narrow(writer, number);
  else if (is_complex)
    write_complex(writer, number.real, number.imaginary, {});
  else
    write_real(writer, number.real, {});
}

void represent_numpy_number(Writer& writer, const Formattable& number) {
  if (number.kind == Kind::boolean) return writer.add(number.integer ? "np.True_" : "np.False_");
  constexpr const char* stems[] = {"", "np.int", "np.uint", "np.float", "np.complex"};
  writer.add(cat(stems[static_cast<int>(number.kind)], number.numpy_bits));
  Writer plain;
  write_number(plain, number);
  const bool needs_brackets = plain.text()[0] != '(';
  writer.repeat('(', needs_brackets);
  writer.add(plain.text());
  writer.repeat(')', needs_brackets);
}

bool needs_only_quotes(const String& string) {
  if (!string.is_ascii || string.flavour != Flavour::str) return false;
  bool is_plain = true;
  for (const char code : string.text().bytes()) is_plain &= code >= ' ' && code != 0x7F && code != '\'' && code != '\\';
  return is_plain;
}

String* convert_value(const Formattable* value, int64_t conversion) {
  if (conversion != 's' && value->kind == Kind::string && needs_only_quotes(*value->text)) {
    const String* quote = string_of_character('\'');
    const String* parts[] = {quote, value->text, quote};
    return string_join(nullptr, parts, std::size(parts));
  }
  return written(Flavour::str, [&](Writer& writer) { write_converted(writer, *value, conversion); });
}
JITNEY_NATIVE(convert_value);

} // namespace

void write_converted(Writer& writer, const Formattable& value, char32_t conversion) {
  if (conversion == 'a') {
    Writer represented;
    write_converted(represented, value, 'r');
    for (int64_t k = 0; k < represented.text().size; ++k)
      if (const char32_t code = represented.text()[k]; code < 0x80)
        writer.add(code);
      else
        write_escape(writer, code);
  } else if (value.kind == Kind::string && (conversion == 'r' || value.text->flavour != Flavour::str)) {
    write_quoted(writer, *value.text);
  } else if (value.kind >= Kind::string || value.is_named) {
    writer.add((conversion == 'r' ? value.representation : value.text)->text());
  } else if (conversion == 'r' && value.numpy_bits != 0) {
    represent_numpy_number(writer, value);
  } else {
    write_number(writer, value);
  }
}

std::string quoted(const String& string) {
  Writer writer;
  write_quoted(writer, string);
  return utf8_of(writer.text());
}

} // namespace jitney::runtime
