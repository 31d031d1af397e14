// `int`, `float` and `complex` of a string.

#include "runtime/natives.h"
#include "runtime/strings/format.h"
#include "runtime/strings/unicode.h"
#include "support/text.h"

#include <algorithm>
#include <charconv>
#include <clocale>
#include <optional>

namespace jitney::runtime {
namespace {

using unicode::digit_value;

std::string_view stripped(std::string_view text) {
  auto is_space = [](uint8_t code) { return (unicode::properties_of(code, Flavour::bytes) & unicode::space) != 0; };
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

/// The string in ASCII, without the space around it. Unicode's other digits and spaces count as those of ASCII.
std::string_view plain_form(const String& string, std::string& storage) {
  if (string.is_ascii || string.flavour != Flavour::str) return stripped(string.text().bytes());
  for (int64_t k = 0; k < string.size; ++k)
    if (const char32_t code = string.text()[k]; code < 0x80)
      storage += static_cast<char>(code);
    else if (unicode::properties_of(code) & unicode::decimal)
      storage += static_cast<char>('0' + unicode::block_of(code).decimal_values[code % unicode::Block::size]);
    else
      storage += unicode::properties_of(code) & unicode::space ? ' ' : '?';
  return stripped(storage);
}

/// Whether there is a minus.
bool take_sign(std::string_view& text) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  return is_negative;
}

bool reject(const std::string& problem, const String& string) {
  attempt([&] { set_error("ValueError", problem + quoted(string)); });
  return false;
}

bool parse_int(int64_t* result, const String* string, int64_t given_base) {
  if (given_base != 0 && (given_base < 2 || given_base > 36)) {
    set_error("ValueError", "int() base must be >= 2 and <= 36, or 0");
    return false;
  }
  std::string storage;
  std::string_view text = plain_form(*string, storage);
  const bool is_negative = take_sign(text);
  const int letter = text.size() > 1 && text[0] == '0' ? text[1] | 0x20 : 0;
  const int64_t announced = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
  const bool has_prefix = announced != 0 && (given_base == 0 || given_base == announced);
  const int64_t base = has_prefix ? announced : given_base == 0 ? 10 : given_base;
  if (has_prefix) text.remove_prefix(2);
  uint64_t magnitude = 0;
  bool overflows = false;
  bool is_valid = !text.empty() && text.back() != '_';
  for (size_t k = 0; is_valid && k < text.size(); ++k)
    if (text[k] == '_') {
      is_valid = k == 0 ? has_prefix : text[k - 1] != '_';
    } else {
      const int value = digit_value(static_cast<uint8_t>(text[k]));
      is_valid = value < base;
      overflows |= __builtin_mul_overflow(magnitude, base, &magnitude);
      overflows |= __builtin_add_overflow(magnitude, value, &magnitude);
    }
  const bool looks_octal = given_base == 0 && !has_prefix && text.starts_with('0') && (magnitude != 0 || overflows);
  if (!is_valid || looks_octal) return reject(cat("invalid literal for int() with base ", given_base, ": "), *string);
  if (overflows || magnitude > uint64_t{INT64_MAX} + is_negative)
    return attempt([] { fail_at_limit("OverflowError", "the int in this string does not fit in 64 bits"); });
  *result = static_cast<int64_t>(is_negative ? -magnitude : magnitude);
  return true;
}
JITNEY_NATIVE(parse_int);

/// As `plain_form`, and without the underscores that stand between digits.
std::string_view plain_real_form(const String& string, std::string& storage) {
  const std::string_view text = plain_form(string, storage);
  if (text.find('_') == std::string_view::npos) return text;
  auto is_digit = [&](size_t at) { return at < text.size() && digit_value(static_cast<uint8_t>(text[at])) < 10; };
  std::string kept;
  for (size_t k = 0; k < text.size(); ++k)
    if (text[k] != '_' || !is_digit(k - 1) || !is_digit(k + 1)) kept += text[k];
  return storage = std::move(kept);
}

/// Takes the number at the start of the text, if there is one.
std::optional<double> take_real(std::string_view& text) {
  std::string_view rest = text;
  const bool is_negative = take_sign(rest);
  double real = 0;
  const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), real);
  // Unlike Python, `from_chars` takes "nan(...)".
  if (error == std::errc::invalid_argument || rest.starts_with('-') || end[-1] == ')') return std::nullopt;
  if (error == std::errc::result_out_of_range) {
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    real = strtod_l(std::string(rest.substr(0, end - rest.data())).c_str(), nullptr, plain);
  }
  text.remove_prefix(end - text.data());
  return is_negative ? -real : real;
}

bool parse_float(double* result, const String* string) {
  std::string storage;
  std::string_view text = plain_real_form(*string, storage);
  const std::optional<double> real = take_real(text);
  if (!real || !text.empty()) return reject("could not convert string to float: ", *string);
  *result = *real;
  return true;
}
JITNEY_NATIVE(parse_float);

bool parse_complex(double* parts, const String* string) {
  std::string storage;
  std::string_view text = plain_real_form(*string, storage);
  if (text.starts_with('(') && text.ends_with(')')) text = stripped(text.substr(1, text.size() - 2));
  std::string_view rest = text;
  const std::optional<double> real = take_real(rest);
  parts[0] = parts[1] = 0;
  if (real && (rest.empty() || rest.starts_with('+') || rest.starts_with('-'))) {
    parts[0] = *real;
    text = rest;
    if (rest.empty()) return true;
  }
  const std::optional<double> imaginary = take_real(text);
  parts[1] = imaginary ? *imaginary : take_sign(text) ? -1 : 1;
  return text == "j" || text == "J" || reject("complex() arg is a malformed string: ", *string);
}
JITNEY_NATIVE(parse_complex);

} // namespace
} // namespace jitney::runtime
