#include "runtime/strings/unicode.h"

namespace jitney::runtime::unicode {
namespace {

constexpr std::array<uint16_t, 128> describe_ascii(std::string_view spaces, std::string_view line_breaks) {
  std::array<uint16_t, 128> table{};
  auto mark_range = [&](size_t first, size_t last, unsigned properties) {
    while (first <= last) table[first++] |= properties;
  };
  auto mark = [&](std::string_view characters, unsigned properties) {
    for (const unsigned char each : characters) table[each] |= properties;
  };
  constexpr unsigned in_names = starts_identifier | continues_identifier;
  mark_range(0, 127, ascii);
  mark_range(' ', '~', printable);
  mark_range('0', '9', decimal | digit | numeric | continues_identifier);
  mark_range('a', 'z', alphabetic | lower | in_names);
  mark_range('A', 'Z', alphabetic | upper | in_names);
  mark("_", in_names);
  mark("'.:^`", case_ignorable);
  mark(spaces, space);
  mark(line_breaks, line_break);
  return table;
}

} // namespace

// g++ 12 refuses constinit on a pointer to a function.
void (*describe_block)(char32_t first, Block& block) = nullptr;
constinit std::atomic<const Block*> blocks[0x110000 / Block::size] = {};
constinit const std::array<uint16_t, 128> ascii_properties[2] = {
    describe_ascii(" \t\n\v\f\r\x1c\x1d\x1e\x1f", "\n\v\f\r\x1c\x1d\x1e"), describe_ascii(" \t\n\v\f\r", "\n\r")};

const Block& load_block(char32_t code) {
  // No lock is held here, as describing a block waits for the GIL. If two threads race, one's work is dropped.
  auto made = std::make_unique<Block>();
  describe_block(code - (code % Block::size), *made);
  const Block* earlier = nullptr;
  return blocks[code / Block::size].compare_exchange_strong(earlier, made.get()) ? *made.release() : *earlier;
}

} // namespace jitney::runtime::unicode
