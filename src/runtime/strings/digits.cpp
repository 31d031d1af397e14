// Numbers as text.

#include "runtime/natives.h"
#include "runtime/strings/format.h"
#include "support/function_ref.h"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace jitney::runtime {
namespace {

/// `repr` turns to an exponent past this many digits before the point; NumPy's narrow floats much earlier.
constexpr int most_digits_of_double = 16;
constexpr int most_digits_of_single = 6;
constexpr int most_digits_of_half = 3;

void capitalize(char* first, char* last) {
  std::transform(first, last, first, [](char code) { return code >= 'a' ? code - 0x20 : code; });
}

/// Rewrites what `to_chars` made in scientific form as the type g does: without an exponent if the point falls among
/// the first `most_digits`, or just before them.
void generalize(std::string& text, int64_t most_digits, bool keeps_zeros, bool adds_point_zero) {
  const size_t mark = text.rfind('e');
  int exponent = 0;
  std::from_chars(&text[mark + 2], text.data() + text.size(), exponent);
  if (text[mark + 1] == '-') exponent = -exponent;
  const size_t end = keeps_zeros ? mark : std::max<size_t>(text.find_last_not_of("0.", mark - 1) + 1, 1);
  if (exponent < -4 || exponent >= most_digits) {
    text.erase(end, mark - end);
    return;
  }
  text.resize(end);
  if (end > 1) text.erase(1, 1);
  if (exponent < 0) {
    text.insert(0, "0.000", 1 - exponent);
  } else if (std::ssize(text) > exponent + 1) {
    text.insert(exponent + 1, 1, '.');
  } else {
    text.resize(exponent + 1, '0');
    if (adds_point_zero) text += ".0";
  }
}

/// Without the sign.
std::string real_digits(double real, const Specification& specification, bool adds_point_zero) {
  const char32_t type = specification.type | 0x20;
  const bool is_general = type != 'e' && type != 'f' && type != '%';
  const double magnitude = std::fabs(type == '%' ? real * 100 : real);
  const auto precision =
      static_cast<int>(specification.precision < 0 ? 6 : std::max<int64_t>(specification.precision, is_general));
  std::string text;
  if (!std::isfinite(magnitude)) {
    text = std::isnan(magnitude) ? "nan" : "inf";
  } else {
    const bool is_shortest = specification.type == 0 && specification.precision < 0;
    text.resize(size_t{32} + precision + (magnitude < 1e16 ? 0 : 300));
    char* const end = text.data() + text.size();
    const auto form = type == 'f' || type == '%' ? std::chars_format::fixed : std::chars_format::scientific;
    const auto made = is_shortest ? std::to_chars(text.data(), end, magnitude, form)
                                  : std::to_chars(text.data(), end, magnitude, form, precision - is_general);
    text.resize(made.ptr - text.data());
    if (is_general)
      generalize(text, is_shortest ? most_digits_of_double : precision - adds_point_zero,
                 specification.is_alternate && !is_shortest, adds_point_zero);
    if (specification.is_alternate && text.find('.') == std::string::npos)
      text.insert(std::min(text.find('e'), text.size()), 1, '.');
  }
  if (specification.type != type && specification.type != 0) capitalize(text.data(), text.data() + text.size());
  if (specification.fraction_grouping && text.find('.') != std::string::npos)
    for (size_t at = text.find('.') + 4; at < std::min(text.find_first_of("eE"), text.size()); at += 4)
      text.insert(at, 1, specification.fraction_grouping);
  if (type == '%') text += '%';
  return text;
}

struct Parts {
  bool is_negative;
  std::string_view prefix;
  /// Those before the point.
  std::string_view digits;
  std::string_view rest;
  int64_t fewest_digits = 0;
  int64_t group = 3;
};

void lay_out(Writer& writer, const Parts& parts, const Specification& specification) {
  const char sign = parts.is_negative ? '-' : specification.sign == '-' ? '\0' : specification.sign;
  const int64_t room = specification.width - (sign != 0) - std::ssize(parts.prefix) - std::ssize(parts.rest);
  const bool is_grouped = specification.grouping && !parts.digits.empty();
  int64_t count = std::max(std::ssize(parts.digits), parts.fewest_digits);
  // Zeros that pad are grouped too, and a separator never comes first.
  if (is_grouped && specification.fill == '0' && specification.align == '=' && room > 0)
    count = std::max(count, room - ((room - 1) / (parts.group + 1)));
  const int64_t margin = std::max<int64_t>(room - count - (is_grouped ? (count - 1) / parts.group : 0), 0);
  const char align = specification.align ? specification.align : '>';
  const int64_t before = align == '>' ? margin : align == '^' ? margin / 2 : 0;
  writer.repeat(specification.fill, before);
  if (sign) writer.add(sign);
  if (!parts.prefix.empty()) writer.add(parts.prefix);
  if (align == '=') writer.repeat(specification.fill, margin);
  if (is_grouped) {
    for (int64_t left = count; left > 0; --left) {
      writer.add(left > std::ssize(parts.digits) ? '0' : parts.digits.end()[-left]);
      if (left > 1 && (left - 1) % parts.group == 0) writer.add(specification.grouping);
    }
  } else {
    writer.repeat('0', count - std::ssize(parts.digits));
    writer.add(parts.digits);
  }
  if (!parts.rest.empty()) writer.add(parts.rest);
  if (align != '=') writer.repeat(specification.fill, margin - before);
}

void lay_out_real(Writer& writer, double real, std::string_view text, const Specification& specification) {
  const size_t whole = std::ranges::find_if(text, [](char code) { return code < '0' || code > '9'; }) - text.begin();
  const bool drops_sign =
      specification.drops_sign_of_zero && whole > 0 && text.find_first_of("123456789") >= text.find_first_of("eE");
  lay_out(writer,
          {std::signbit(real) && !std::isnan(real) && !drops_sign, {}, text.substr(0, whole), text.substr(whole)},
          specification);
}

/// `digits_of` gives those of each part.
void lay_out_complex(Writer& writer, double real, double imaginary, Specification each,
                     FunctionRef<std::string(double)> digits_of) {
  each.width = 0;
  const bool has_real = each.type != 0 || real != 0 || std::signbit(real);
  const bool has_brackets = has_real && each.type == 0;
  if (has_brackets) writer.add('(');
  if (has_real) {
    lay_out_real(writer, real, digits_of(real), each);
    each.sign = '+';
  }
  lay_out_real(writer, imaginary, digits_of(imaginary), each);
  writer.add(has_brackets ? "j)" : "j");
}

/// The number with the fewest decimal digits that rounds to this positive float16.
double shortest_for_half(double half) {
  auto to_half = [](double real) {
    const int scale = 10 - std::max(std::ilogb(real), -14);
    return std::ldexp(std::rint(std::ldexp(real, scale)), -scale);
  };
  for (int places = -static_cast<int>(std::floor(std::log10(half)));; ++places) {
    const double unit = std::pow(10.0, std::abs(places));
    const double scaled = places < 0 ? half / unit : half * unit;
    // The gap above a power of two is the wider one, so there the farther candidate may be the only one.
    for (const double digits : {std::rint(scaled), std::ceil(scaled)})
      if (const double candidate = places < 0 ? digits * unit : digits / unit; to_half(candidate) == half)
        return candidate;
  }
}

int base_of(char32_t type) { return type == 'b' ? 2 : type == 'o' ? 8 : type == 'x' || type == 'X' ? 16 : 10; }

String* ascii_string(std::string_view text) {
  String* made = allocate_string(std::ssize(text), 0);
  if (made) copy_characters(made->data, 1, Text(text));
  return made;
}

String* string_of_integer(int64_t integer) {
  char digits[24];
  return ascii_string({digits, std::to_chars(digits, std::end(digits), integer).ptr});
}
JITNEY_NATIVE(string_of_integer);

/// `bin`, `oct` or `hex`, by the letter of the prefix.
String* string_in_base(uint64_t bits, int64_t is_signed, int64_t letter) {
  const bool is_negative = is_signed && static_cast<int64_t>(bits) < 0;
  char text[68] = {'-', '0', static_cast<char>(letter)};
  const char* end = std::to_chars(text + 3, std::end(text), is_negative ? -bits : bits, base_of(letter)).ptr;
  return ascii_string({text + !is_negative, end});
}
JITNEY_NATIVE(string_in_base);

} // namespace

void write_integer(Writer& writer, const Formattable& integer, const Specification& specification) {
  const char32_t type = specification.type;
  const int base = base_of(type);
  char digits[64];
  char* end =
      std::to_chars(digits, std::end(digits), integer.is_negative() ? -integer.integer : integer.integer, base).ptr;
  if (type == 'X') capitalize(digits, end);
  const char prefix[] = {'0', static_cast<char>(type)};
  lay_out(writer,
          {.is_negative = integer.is_negative(),
           .prefix = {prefix, specification.is_alternate && base != 10 ? sizeof prefix : 0},
           .digits = {digits, end},
           .fewest_digits = specification.precision,
           .group = base == 10 ? 3 : 4},
          specification);
}

void write_real(Writer& writer, double real, const Specification& specification) {
  lay_out_real(writer, real, real_digits(real, specification, specification.type == 0), specification);
}

void write_whole_part(Writer& writer, double real, const Specification& specification) {
  const std::string digits = real_digits(std::trunc(real), {.precision = 0, .type = 'f'}, false);
  lay_out(writer, {.is_negative = real <= -1, .digits = digits, .fewest_digits = specification.precision},
          specification);
}

void write_complex(Writer& writer, double real, double imaginary, const Specification& specification) {
  Writer whole;
  lay_out_complex(whole, real, imaginary, specification,
                  [&](double part) { return real_digits(part, specification, false); });
  write_padded(writer, whole.text(), specification, '>');
}

void write_narrow(Writer& writer, const Formattable& number) {
  const bool is_complex = number.kind == Formattable::Kind::complex;
  const bool is_half = number.numpy_bits == 16;
  auto digits_of = [&](double part) {
    if (!std::isfinite(part) || part == 0) return real_digits(part, {}, !is_complex);
    const double magnitude = std::fabs(part);
    const auto single = static_cast<float>(is_half ? shortest_for_half(magnitude) : magnitude);
    char digits[24];
    std::string text(digits, std::to_chars(digits, std::end(digits), single, std::chars_format::scientific).ptr);
    // NumPy goes by the value here and not by its digits, which matters for the float32 that is nearest to 1e-4.
    if (magnitude >= 1e-4) generalize(text, is_half ? most_digits_of_half : most_digits_of_single, false, !is_complex);
    return text;
  };
  if (is_complex)
    lay_out_complex(writer, number.real, number.imaginary, {}, digits_of);
  else
    lay_out_real(writer, number.real, digits_of(number.real), {});
}

} // namespace jitney::runtime
