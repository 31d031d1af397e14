#pragma once

// Values as text. The functions that write end through `fail`.

#include "runtime/strings/formattable.h"
#include "runtime/strings/writer.h"

namespace jitney::runtime {

/// A parsed format specification. A 0 stands for a part that is left out.
struct Specification {
  char32_t fill = ' ';
  char align = 0;
  char sign = 0;
  bool drops_sign_of_zero = false;
  bool is_alternate = false;
  int64_t width = 0;
  char grouping = 0;
  /// For an integer, which only `%` allows it for, the fewest digits.
  int64_t precision = -1;
  char fraction_grouping = 0;
  char32_t type = 0;
};

/// Reads a width or a precision, if there are digits at the position. Otherwise it gives -1.
int64_t read_count(Text text, int64_t& position);

void write_padded(Writer& writer, Text text, const Specification& specification, char default_align);
/// For the types b, o, d, x and X.
void write_integer(Writer& writer, const Formattable& integer, const Specification& specification);
/// For the types e, f, g, their capitals, % and none.
void write_real(Writer& writer, double real, const Specification& specification);
/// What `int` would make of a finite float, however large.
void write_whole_part(Writer& writer, double real, const Specification& specification);
void write_complex(Writer& writer, double real, double imaginary, const Specification& specification);
/// A float16, a float32 or a complex64 as NumPy prints it: with the fewest digits that tell it from its neighbours.
void write_narrow(Writer& writer, const Formattable& number);

/// `format(value, specification)`.
void write_formatted(Writer& writer, const Formattable& value, Text specification);
void write_formatted(Writer& writer, Text text, Text specification);
/// `str`, `repr` or `ascii` of the value, by their first letters.
void write_converted(Writer& writer, const Formattable& value, char32_t conversion);
/// The `repr` of a string, in UTF-8, for a message.
std::string quoted(const String& string);

/// Fails unless the value is a character's code below the limit.
char32_t character_code(const Formattable& integer, char32_t limit = 0x110000);

} // namespace jitney::runtime
