// The methods that test or change the classes of characters.

#include "runtime/strings/modes.h"

#include "runtime/natives.h"
#include "runtime/strings/unicode.h"
#include "runtime/strings/writer.h"

#include <algorithm>

namespace jitney::runtime {
namespace {

using unicode::Case;
using unicode::properties_of;

constexpr char32_t capital_sigma = 0x3A3;
constexpr char32_t final_sigma = 0x3C2;

int64_t character_properties(int64_t code) { return properties_of(code); }
JITNEY_NATIVE(character_properties);

/// Whether `holds` of the properties of each character from `first` on.
template <class Test>
bool all_from(const String& string, int64_t first, const Test& holds) {
  const Flavour flavour = string.flavour;
  return string.text().visit([&](const auto* codes) {
    if (string.is_ascii)
      return std::all_of(codes + first, codes + string.size,
                         [&, table = unicode::ascii_properties[flavour != Flavour::str].data()](char32_t code) {
                           return holds(table[code]);
                         });
    return std::all_of(codes + first, codes + string.size,
                       [&](char32_t code) { return holds(properties_of(code, flavour)); });
  });
}

bool is_title(const String& string) {
  unsigned seen = 0;
  bool is_in_word = false;
  return all_from(string, 0,
                  [&](unsigned properties) {
                    const bool was_in_word = std::exchange(is_in_word, (properties & unicode::cased) != 0);
                    seen |= properties;
                    return !is_in_word || was_in_word != ((properties & (unicode::upper | unicode::title)) != 0);
                  }) &&
         (seen & unicode::cased) != 0;
}

/// The test is named by the properties of which a lone character needs one to pass it.
bool string_is(const String* string, int64_t wanted) {
  unsigned seen = 0;
  auto has_no_other_case = [&](unsigned properties) {
    seen |= properties;
    return (properties & unicode::cased & ~wanted) == 0;
  };
  switch (wanted) {
  case unicode::ascii: return string->is_ascii || (string->flavour != Flavour::str && bound_of(string->text()) < 0x80);
  case unicode::lower:
  case unicode::upper: return all_from(*string, 0, has_no_other_case) && (seen & wanted) != 0;
  case unicode::upper | unicode::title: return is_title(*string);
  case unicode::starts_identifier:
    return string->size > 0 && (properties_of(string->text()[0]) & wanted) != 0 &&
           all_from(*string, 1, [](unsigned properties) { return (properties & unicode::continues_identifier) != 0; });
  default:
    return (string->size > 0 || wanted == unicode::printable) &&
           all_from(*string, 0, [=](unsigned properties) { return (properties & wanted) != 0; });
  }
}
JITNEY_NATIVE(string_is);

constexpr bool is_between(uint8_t code, char first, char last) {
  return static_cast<uint8_t>(code - first) <= last - first;
}
constexpr bool is_letter(uint8_t code) { return is_between(code | 0x20, 'a', 'z'); }
constexpr uint8_t lowered(uint8_t code) { return code | (is_between(code, 'A', 'Z') << 5); }
constexpr uint8_t raised(uint8_t code) { return code ^ (is_between(code, 'a', 'z') << 5); }

void recase_ascii(const uint8_t* __restrict from, uint8_t* __restrict to, int64_t size, Recasing how) {
  switch (how) {
  case Recasing::upper: std::transform(from, from + size, to, raised); break;
  case Recasing::swap:
    std::transform(from, from + size, to, [](uint8_t code) { return code ^ (is_letter(code) << 5); });
    break;
  case Recasing::title:
    for (int64_t k = 1; k < size; ++k) to[k] = is_letter(from[k - 1]) ? lowered(from[k]) : raised(from[k]);
    break;
  default: std::transform(from, from + size, to, lowered);
  }
  if (size > 0 && (how == Recasing::title || how == Recasing::capitalize)) to[0] = raised(from[0]);
}

/// Whether the nearest character in this direction that counts is a cased one.
bool is_beside_letter(Text text, int64_t position, int step) {
  for (position += step; position >= 0 && position < text.size; position += step)
    if (const unsigned properties = properties_of(text[position]); !(properties & unicode::case_ignorable))
      return (properties & unicode::cased) != 0;
  return false;
}

template <class Code>
Case case_at(const Code* codes, int64_t position, Recasing how) {
  switch (how) {
  case Recasing::upper: return Case::upper;
  case Recasing::fold: return Case::folded;
  case Recasing::swap: return properties_of(codes[position]) & unicode::upper ? Case::lower : Case::upper;
  case Recasing::capitalize: return position == 0 ? Case::title : Case::lower;
  case Recasing::title:
    return position > 0 && (properties_of(codes[position - 1]) & unicode::cased) ? Case::lower : Case::title;
  default: return Case::lower;
  }
}

/// For a character beyond ASCII.
unicode::Mapping recased(Text text, int64_t position, Recasing how, Case to) {
  const char32_t code = text[position];
  if (code == capital_sigma && to == Case::lower && is_beside_letter(text, position, -1) &&
      !is_beside_letter(text, position, 1))
    return {final_sigma};
  const unicode::Block& block = unicode::block_of(code);
  const bool stays =
      !block.mappings || (how == Recasing::swap && !(properties_of(code) & (unicode::lower | unicode::upper)));
  return stays ? unicode::Mapping{code} : block.mappings[code % unicode::Block::size][static_cast<int>(to)];
}

/// Works in chunks. A character that becomes several, or a wider one, ends a chunk.
template <Recasing how, class Code>
void add_recased(Writer& writer, const Code* codes, int64_t size) {
  const Text text(codes, size, sizeof(Code));
  for (int64_t k = 0; k < size;) {
    Code chunk[256];
    int64_t count = 0;
    unicode::Mapping unusual{};
    for (const int64_t end = std::min(size, k + std::ssize(chunk)); k < end && unusual[0] == 0; ++k)
      if (const Case to = case_at(codes, k, how); codes[k] < 0x80)
        chunk[count++] = to == Case::lower || to == Case::folded ? lowered(codes[k]) : raised(codes[k]);
      else if (const unicode::Mapping mapped = recased(text, k, how, to);
               mapped[1] == 0 && String::width_for(mapped[0]) <= sizeof(Code))
        chunk[count++] = mapped[0];
      else
        unusual = mapped;
    writer.add({chunk, count, sizeof(Code)});
    for (const char32_t code : unusual)
      if (code != 0) writer.add(code);
  }
}

template <Recasing... all>
void add_recased(Writer& writer, Text text, Recasing how) {
  text.visit([&](const auto* codes) { ((how == all ? add_recased<all>(writer, codes, text.size) : void()), ...); });
}

String* string_recase(const String* string, int64_t recasing) {
  const auto how = static_cast<Recasing>(recasing);
  const Text text = string->text();
  if (!string->is_ascii && string->flavour == Flavour::str)
    return written(Flavour::str, [&](Writer& writer) {
      using enum Recasing;
      add_recased<lower, upper, fold, swap, capitalize, title>(writer, text, how);
    });
  const auto* codes = static_cast<const uint8_t*>(text.data);
  if (uint8_t only = 0; text.size == 1 && string->flavour == Flavour::str) {
    recase_ascii(codes, &only, 1, how);
    return string_of_character(only);
  }
  String* made = allocate_string(text.size, string->bound(), string->flavour);
  if (made) recase_ascii(codes, static_cast<uint8_t*>(made->data), text.size, how);
  return made;
}
JITNEY_NATIVE(string_recase);

} // namespace
} // namespace jitney::runtime
