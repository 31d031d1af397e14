// `translate`.

#include "runtime/natives.h"
#include "runtime/strings/writer.h"

#include <unordered_map>

namespace jitney::runtime {
namespace {

/// Compiled code copies a dict into this, as only it can read one.
struct Translation : ManagedObject<Translation> {
  /// Borrowed: they belong to the dict, or are single characters. Null for a character that stays.
  const String* of_latin1[256] = {};
  std::unordered_map<int64_t, const String*> of_others;
  Ref<String> nothing{allocate_string(0, 0)};

  [[nodiscard]] const String* of(char32_t code) const {
    if (code < std::size(of_latin1)) return of_latin1[code];
    const auto found = of_others.find(code);
    return found == of_others.end() ? nullptr : found->second;
  }
};

Translation* begin_translation() { return new Translation; }
JITNEY_NATIVE(begin_translation);

/// A null replacement deletes the character.
bool add_translation(Translation* table, int64_t code, const String* replacement) {
  return table->nothing && attempt([&] {
           (code >= 0 && code < std::ssize(table->of_latin1) ? table->of_latin1[code] : table->of_others[code]) =
               replacement ? replacement : table->nothing.get();
         });
}
JITNEY_NATIVE(add_translation);

/// Null unless each character becomes one of ASCII or none.
String* translate_ascii(const String& string, const Translation& table) {
  constexpr uint8_t deleted = 0x80;
  uint8_t mapped[128];
  for (uint8_t code = 0; code < 128; ++code) {
    const String* replacement = table.of_latin1[code];
    if (replacement && (replacement->size > 1 || !replacement->is_ascii)) return nullptr;
    mapped[code] = !replacement ? code : replacement->size == 0 ? deleted : replacement->text()[0];
  }
  String* made = allocate_string(string.size, 0);
  if (!made) return nullptr;
  auto* const first = static_cast<uint8_t*>(made->data);
  uint8_t* next = first;
  for (const uint8_t code : string.text().bytes()) {
    *next = mapped[code];
    next += mapped[code] != deleted;
  }
  made->size = next - first;
  return made;
}

String* string_translate(const String* string, const Translation* table) {
  if (String* quick = string->is_ascii ? translate_ascii(*string, *table) : nullptr) return quick;
  return written(Flavour::str, [&, text = string->text()](Writer& writer) {
    for (int64_t k = 0; k < text.size; ++k)
      if (const String* replacement = table->of(text[k]))
        writer.add(replacement->text());
      else
        writer.add(text[k]);
  });
}
JITNEY_NATIVE(string_translate);

/// `table` and `deleted` may be null.
String* bytes_translate(const String* bytes, const String* table, const String* deleted) {
  if (table && table->size != 256) {
    set_error("ValueError", "translation table must be 256 characters long");
    return nullptr;
  }
  String* made = allocate_string(bytes->size, 0xFF, bytes->flavour);
  if (!made) return nullptr;
  bool is_deleted[256] = {};
  for (int64_t k = 0; deleted && k < deleted->size; ++k) is_deleted[deleted->text()[k]] = true;
  const auto* mapped = table ? static_cast<const char*>(table->data) : nullptr;
  char* next = static_cast<char*>(made->data);
  for (const uint8_t code : bytes->text().bytes()) {
    *next = mapped ? mapped[code] : static_cast<char>(code);
    next += !is_deleted[code];
  }
  made->size = next - static_cast<char*>(made->data);
  return made;
}
JITNEY_NATIVE(bytes_translate);

} // namespace
} // namespace jitney::runtime
