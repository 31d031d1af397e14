#include "runtime/strings/string.h"

#include "runtime/errors.h"
#include "runtime/natives.h"
#include "runtime/strings/pool.h"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <numeric>

namespace jitney::runtime {
namespace {

/// A string that is never freed, and that the count of live objects leaves out.
struct Character : String {
  Character() noexcept : String([](Managed*) {}, Flavour::str, 0) {
    release(this);
    references = INT64_MAX / 2;
    data = &code;
    size = 1;
  }

  uint32_t code = 0;
};

constexpr int64_t block_size = 256;
constinit std::atomic<Character*> character_blocks[0x110000 / block_size] = {};

[[gnu::noinline]] Character* make_character_block(int64_t index) {
  static std::mutex making;
  const std::scoped_lock lock(making);
  if (Character* made = character_blocks[index]) return made;
  auto* block = new Character[block_size];
  for (int64_t k = 0; k < block_size; ++k) {
    block[k].code = (index * block_size) + k;
    block[k].width = String::width_for(block[k].code);
    block[k].is_ascii = block[k].code < 0x80;
  }
  return character_blocks[index] = block;
}

template <class Word>
uint64_t read(const char* address) {
  Word word;
  std::memcpy(&word, address, sizeof word);
  return word;
}

uint64_t fold(uint64_t a, uint64_t b) {
  const __uint128_t product = static_cast<__uint128_t>(a ^ 0x9E3779B97F4A7C15) * (b ^ 0xC2B2AE3D27D4EB4F);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

/// The last reads overlap the earlier ones, so there is no loop over single bytes.
uint64_t hash_bytes(std::string_view bytes) {
  const char* next = bytes.data();
  const char* end = next + bytes.size();
  uint64_t state = bytes.size() * 0xD6E8FEB86659FD93;
  if (bytes.size() >= 8) {
    for (; end - next > 16; next += 16) state = fold(read<uint64_t>(next), read<uint64_t>(next + 8) ^ state);
    return fold(read<uint64_t>(std::min(next, end - 8)), read<uint64_t>(end - 8) ^ state);
  }
  if (bytes.size() >= 4) return fold(read<uint32_t>(next) | (read<uint32_t>(end - 4) << 32), state);
  if (bytes.empty()) return 0;
  return fold(read<uint8_t>(next) | (read<uint8_t>(next + (bytes.size() / 2)) << 8) | (read<uint8_t>(end - 1) << 16),
              state);
}

template <class Code>
void copy_as(void* target, Text source) {
  source.visit([&](const auto* from) { std::copy_n(from, source.size, static_cast<Code*>(target)); });
}

[[gnu::noinline]] String* out_of_memory() {
  set_error("MemoryError", "");
  return nullptr;
}

[[gnu::noinline]] String* allocate_bytearray(int64_t size) {
  auto* block = static_cast<char*>(std::malloc(size + 1));
  if (!block) return out_of_memory();
  auto* array = new Bytearray([](Managed* self) { delete static_cast<Bytearray*>(self); });
  array->data = array->block = block;
  array->size = array->capacity = size;
  return array;
}

} // namespace

String* allocate_string(int64_t size, char32_t bound, Flavour flavour) {
  if (size > max_extent) return out_of_memory();
  if (flavour == Flavour::bytearray) return allocate_bytearray(size);
  static constexpr Managed::Destroy destroyers[] = {
      [](Managed* self) { own_pool.give(self, 0); }, [](Managed* self) { own_pool.give(self, 1); },
      [](Managed* self) { own_pool.give(self, 2); }, [](Managed* self) { std::free(self); }};
  const size_t bytes = sizeof(String) + (size * String::width_for(bound));
  const size_t size_class = (bytes > Pool::sizes[0]) + (bytes > Pool::sizes[1]) + (bytes > Pool::sizes[2]);
  void* block = size_class < std::size(Pool::sizes) ? own_pool.take(size_class) : std::malloc(bytes);
  if (!block) return out_of_memory();
  auto* string = new (block) String(destroyers[size_class], flavour, bound);
  string->data = string + 1;
  string->size = size;
  return string;
}

char32_t bound_of(Text text) {
  // The bits of all the characters together need the same width as the highest.
  if (text.size < 16)
    return text.visit([&](const auto* codes) { return std::accumulate(codes, codes + text.size, 0U, std::bit_or()); });
  const std::string_view bytes = text.bytes();
  uint64_t bits = 0;
  size_t done = 0;
  // Once one character needs the whole width, the rest cannot matter.
  const uint64_t widest = text.width == 1   ? 0x8080808080808080
                          : text.width == 2 ? 0xFF00FF00FF00FF00
                                            : 0xFFFF0000FFFF0000;
  for (; done + 64 <= bytes.size(); done += 64) {
    for (size_t k = 0; k < 64; k += 8) bits |= read<uint64_t>(bytes.data() + done + k);
    if (bits & widest) done = bytes.size() - 64;
  }
  for (; done + 8 <= bytes.size(); done += 8) bits |= read<uint64_t>(bytes.data() + done);
  for (; done < bytes.size(); ++done) bits |= read<uint8_t>(bytes.data() + done) << (8 * (done % 8));
  for (int half = 32; half >= 8 * text.width; half /= 2) bits = (bits | (bits >> half)) & ((uint64_t{1} << half) - 1);
  return bits;
}

void convert_characters(void* target, int width, Text source) {
  if (width == 1)
    copy_as<uint8_t>(target, source);
  else if (width == 2)
    copy_as<uint16_t>(target, source);
  else
    copy_as<uint32_t>(target, source);
}

String* make_string(Text text, Flavour flavour) {
  if (text.size == 1 && flavour == Flavour::str) return string_of_character(text[0]);
  String* string = allocate_string(text.size, flavour == Flavour::str ? bound_of(text) : 0xFF, flavour);
  if (string) copy_characters(*string, 0, text);
  return string;
}

String* narrowed(Ref<String> string) {
  if (string->is_ascii || string->flavour != Flavour::str) return string.take();
  const char32_t bound = bound_of(string->text());
  return bound < 0x80 || String::width_for(bound) < string->width ? make_string(string->text()) : string.take();
}

String* unchanged(const String* string) {
  if (string->flavour == Flavour::bytearray) return make_string(string->text(), string->flavour);
  return Ref<String>::share(const_cast<String*>(string)).take();
}

/// Splitting spends its time here.
[[gnu::flatten]] String* substring(const String* string, int64_t start, int64_t stop) {
  if (stop - start == string->size) return unchanged(string);
  const Text part = string->text().part(start, stop);
  if (!string->is_ascii || part.size == 1) return make_string(part, string->flavour);
  String* made = allocate_string(part.size, 0, string->flavour);
  if (made) copy_characters(made->data, 1, {part.data, part.size, 1});
  return made;
}
JITNEY_NATIVE(substring);

String* string_from_utf8(std::string_view utf8) {
  std::vector<uint32_t> codes;
  for (const uint8_t byte : utf8)
    if (const int ones = std::countl_one(byte); ones == 1)
      codes.back() = (codes.back() << 6) | (byte & 0x3F);
    else
      codes.push_back(byte & (0x7F >> ones));
  return make_string({codes.data(), std::ssize(codes), 4});
}

std::string utf8_of(Text text) {
  std::string utf8;
  char bytes[4];
  for (int64_t k = 0; k < text.size; ++k) utf8.append(bytes, put_utf8(bytes, text[k]));
  return utf8;
}

String* string_of_character(int64_t code) {
  Character* block = character_blocks[code / block_size].load(std::memory_order_acquire);
  // No need to count this reference: all the releases that a process has time for cannot bring the count down to 1.
  return (block ? block : make_character_block(code / block_size)) + (code % block_size);
}
JITNEY_NATIVE(string_of_character);

uint64_t string_hash(const String* string) {
  uint64_t hash = string->hash.load(std::memory_order_relaxed);
  if (hash != 0) return hash;
  hash = hash_bytes(string->text().bytes());
  string->hash.store(hash, std::memory_order_relaxed);
  return hash;
}
JITNEY_NATIVE(string_hash);

bool strings_equal(const String* a, const String* b) {
  return a == b || (a->width == b->width && a->text().bytes() == b->text().bytes());
}
JITNEY_NATIVE(strings_equal);

} // namespace jitney::runtime
