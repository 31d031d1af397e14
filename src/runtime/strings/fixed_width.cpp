// The items of NumPy's string arrays: characters of one width, padded with NULs.

#include "runtime/errors.h"
#include "runtime/natives.h"
#include "runtime/strings/string.h"

#include <algorithm>
#include <cstring>

namespace jitney::runtime {
namespace {

Text without_padding(Text text) {
  while (text.size > 0 && text[text.size - 1] == 0) --text.size;
  return text;
}

String* load_fixed_string(const char* item, int64_t length, int64_t width) {
  if (width == 1) return make_string(without_padding({item, length, 1}), Flavour::bytes);
  // A field of a packed record need not be aligned.
  std::u32string aligned;
  if (reinterpret_cast<uintptr_t>(item) % alignof(char32_t) != 0) {
    aligned.resize(length);
    item = static_cast<const char*>(std::memcpy(aligned.data(), item, length * width));
  }
  const Text text = without_padding({item, length, sizeof(char32_t)});
  for (int64_t k = 0; k < text.size; ++k)
    if (text[k] > 0x10FFFF) {
      set_error("ValueError", "an array of strings holds a code that is no character");
      return nullptr;
    }
  return make_string(text);
}
JITNEY_NATIVE(load_fixed_string);

void store_fixed_string(char* item, int64_t length, int64_t width, const String* string) {
  const Text text = string->text();
  for (int64_t k = 0; k < length; ++k) {
    const char32_t code = k < text.size ? text[k] : 0;
    if (width == 1)
      item[k] = static_cast<char>(code);
    else
      std::memcpy(item + (k * width), &code, sizeof(code));
  }
}
JITNEY_NATIVE(store_fixed_string);

String* cut_string_to_fit(String* string, int64_t length) {
  const Text kept = without_padding(string->text().part(0, std::min(string->size, length)));
  return kept.size == string->size ? Ref<String>::share(string).take() : make_string(kept, string->flavour);
}
JITNEY_NATIVE(cut_string_to_fit);

String* bytes_from_memory(const char* data, int64_t size) { return make_string({data, size, 1}, Flavour::bytes); }
JITNEY_NATIVE(bytes_from_memory);

} // namespace
} // namespace jitney::runtime
