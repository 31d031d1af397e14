// The methods that give lists.

#include "runtime/containers/list.h"
#include "runtime/errors.h"
#include "runtime/natives.h"
#include "runtime/strings/search.h"
#include "runtime/strings/unicode.h"

namespace jitney::runtime {
namespace {

/// Collects parts of a string in a list. After a failure it ignores the rest, and gives null.
class Pieces {
public:
  explicit Pieces(const String& string) : string_(string) {}

  void add(int64_t start, int64_t stop) {
    Managed* piece = list_ ? substring(&string_, start, stop) : nullptr;
    if (Word* item = piece ? append_item(list_.get()) : nullptr) {
      *item = reinterpret_cast<Word>(piece);
      return;
    }
    release(piece);
    list_ = {};
  }

  List* finish(bool reverses = false) {
    if (list_ && reverses) reverse_list(list_.get());
    return list_.take();
  }

private:
  const String& string_;
  Ref<List> list_{new_list(1, 1, 12)};
};

template <class Code>
void split_at_space(Pieces& pieces, const String& string, const Code* codes, uint64_t splits, bool from_right) {
  auto is_space = [=, flavour = string.flavour](int64_t at) {
    if (codes[at] > ' ' && codes[at] < 0x80) return false;
    return codes[at] == ' ' || (unicode::properties_of(codes[at], flavour) & unicode::space) != 0;
  };
  const int64_t size = string.size;
  for (int64_t start = 0; !from_right; --splits) {
    while (start < size && is_space(start)) ++start;
    if (start == size) return;
    int64_t stop = splits == 0 ? size : start + 1;
    while (stop < size && !is_space(stop)) ++stop;
    pieces.add(std::exchange(start, stop), stop);
  }
  for (int64_t stop = size;; --splits) {
    while (stop > 0 && is_space(stop - 1)) --stop;
    if (stop == 0) return;
    int64_t start = splits == 0 ? 0 : stop - 1;
    while (start > 0 && !is_space(start - 1)) --start;
    pieces.add(start, std::exchange(stop, start));
  }
}

/// `separator` is null for white space. A negative number of splits comes as one too large to reach.
List* string_split(const String* string, const String* separator, uint64_t splits, int64_t from_right) {
  if (separator && separator->size == 0) {
    set_error("ValueError", "empty separator");
    return nullptr;
  }
  Pieces pieces(*string);
  const Text text = string->text();
  if (!separator) {
    text.visit([&](const auto* codes) { split_at_space(pieces, *string, codes, splits, from_right); });
    return pieces.finish(from_right);
  }
  const Needle needle(separator->text(), text.width);
  int64_t start = 0;
  int64_t stop = text.size;
  for (; splits > 0; --splits) {
    const int64_t found = from_right ? needle.find_last(text.part(0, stop)) : needle.find(text, start);
    if (found < 0) break;
    if (from_right)
      pieces.add(found + separator->size, std::exchange(stop, found));
    else
      pieces.add(std::exchange(start, found + separator->size), found);
  }
  pieces.add(start, stop);
  return pieces.finish(from_right);
}
JITNEY_NATIVE(string_split);

List* string_split_lines(const String* string, int64_t keeps_ends) {
  Pieces pieces(*string);
  string->text().visit([&, size = string->size, flavour = string->flavour](const auto* codes) {
    auto ends_line = [&](char32_t code) {
      return (code < ' ' || code >= 0x80) && (unicode::properties_of(code, flavour) & unicode::line_break) != 0;
    };
    for (int64_t start = 0; start < size;) {
      int64_t stop = start;
      while (stop < size && !ends_line(codes[stop])) ++stop;
      const int64_t next = stop + (stop < size) + (stop + 1 < size && codes[stop] == '\r' && codes[stop + 1] == '\n');
      pieces.add(std::exchange(start, next), keeps_ends ? next : stop);
    }
  });
  return pieces.finish();
}
JITNEY_NATIVE(string_split_lines);

String* string_join_list(const String* separator, const List* parts) {
  return string_join(separator, reinterpret_cast<const String* const*>(parts->items), parts->length);
}
JITNEY_NATIVE(string_join_list);

} // namespace
} // namespace jitney::runtime
