// The methods that trim, pad and replace.

#include "runtime/natives.h"
#include "runtime/strings/modes.h"
#include "runtime/strings/search.h"
#include "runtime/strings/unicode.h"
#include "runtime/strings/writer.h"

#include <algorithm>

namespace jitney::runtime {
namespace {

/// `characters` is null for white space.
String* string_strip(const String* string, const String* characters, int64_t sides) {
  auto is_stripped = [&](char32_t code) {
    if (!characters) return (unicode::properties_of(code, string->flavour) & unicode::space) != 0;
    return characters->text().visit([&](const auto* codes) {
      return std::find(codes, codes + characters->size, uint32_t{code}) != codes + characters->size;
    });
  };
  const Text text = string->text();
  int64_t start = 0;
  int64_t stop = text.size;
  while ((sides & left_side) && start < stop && is_stripped(text[start])) ++start;
  while ((sides & right_side) && start < stop && is_stripped(text[stop - 1])) --stop;
  return substring(string, start, stop);
}
JITNEY_NATIVE(string_strip);

String* string_remove_affix(const String* string, const String* affix, int64_t side) {
  const int64_t rest = string->size - affix->size;
  const int64_t start = side == left_side ? 0 : rest;
  if (rest < 0 || !texts_equal(string->text().part(start, start + affix->size), affix->text()))
    return unchanged(string);
  return side == left_side ? substring(string, affix->size, string->size) : substring(string, 0, rest);
}
JITNEY_NATIVE(string_remove_affix);

/// Fills the given sides, with spaces if `fill` is null.
String* string_pad(const String* string, int64_t width, const String* fill, int64_t sides) {
  if (fill && fill->size != 1) {
    set_error("TypeError", "The fill character must be exactly one character long");
    return nullptr;
  }
  if (width <= string->size) return unchanged(string);
  const char32_t code = fill ? fill->text()[0] : ' ';
  String* made = allocate_string(width, std::max(string->bound(), code), string->flavour);
  if (!made) return nullptr;
  const int64_t margin = width - string->size;
  const int64_t before = sides == left_side ? margin : sides == right_side ? 0 : (margin / 2) + (margin & width & 1);
  made->text().visit([&]<class Code>(const Code*) {
    std::fill_n(static_cast<Code*>(made->data), before, static_cast<Code>(code));
    std::fill_n(static_cast<Code*>(made->data) + before + string->size, margin - before, static_cast<Code>(code));
  });
  copy_characters(*made, before, string->text());
  return made;
}
JITNEY_NATIVE(string_pad);

String* string_zfill(const String* string, int64_t width) {
  String* made = string_pad(string, width, string_of_character('0'), left_side);
  const Text text = string->text();
  if (made && width > text.size && text.size > 0 && (text[0] == '+' || text[0] == '-')) {
    copy_characters(*made, width - text.size, Text("0"));
    copy_characters(*made, 0, text.part(0, 1));
  }
  return made;
}
JITNEY_NATIVE(string_zfill);

String* string_expand_tabs(const String* string, int64_t tab_size) {
  return written(string->flavour, [&, text = string->text()](Writer& writer) {
    int64_t copied = 0;
    // Where in the output the present line starts.
    int64_t line = 0;
    for (int64_t k = 0; k < text.size; ++k)
      if (const char32_t code = text[k]; code == '\t') {
        writer.add(text.part(std::exchange(copied, k + 1), k));
        if (tab_size > 0) writer.repeat(' ', tab_size - ((writer.text().size - line) % tab_size));
      } else if (code == '\n' || code == '\r') {
        line = writer.text().size + (k + 1 - copied);
      }
    writer.add(text.part(copied, text.size));
  });
}
JITNEY_NATIVE(string_expand_tabs);

String* replace_character(const String& string, char32_t old, char32_t fresh) {
  Ref<String> made(allocate_string(string.size, std::max(string.bound(), fresh), string.flavour));
  if (!made) return nullptr;
  string.text().visit([&]<class Code>(const Code* codes) {
    std::transform(
        codes, codes + string.size, static_cast<Code*>(made->data),
        [from = static_cast<Code>(old), to = static_cast<Code>(fresh)](Code code) { return code == from ? to : code; });
  });
  return narrowed(std::move(made));
}

String* string_replace(const String* string, const String* old, const String* fresh, int64_t count) {
  const Text text = string->text();
  const Needle needle(old->text(), text.width);
  int64_t found = count == 0 ? -1 : needle.find(text);
  if (found < 0) return unchanged(string);
  if (count < 0 && old->size == 1 && fresh->size == 1 && fresh->width <= text.width)
    return replace_character(*string, old->text()[0], fresh->text()[0]);
  return written(string->flavour, [&](Writer& writer) {
    int64_t copied = 0;
    for (; found >= 0; found = --count == 0 ? -1 : needle.find(text, copied + (old->size == 0))) {
      writer.add(text.part(copied, found));
      writer.add(fresh->text());
      copied = found + old->size;
    }
    writer.add(text.part(copied, text.size));
  });
}
JITNEY_NATIVE(string_replace);

} // namespace
} // namespace jitney::runtime
