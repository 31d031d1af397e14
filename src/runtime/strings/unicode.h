#pragma once

// What Unicode says about a character. Beyond ASCII it is the running CPython that is asked, so results follow its
// version of the standard.

#include "runtime/strings/string.h"

#include <array>
#include <memory>

namespace jitney::runtime::unicode {

enum Property : uint16_t {
  alphabetic = 1 << 0,
  decimal = 1 << 1,
  digit = 1 << 2,
  numeric = 1 << 3,
  lower = 1 << 4,
  upper = 1 << 5,
  title = 1 << 6,
  space = 1 << 7,
  line_break = 1 << 8,
  printable = 1 << 9,
  starts_identifier = 1 << 10,
  continues_identifier = 1 << 11,
  case_ignorable = 1 << 12,
  ascii = 1 << 13,
  cased = lower | upper | title,
  alphanumeric = alphabetic | decimal | digit | numeric,
};

enum class Case : uint8_t { lower, upper, title, folded };

/// Up to three characters, then zeros.
using Mapping = std::array<char32_t, 3>;

struct Block {
  static constexpr char32_t size = 256;

  std::array<uint16_t, size> properties;
  std::array<int8_t, size> decimal_values;
  /// By character and Case. Null if no character of the block changes.
  std::unique_ptr<std::array<Mapping, 4>[]> mappings;
};

/// Fills in the block that starts at a character. The Python layer sets it.
extern void (*describe_block)(char32_t first, Block& block);

extern std::atomic<const Block*> blocks[0x110000 / Block::size];
const Block& load_block(char32_t code);

inline const Block& block_of(char32_t code) {
  const Block* block = blocks[code / Block::size].load(std::memory_order_acquire);
  return block ? *block : load_block(code);
}

/// For a str and for bytes, which disagree on what is a space or a line break.
extern const std::array<uint16_t, 128> ascii_properties[2];

inline uint16_t properties_of(char32_t code, Flavour flavour = Flavour::str) {
  if (code < 0x80) return ascii_properties[flavour != Flavour::str][code];
  return flavour == Flavour::str ? block_of(code).properties[code % Block::size] : 0;
}

/// Of an ASCII digit or letter, in bases up to 36. It is 36 for anything else.
constexpr int digit_value(char32_t code) {
  if (code - '0' < 10) return static_cast<int>(code - '0');
  return (code | 0x20) - 'a' < 26 ? static_cast<int>((code | 0x20) - 'a') + 10 : 36;
}

} // namespace jitney::runtime::unicode
