#pragma once

#include "runtime/memory.h"

#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

namespace jitney::runtime {

/// Python's three classes of strings share one representation, and so all their algorithms.
enum class Flavour : uint8_t { str, bytes, bytearray };

/// Borrowed characters of 1, 2 or 4 bytes each.
struct Text {
  const void* data;
  int64_t size;
  int width = 1;

  Text(const void* data, int64_t size, int width) : data(data), size(size), width(width) {}
  explicit Text(std::string_view latin1) : data(latin1.data()), size(std::ssize(latin1)) {}

  char32_t operator[](int64_t index) const {
    return width == 1   ? static_cast<const uint8_t*>(data)[index]
           : width == 2 ? static_cast<const uint16_t*>(data)[index]
                        : static_cast<const uint32_t*>(data)[index];
  }
  [[nodiscard]] Text part(int64_t start, int64_t stop) const {
    return {static_cast<const char*>(data) + (start * width), stop - start, width};
  }
  [[nodiscard]] std::string_view bytes() const {
    return {static_cast<const char*>(data), static_cast<size_t>(size * width)};
  }
  /// Calls `work` with a pointer of the characters' own type.
  template <class Work>
  decltype(auto) visit(const Work& work) const {
    return width == 1   ? work(static_cast<const uint8_t*>(data))
           : width == 2 ? work(static_cast<const uint16_t*>(data))
                        : work(static_cast<const uint32_t*>(data));
  }
};

/// `size` characters at `data`. As in CPython, they are as narrow as the highest of them allows, so equal strings have
/// equal bytes. The three bytes before those of a str are readable, which lets one load fetch a character of any width.
/// `context` is the Python object whose memory this is, if any.
struct String : Managed {
  String(Destroy destroy, Flavour flavour, char32_t bound) noexcept
      : Managed(destroy), width(width_for(bound)), is_ascii(bound < 0x80), flavour(flavour) {}

  /// 0 until it is first needed.
  mutable std::atomic<uint64_t> hash = 0;
  uint8_t width;
  /// Exact for a str. For the others, false promises nothing.
  bool is_ascii;
  Flavour flavour;
  /// Made by `+`, and so likely to be added to again.
  bool is_sum = false;
  /// A bytearray that something else has a view of, so that its size is fixed.
  bool is_pinned = false;

  static constexpr uint8_t width_for(char32_t bound) { return bound < 0x100 ? 1 : bound < 0x10000 ? 2 : 4; }

  [[nodiscard]] Text text() const { return {data, size, width}; }
  /// What `allocate_string` needs for the same characters.
  [[nodiscard]] char32_t bound() const { return is_ascii ? 0x7F : width == 1 ? 0xFF : width == 2 ? 0xFFFF : 0x10FFFF; }
};

/// Its bytes are apart from its header, so that they can grow.
struct Bytearray : String {
  explicit Bytearray(Destroy destroy) noexcept : String(destroy, Flavour::bytearray, 0xFF) {}
  Bytearray(const Bytearray&) = delete;
  Bytearray& operator=(const Bytearray&) = delete;
  ~Bytearray() { std::free(block); }

  /// What `data` points into. Null while the bytes are still Python's.
  char* block = nullptr;
  /// From `data` on.
  int64_t capacity = 0;
};

// A function that returns a String* gives a new reference, or null with the error set.

/// The caller fills in the characters. `bound` has the same top bit as the highest of them, or needs the same width.
String* allocate_string(int64_t size, char32_t bound, Flavour flavour = Flavour::str);
/// Copies the characters, narrowing them as far as they go.
String* make_string(Text text, Flavour flavour = Flavour::str);
/// For one that was filled in under a bound that may have been too high.
String* narrowed(Ref<String> string);
/// The string itself, or a copy if it is mutable.
String* unchanged(const String* string);
String* substring(const String* string, int64_t start, int64_t stop);
/// The parts in a row, in the flavour of the separator; a str if that is null.
String* string_join(const String* separator, const String* const* parts, int64_t count);
/// From valid UTF-8, in which lone surrogates may occur.
String* string_from_utf8(std::string_view utf8);
std::string utf8_of(Text text);
/// Gives the end of what it wrote.
inline char* put_utf8(char* next, char32_t code) {
  int following = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
  *next++ = static_cast<char>((following ? 0xFF80 >> following : 0) | (code >> (6 * following)));
  while (following-- > 0) *next++ = static_cast<char>(0x80 | ((code >> (6 * following)) & 0x3F));
  return next;
}
/// Never fails, and allocates only for the first character of each block of 256.
String* string_of_character(int64_t code);

/// A bound for `allocate_string`.
char32_t bound_of(Text text);
void convert_characters(void* target, int width, Text source);
/// Copies to characters of a width that is enough for them. A word or two is not worth a call.
inline void copy_characters(void* target, int width, Text source) {
  if (width == 2 && source.width == 1 && source.size < 8) {
    for (int64_t k = 0; k < source.size; ++k)
      static_cast<uint16_t*>(target)[k] = static_cast<const uint8_t*>(source.data)[k];
    return;
  }
  if (width != source.width) return convert_characters(target, width, source);
  char* to = static_cast<char*>(target);
  const char* from = static_cast<const char*>(source.data);
  const size_t count = source.size * width;
  auto copy_both_ends = [=](size_t part) {
    std::memcpy(to, from, part);
    std::memcpy(to + count - part, from + count - part, part);
  };
  if (count > 16)
    std::memcpy(to, from, count);
  else if (count >= 8)
    copy_both_ends(8);
  else if (count >= 4)
    copy_both_ends(4);
  else if (count >= 2)
    copy_both_ends(2);
  else if (count == 1)
    *to = *from;
}
/// Copies into a string that is being filled in.
inline void copy_characters(String& target, int64_t position, Text source) {
  copy_characters(static_cast<char*>(target.data) + (position * target.width), target.width, source);
}

uint64_t string_hash(const String* string);
bool strings_equal(const String* a, const String* b);
/// Negative if `a` comes first, and 0 if they are equal.
int64_t compare_strings(const String* a, const String* b);

} // namespace jitney::runtime
