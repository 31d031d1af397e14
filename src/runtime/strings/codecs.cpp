// Between str and bytes.

#include "runtime/natives.h"
#include "runtime/strings/modes.h"
#include "runtime/strings/unicode.h"
#include "runtime/strings/writer.h"
#include "support/text.h"

#include <bit>
#include <numeric>

namespace jitney::runtime {
namespace {

constexpr char32_t replacement_character = 0xFFFD;

/// Compiled code then has Python build the exception that says what and where.
[[noreturn]] void fail_to_convert() { fail("UnicodeError", "the text cannot be converted"); }

String* string_encode(const String* string, int64_t encoding_number, int64_t on_error) {
  const auto encoding = static_cast<Encoding>(encoding_number);
  const Text text = string->text();
  if (string->is_ascii || (encoding == Encoding::latin1 && text.width == 1)) return make_string(text, Flavour::bytes);
  const char32_t limit = encoding == Encoding::ascii ? 0x80 : encoding == Encoding::latin1 ? 0x100 : 0x110000;
  const Ref<String> room(allocate_string(text.size * std::min(text.width + 1, 4), 0xFF, Flavour::bytes));
  if (!room) return nullptr;
  char* const first = static_cast<char*>(room->data);
  char* end = first;
  const bool succeeded = attempt([&] {
    end = text.visit([=](const auto* codes) {
      char* next = first;
      for (int64_t k = 0; k < text.size; ++k)
        if (const char32_t code = codes[k]; code < 0x80 || (code < limit && encoding == Encoding::latin1))
          *next++ = static_cast<char>(code);
        else if (code < limit && (code < 0xD800 || code > 0xDFFF))
          next = put_utf8(next, code);
        else if (static_cast<OnError>(on_error) == OnError::replace)
          *next++ = '?';
        else if (static_cast<OnError>(on_error) == OnError::strict)
          fail_to_convert();
      return next;
    });
  });
  return succeeded ? make_string({first, end - first, 1}, Flavour::bytes) : nullptr;
}
JITNEY_NATIVE(string_encode);

/// Reads a character that is not ASCII. If the bytes are invalid, it skips the longest start of a valid sequence and
/// gives 0.
char32_t read_utf8(const uint8_t*& next, const uint8_t* end) {
  const uint8_t lead = *next++;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  const int length = std::countl_one(lead);
  // The second byte rules out overlong forms, surrogates, and what is past the last character.
  uint8_t lowest = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
  uint8_t highest = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
  char32_t code = lead & (0x7F >> length);
  for (int k = 1; k < length; ++k, lowest = 0x80, highest = 0xBF) {
    if (next == end || *next < lowest || *next > highest) return 0;
    code = (code << 6) | (*next++ & 0x3F);
  }
  return code;
}

/// Gives the number of characters.
template <class Code>
int64_t decode(Code* __restrict target, const uint8_t* next, const uint8_t* end, Encoding encoding, OnError on_error) {
  int64_t count = 0;
  while (next < end)
    if (uint64_t word = 0; *next < 0x80 && end - next >= 8) {
      // Copies eight bytes, and keeps those before the first that is not ASCII.
      std::memcpy(&word, next, sizeof word);
      for (int k = 0; k < 8; ++k) target[count + k] = next[k];
      const int plain = std::countr_zero(word & 0x8080808080808080) / 8;
      count += plain;
      next += plain;
    } else if (*next < 0x80) {
      target[count++] = *next++;
    } else if (const char32_t code = read_utf8(next, encoding == Encoding::utf8 ? end : next + 1)) {
      target[count++] = code;
    } else if (on_error == OnError::replace) {
      target[count++] = static_cast<Code>(replacement_character);
    } else if (on_error == OnError::strict) {
      fail_to_convert();
    }
  return count;
}

String* bytes_decode(const String* bytes, int64_t encoding_number, int64_t on_error) {
  const auto encoding = static_cast<Encoding>(encoding_number);
  const Text text = bytes->text();
  if (const char32_t bound = bound_of(text); bound < 0x80 || encoding == Encoding::latin1) {
    String* made = allocate_string(text.size, bound);
    if (made) copy_characters(*made, 0, text);
    return made;
  }
  // The highest lead byte tells the width, unless there are errors.
  const auto* first = static_cast<const uint8_t*>(text.data);
  const uint8_t highest =
      std::accumulate(first, first + text.size, uint8_t{0}, [](uint8_t a, uint8_t b) { return std::max(a, b); });
  const bool may_replace = static_cast<OnError>(on_error) == OnError::replace;
  Ref<String> made(allocate_string(text.size, highest >= 0xF0                  ? 0x10FFFF
                                              : highest >= 0xC4 || may_replace ? 0xFFFF
                                                                               : 0xFF));
  if (!made || !attempt([&] {
        made->size = made->text().visit([&]<class Code>(const Code*) {
          return decode(static_cast<Code*>(made->data), first, first + text.size, encoding,
                        static_cast<OnError>(on_error));
        });
      }))
    return nullptr;
  return made->size < text.size / 2 ? make_string(made->text()) : narrowed(std::move(made));
}
JITNEY_NATIVE(bytes_decode);

/// `separator` may be null. It parts groups of bytes, counted from the right unless `group` is negative.
String* bytes_hex(const String* bytes, const String* separator, int64_t group) {
  if (separator && (separator->size != 1 || separator->text()[0] >= 0x80)) {
    set_error("ValueError", "sep must be one ASCII character");
    return nullptr;
  }
  const int64_t size = bytes->size;
  const bool is_parted = separator && group != 0 && group < size && group > -size;
  const int64_t period = is_parted ? std::abs(group) : size;
  String* made = allocate_string((2 * size) + (is_parted ? (size - 1) / period : 0), 0);
  if (!made) return nullptr;
  char* next = static_cast<char*>(made->data);
  int64_t left_in_group = is_parted && group > 0 ? ((size - 1) % period) + 1 : period;
  for (const uint8_t byte : bytes->text().bytes()) {
    if (left_in_group-- == 0) {
      *next++ = static_cast<char>(separator->text()[0]);
      left_in_group = period - 1;
    }
    *next++ = "0123456789abcdef"[byte >> 4];
    *next++ = "0123456789abcdef"[byte & 15];
  }
  return made;
}
JITNEY_NATIVE(bytes_hex);

String* bytes_from_hex(const String* string, int64_t flavour) {
  const Text text = string->text();
  auto digit_at = [&](int64_t position) -> char32_t {
    const int value = position < text.size ? unicode::digit_value(text[position]) : 16;
    if (value >= 16) fail("ValueError", cat("non-hexadecimal number found in fromhex() arg at position ", position));
    return value;
  };
  return written(static_cast<Flavour>(flavour), [&](Writer& writer) {
    for (int64_t k = 0; k < text.size; ++k)
      if (!(unicode::properties_of(text[k], Flavour::bytes) & unicode::space)) {
        const char32_t high = digit_at(k);
        writer.add((high << 4) | digit_at(++k));
      }
  });
}
JITNEY_NATIVE(bytes_from_hex);

} // namespace
} // namespace jitney::runtime
