#include "runtime/strings/search.h"

#include "runtime/natives.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace jitney::runtime {
namespace {

/// Finds the places where both the first and the last character of the needle match, 16 bytes at a time.
template <class Code>
class Sieve {
public:
  static constexpr int64_t lanes = 16 / sizeof(Code);

  Sieve(const Code* haystack, Text needle)
      : haystack_(haystack), needle_(static_cast<const Code*>(needle.data)), last_(needle.size - 1) {}

  /// Two words, with the lowest bit of each such lane set.
  [[nodiscard]] std::array<uint64_t, 2> candidates(int64_t position) const {
    const auto hits = (load(position) == needle_[0]) & (load(position + last_) == needle_[last_]) & 1;
    return std::bit_cast<std::array<uint64_t, 2>>(hits);
  }

  [[nodiscard]] bool matches(int64_t position) const {
    const Code* start = haystack_ + position;
    return start[0] == needle_[0] && start[last_] == needle_[last_] &&
           (last_ < 2 || std::memcmp(start + 1, needle_ + 1, (last_ - 1) * sizeof(Code)) == 0);
  }

private:
  using Lanes [[gnu::vector_size(16)]] = Code;

  [[nodiscard]] Lanes load(int64_t position) const {
    Lanes loaded;
    std::memcpy(&loaded, haystack_ + position, sizeof loaded);
    return loaded;
  }

  const Code* haystack_;
  const Code* needle_;
  int64_t last_;
};

/// The C library's search takes linear time, but knows only bytes.
int64_t find_in_linear_time(Text haystack, Text needle, int64_t from) {
  const std::string_view bytes = haystack.bytes();
  for (size_t at = from * haystack.width;; ++at) {
    const void* found = memmem(bytes.data() + at, bytes.size() - at, needle.data, needle.bytes().size());
    if (!found) return -1;
    at = static_cast<const char*>(found) - bytes.data();
    if (at % haystack.width == 0) return static_cast<int64_t>(at) / haystack.width;
  }
}

template <class Code>
int64_t find_forwards(const Code* codes, Text haystack, Text needle, int64_t from) {
  const Sieve sieve(codes, needle);
  const int64_t end = haystack.size - needle.size + 1;
  int64_t wasted = 0;
  for (; from + sieve.lanes <= end; from += sieve.lanes) {
    const std::array<uint64_t, 2> words = sieve.candidates(from);
    if ((words[0] | words[1]) == 0) continue;
    for (int half = 0; half < 2; ++half)
      for (uint64_t bits = words[half]; bits; bits &= bits - 1, wasted += needle.size)
        if (const int64_t at = from + (((64 * half) + std::countr_zero(bits)) / (8 * sizeof(Code))); sieve.matches(at))
          return at;
    if (wasted > (4 * haystack.size) + 4096) return find_in_linear_time(haystack, needle, from);
  }
  for (; from < end; ++from)
    if (sieve.matches(from)) return from;
  return -1;
}

template <class Code>
int64_t find_backwards(const Code* codes, Text haystack, Text needle) {
  const Sieve sieve(codes, needle);
  int64_t end = haystack.size - needle.size + 1;
  for (; end >= sieve.lanes; end -= sieve.lanes) {
    const std::array<uint64_t, 2> words = sieve.candidates(end - sieve.lanes);
    if ((words[0] | words[1]) == 0) continue;
    for (int half = 1; half >= 0; --half)
      for (uint64_t bits = words[half]; bits; bits ^= std::bit_floor(bits))
        if (const int64_t at = end - sieve.lanes + (((size_t{64} * half) + std::bit_width(bits)) / (8 * sizeof(Code)));
            sieve.matches(at))
          return at;
  }
  while (end-- > 0)
    if (sieve.matches(end)) return end;
  return -1;
}

int64_t offset_in(Text haystack, const void* found) {
  return found ? static_cast<const char*>(found) - static_cast<const char*>(haystack.data) : -1;
}

/// Makes the optional bounds of a method into positions. False if the range cannot hold `needed` characters.
bool adjust(int64_t& start, int64_t& end, int64_t size, int64_t needed) {
  end = end < 0 ? std::max<int64_t>(end + size, 0) : std::min(end, size);
  if (start < 0) start = std::max<int64_t>(start + size, 0);
  return end - start >= needed;
}

int64_t string_find(const String* string, const String* sought, int64_t start, int64_t end, int64_t from_right) {
  if (!adjust(start, end, string->size, sought->size)) return -1;
  const Needle needle(sought->text(), string->width);
  const Text part = string->text().part(start, end);
  const int64_t found = from_right ? needle.find_last(part) : needle.find(part);
  return found < 0 ? -1 : start + found;
}
JITNEY_NATIVE(string_find);

int64_t string_count(const String* string, const String* sought, int64_t start, int64_t end) {
  if (!adjust(start, end, string->size, sought->size)) return 0;
  const Text part = string->text().part(start, end);
  if (sought->size == 0) return part.size + 1;
  if (sought->size == 1 && sought->width <= string->width)
    return part.visit([&]<class Code>(const Code* codes) {
      return std::count(codes, codes + part.size, static_cast<Code>(sought->text()[0]));
    });
  const Needle needle(sought->text(), string->width);
  int64_t count = 0;
  for (int64_t at = needle.find(part); at >= 0; at = needle.find(part, at + sought->size)) ++count;
  return count;
}
JITNEY_NATIVE(string_count);

bool string_has_affix(const String* string, const String* affix, int64_t start, int64_t end, int64_t at_end) {
  if (!adjust(start, end, string->size, affix->size)) return false;
  if (at_end) start = end - affix->size;
  return texts_equal(string->text().part(start, start + affix->size), affix->text());
}
JITNEY_NATIVE(string_has_affix);

bool string_has_character(const String* string, int64_t code) {
  if (string->width == 1) return code < 0x100 && std::memchr(string->data, static_cast<int>(code), string->size);
  return Needle(string_of_character(code)->text(), string->width).find(string->text()) >= 0;
}
JITNEY_NATIVE(string_has_character);

} // namespace

Needle::Needle(Text needle, int width) : text_(needle), is_too_wide_(needle.width > width) {
  if (needle.width >= width) return;
  if (needle.size > std::ssize(short_copy_)) long_copy_.resize(needle.size);
  uint32_t* copy = long_copy_.empty() ? short_copy_ : long_copy_.data();
  copy_characters(copy, width, needle);
  text_ = {copy, needle.size, width};
}

int64_t Needle::find(Text haystack, int64_t from) const {
  if (is_too_wide_ || haystack.size - from < text_.size) return -1;
  if (text_.size == 0) return from;
  if (text_.bytes().size() == 1)
    return offset_in(haystack, std::memchr(haystack.bytes().data() + from, text_.bytes()[0], haystack.size - from));
  return haystack.visit([&](const auto* codes) { return find_forwards(codes, haystack, text_, from); });
}

int64_t Needle::find_last(Text haystack) const {
  if (is_too_wide_) return -1;
  if (text_.size == 0) return haystack.size;
  if (text_.bytes().size() == 1) return offset_in(haystack, memrchr(haystack.data, text_.bytes()[0], haystack.size));
  return haystack.visit([&](const auto* codes) { return find_backwards(codes, haystack, text_); });
}

bool texts_equal(Text a, Text b) {
  if (a.width == b.width) return a.bytes() == b.bytes();
  bool same = a.size == b.size;
  for (int64_t k = 0; same && k < a.size; ++k) same = a[k] == b[k];
  return same;
}

/// Negative, zero or positive.
int64_t compare_strings(const String* a, const String* b) {
  const int64_t common = std::min(a->size, b->size);
  int64_t at = 0;
  if (a->width == 1 && b->width == 1) return a->text().bytes().compare(b->text().bytes());
  if (a->width == b->width)
    while (at + 64 <= common && texts_equal(a->text().part(at, at + 64), b->text().part(at, at + 64))) at += 64;
  return a->text().visit([&](const auto* first) {
    return b->text().visit([&](const auto* second) -> int64_t {
      while (at < common && first[at] == second[at]) ++at;
      return at < common ? int64_t{first[at]} - second[at] : a->size - b->size;
    });
  });
}
JITNEY_NATIVE(compare_strings);

} // namespace jitney::runtime
