// The `%` operator and `str.format`.

#include "runtime/natives.h"
#include "runtime/strings/format.h"
#include "runtime/strings/search.h"
#include "support/text.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <span>

namespace jitney::runtime {
namespace {

using Kind = Formattable::Kind;

/// Reads a template, and finds the values that it asks for.
class Template {
public:
  /// Each named value has its name in the entry before it.
  Template(Text text, std::span<const Formattable> positional, std::span<const Formattable> named)
      : text_(text), positional_(positional), named_(named) {}

protected:
  [[nodiscard]] bool is_at_end() const { return at_ == text_.size; }
  bool take(char32_t code) {
    const bool is_next = !is_at_end() && text_[at_] == code;
    at_ += is_next;
    return is_next;
  }

  /// The text up to the first of the characters, or to the end.
  template <char32_t... stops>
  Text take_until() {
    const int64_t start = at_;
    while (!is_at_end() && ((text_[at_] != stops) && ...)) ++at_;
    return text_.part(start, at_);
  }

  /// The text up to the bracket that closes one that has been read. Skips that bracket.
  Text take_bracketed(char32_t opening, char32_t closing, const char* problem) {
    const int64_t start = at_;
    for (int depth = 1; depth > 0; ++at_) {
      if (is_at_end()) fail("ValueError", problem);
      depth += (text_[at_] == opening) - (text_[at_] == closing);
    }
    return text_.part(start, at_ - 1);
  }

  [[nodiscard]] const Formattable* find_named(Text name) const {
    for (size_t k = 0; k < named_.size(); k += 2)
      if (texts_equal(named_[k].text->text(), name)) return &named_[k + 1];
    return nullptr;
  }

  Text text_;
  int64_t at_ = 0;
  std::span<const Formattable> positional_;
  std::span<const Formattable> named_;
  size_t next_ = 0;
};

class PercentTemplate : Template {
public:
  using Template::Template;

  void write(Writer& writer, bool is_bytes) {
    for (writer.add(take_until<'%'>()); take('%'); writer.add(take_until<'%'>())) {
      if (take('%')) {
        writer.add('%');
        continue;
      }
      const Formattable* named = take('(') ? find_named(take_bracketed('(', ')', "incomplete format key")) : &no_key;
      if (!named) fail("TypeError", "format requires a mapping");
      const Specification specification = read_specification();
      const Formattable& value = named == &no_key ? next_value() : *named;
      if (const char32_t type = specification.type;
          type == 's' || type == 'r' || type == 'a' || (type == 'b' && is_bytes))
        write_text(writer, value, specification, is_bytes);
      else if (type == 'c')
        write_character(writer, value, specification, is_bytes);
      else
        write_number(writer, value, specification);
    }
    if (next_ < positional_.size()) fail("TypeError", "not all arguments converted during string formatting");
  }

private:
  static constexpr Formattable no_key{};

  const Formattable& next_value() {
    if (next_ == positional_.size()) fail("TypeError", "not enough arguments for format string");
    return positional_[next_++];
  }

  int64_t read_size() {
    if (!take('*')) return std::max<int64_t>(read_count(text_, at_), 0);
    const Formattable& size = next_value();
    if (!size.is_integer()) fail("TypeError", "* wants int");
    return static_cast<int64_t>(std::clamp(size.as_real(), -0x1p62, 0x1p62));
  }

  Specification read_specification() {
    Specification read;
    bool pads_with_zeros = false;
    for (; !is_at_end(); ++at_)
      if (const char32_t flag = text_[at_]; flag == '-')
        read.align = '<';
      else if (flag == '+' || flag == ' ')
        read.sign = read.sign == '+' ? '+' : static_cast<char>(flag);
      else if (flag == '#')
        read.is_alternate = true;
      else if (flag == '0')
        pads_with_zeros = true;
      else
        break;
    read.width = read_size();
    if (read.width < 0) read.align = '<';
    read.width = std::abs(read.width);
    if (take('.')) read.precision = std::max<int64_t>(read_size(), 0);
    if (read.precision > INT_MAX) fail("ValueError", "precision too big");
    if (!take('h') && !take('l')) take('L');
    if (is_at_end()) fail("ValueError", "incomplete format");
    read.type = text_[at_++];
    if (pads_with_zeros && !read.align) read.align = '=';
    return read;
  }

  static void write_text(Writer& writer, const Formattable& value, const Specification& specification, bool is_bytes) {
    const bool wants_bytes = is_bytes && (specification.type == 's' || specification.type == 'b');
    if (wants_bytes && (value.kind != Kind::string || value.text->flavour == Flavour::str))
      fail("TypeError", "%b requires a bytes-like object");
    if (!is_bytes && specification.width == 0 && specification.precision < 0)
      return write_converted(writer, value, specification.type);
    Writer converted;
    if (wants_bytes)
      converted.add(value.text->text());
    else
      write_converted(converted, value, is_bytes ? 'a' : specification.type);
    const Text text = converted.text();
    write_padded(writer,
                 specification.precision < 0 ? text : text.part(0, std::min(specification.precision, text.size)),
                 specification, '>');
  }

  static void write_character(Writer& writer, const Formattable& value, const Specification& specification,
                              bool is_bytes) {
    if (!value.is_integer() &&
        (value.kind != Kind::string || value.text->size != 1 || (value.text->flavour != Flavour::str) != is_bytes))
      fail("TypeError", "%c requires an int or a single character");
    const String* only =
        value.is_integer() ? string_of_character(character_code(value, is_bytes ? 0x100 : 0x110000)) : value.text;
    write_padded(writer, only->text(), specification, '>');
  }

  void write_number(Writer& writer, const Formattable& value, Specification specification) const {
    const auto type = static_cast<char>(specification.type < 0x80 ? specification.type : '?');
    const bool is_decimal = type == 'd' || type == 'i' || type == 'u';
    const bool is_real = (type | 0x20) >= 'e' && (type | 0x20) <= 'g';
    if (!is_decimal && !is_real && type != 'x' && type != 'X' && type != 'o')
      fail("ValueError", cat("unsupported format character '", type, "' at index ", at_ - 1));
    if (!value.is_integer() && (value.kind != Kind::real || !(is_decimal || is_real)))
      fail("TypeError",
           cat("%", type, " format: ", is_decimal || is_real ? "a real number" : "an integer", " is required"));
    if (specification.align == '=') specification.fill = '0';
    if (is_real) return write_real(writer, value.as_real(), specification);
    if (value.is_integer()) return write_integer(writer, value, specification);
    if (std::isnan(value.real)) fail("ValueError", "cannot convert float NaN to integer");
    if (std::isinf(value.real)) fail("OverflowError", "cannot convert float infinity to integer");
    write_whole_part(writer, value.real, specification);
  }
};

class BraceTemplate : Template {
public:
  using Template::Template;

  void write(Writer& writer, bool is_nested = false) {
    for (writer.add(take_until<'{', '}'>()); !is_at_end(); writer.add(take_until<'{', '}'>())) {
      const char32_t brace = text_[at_++];
      if (take(brace))
        writer.add(brace);
      else if (brace == '}' || is_at_end())
        fail("ValueError", cat("Single '", static_cast<char>(brace), "' encountered in format string"));
      else
        write_field(writer, is_nested);
    }
  }

private:
  void write_field(Writer& writer, bool is_nested) {
    const int64_t start = at_;
    for (take_until<'{', '}', '!', ':', '['>(); take('['); take_until<'{', '}', '!', ':', '['>()) take_until<']'>();
    const Text name = text_.part(start, at_);
    const char32_t conversion = take('!') && !is_at_end() ? text_[at_++] : 0;
    const bool has_specification = take(':');
    if (!has_specification && !take('}')) fail("ValueError", "expected '}' at the end of a field in a format string");
    Text specification = has_specification ? take_bracketed('{', '}', "unmatched '{' in format spec") : Text("");
    const Formattable& value = value_of(name);
    if (conversion != 0 && conversion != 's' && conversion != 'r' && conversion != 'a')
      fail("ValueError", "Unknown conversion specifier in format string");
    Writer expanded;
    if (has_specification && Needle(Text("{"), specification.width).find(specification) >= 0) {
      if (is_nested) fail("ValueError", "Max string recursion exceeded");
      const Text whole = std::exchange(text_, specification);
      const int64_t resumed = std::exchange(at_, 0);
      write(expanded, true);
      text_ = whole;
      at_ = resumed;
      specification = expanded.text();
    }
    if (conversion == 0) return write_formatted(writer, value, specification);
    Writer converted;
    write_converted(converted, value, conversion);
    write_formatted(writer, converted.text(), specification);
  }

  const Formattable& value_of(Text name) {
    int64_t digits = 0;
    int64_t index = read_count(name, digits);
    if (name.size == 0 || (digits > 0 && (digits == name.size || name[digits] == '.' || name[digits] == '['))) {
      is_numbered_ |= digits > 0;
      if (digits == 0) index = static_cast<int64_t>(next_++);
      if (is_numbered_ && next_ > 0)
        fail("ValueError", "cannot mix automatic field numbering and manual field specification");
      if (index >= std::ssize(positional_))
        fail("IndexError", cat("Replacement index ", index, " out of range for positional args tuple"));
      if (digits == name.size) return positional_[index];
    }
    // The compiler looks up the attributes and items that a constant template names, and passes them as named values.
    if (const Formattable* named = find_named(name)) return *named;
    const std::string shown = utf8_of(name);
    if (shown.find_first_of(".[") == std::string::npos) fail("KeyError", shown);
    fail_at_limit("NotImplementedError",
                  cat("in compiled code, the field {", shown, "} needs a constant template that names its argument"));
  }

  bool is_numbered_ = false;
};

String* format_with_percent(const String* text, const Formattable* values, size_t positional, size_t named) {
  return written(text->flavour, [&](Writer& writer) {
    PercentTemplate(text->text(), {values, positional}, {values + positional, 2 * named})
        .write(writer, text->flavour != Flavour::str);
  });
}
JITNEY_NATIVE(format_with_percent);

String* format_with_braces(const String* text, const Formattable* values, size_t positional, size_t named) {
  return written(Flavour::str, [&](Writer& writer) {
    BraceTemplate(text->text(), {values, positional}, {values + positional, 2 * named}).write(writer);
  });
}
JITNEY_NATIVE(format_with_braces);

} // namespace
} // namespace jitney::runtime
