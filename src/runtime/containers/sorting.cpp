// Stable sorts of lists whose keys are numbers, strings or tuples of them.

#include "runtime/containers/list.h"
#include "runtime/natives.h"
#include "runtime/strings/string.h"

#include <algorithm>
#include <span>

namespace jitney::runtime {
namespace {

constexpr int64_t longest_insertion_sort = 24;
constexpr int64_t shortest_radix_sort = 512;

struct Ranked {
  int64_t key;
  int64_t position;

  /// Ties keep their order.
  bool operator<(const Ranked& other) const { return key != other.key ? key < other.key : position < other.position; }
};

int64_t key_of(int64_t item) { return item; }
int64_t key_of(const Ranked& item) { return item.key; }

/// Least significant byte first, over only the bytes in which the keys differ.
template <class Item>
void radix_sort(Item* items, Item* spare, int64_t count) {
  const int64_t lowest =
      key_of(*std::ranges::min_element(items, items + count, {}, [](const Item& item) { return key_of(item); }));
  auto distance = [lowest](const Item& item) {
    return static_cast<uint64_t>(key_of(item)) - static_cast<uint64_t>(lowest);
  };
  uint64_t differing = 0;
  for (int64_t k = 0; k < count; ++k) differing |= distance(items[k]);
  Item* from = items;
  for (int shift = 0; shift < 64; shift += 8) {
    if (((differing >> shift) & 0xFF) == 0) continue;
    int64_t starts[257] = {};
    for (int64_t k = 0; k < count; ++k) ++starts[((distance(from[k]) >> shift) & 0xFF) + 1];
    for (int digit = 1; digit < 256; ++digit) starts[digit] += starts[digit - 1];
    for (int64_t k = 0; k < count; ++k) spare[starts[(distance(from[k]) >> shift) & 0xFF]++] = from[k];
    std::swap(from, spare);
  }
  if (from != items) std::copy_n(from, count, items);
}

/// `spare` has room for as many items, unless they are few.
template <class Item>
void sort_by_key(Item* items, Item* spare, int64_t count) {
  auto precedes = [](const Item& a, const Item& b) { return key_of(a) < key_of(b); };
  if (count <= longest_insertion_sort) {
    for (int64_t next = 1; next < count; ++next) {
      const Item item = items[next];
      int64_t hole = next;
      for (; hole > 0 && precedes(item, items[hole - 1]); --hole) items[hole] = items[hole - 1];
      items[hole] = item;
    }
  } else if (!std::is_sorted(items, items + count, precedes)) {
    count < shortest_radix_sort ? std::sort(items, items + count) : radix_sort(items, spare, count);
  }
}

/// Calls `visit` with each run of more than one item that `are_tied` holds for.
template <class AreTied, class Visit>
void for_each_tie(Ranked* ranked, int64_t count, AreTied are_tied, Visit visit) {
  for (int64_t start = 0, end = 1; start < count; start = end++) {
    while (end < count && are_tied(ranked[start], ranked[end])) ++end;
    if (end - start > 1) visit(ranked + start, end - start);
  }
}

/// A string's first characters, as a number that is never out of order with another's.
Word prefix_of(const Text& text) {
  Word prefix = 0;
  for (int64_t k = 0; k < std::min<int64_t>(text.size, 7); ++k) {
    prefix |= Word{std::min<char32_t>(text[k], 0xFF)} << (48 - (8 * k));
    if (text[k] >= 0xFF) break;
  }
  return prefix;
}

/// Sorts by one word of the keys, and then each run of ties by the next.
struct KeySort {
  const List& keys;
  Ranked* spare;
  bool descending;

  void sort(Ranked* ranked, int64_t count, int64_t word) const {
    if (word == keys.layout.width) return;
    const bool is_string = word < 64 && ((keys.layout.references >> word) & 1) != 0;
    for (Ranked& item : std::span(ranked, count)) {
      const Word key = is_string ? prefix_of(string_at(item, word)->text()) : keys.at(item.position)[word];
      item.key = static_cast<int64_t>(descending ? ~key : key);
    }
    sort_by_key(ranked, spare, count);
    for_each_tie(
        ranked, count, [](const Ranked& a, const Ranked& b) { return a.key == b.key; },
        [&](Ranked* run, int64_t length) {
          is_string ? sort_strings(run, length, word) : sort(run, length, word + 1);
        });
  }

  void sort_strings(Ranked* ranked, int64_t count, int64_t word) const {
    auto are_equal = [&](const Ranked& a, const Ranked& b) {
      return strings_equal(string_at(a, word), string_at(b, word));
    };
    std::sort(ranked, ranked + count, [&](const Ranked& a, const Ranked& b) {
      const int64_t order = compare_strings(string_at(a, word), string_at(b, word));
      return order == 0 ? a.position < b.position : (order < 0) != descending;
    });
    for_each_tie(ranked, count, are_equal, [&](Ranked* run, int64_t length) { sort(run, length, word + 1); });
  }

  [[nodiscard]] const String* string_at(const Ranked& item, int64_t word) const {
    return reinterpret_cast<const String*>(keys.at(item.position)[word]);
  }
};

/// Scratch memory, as a list so that its lack is reported in the same way.
Ref<List> scratch(int64_t width, int64_t count) { return Ref<List>(new_list(width, 0, count)); }

/// For items that are one signed 64-bit integer.
bool sort_integers(List* list, bool descending) {
  const bool needs_room = list->length >= shortest_radix_sort;
  const Ref<List> spare = needs_room ? scratch(1, list->length) : Ref<List>();
  if (needs_room && !spare) return false;
  sort_by_key(reinterpret_cast<int64_t*>(list->items), spare ? reinterpret_cast<int64_t*>(spare->items) : nullptr,
              list->length);
  if (descending) reverse_list(list);
  return true;
}
JITNEY_NATIVE(sort_integers);

/// `keys` has an item for each of the list's: signed integers and references to strings, which compare in turn.
bool sort_by_keys(List* list, const List* keys, bool descending) {
  const int64_t count = list->length;
  const int64_t width = list->layout.width;
  if (count < 2 || keys->layout.width == 0) return true;
  const Ref<List> memory = scratch(2 + std::max<int64_t>(width, 2), count);
  if (!memory) return false;
  auto* ranked = reinterpret_cast<Ranked*>(memory->items);
  for (int64_t k = 0; k < count; ++k) ranked[k].position = k;
  KeySort{*keys, ranked + count, descending}.sort(ranked, count, 0);
  Word* sorted = memory->items + (2 * count);
  for (int64_t k = 0; k < count; ++k) copy_words(list->at(ranked[k].position), width, sorted + (k * width));
  std::copy_n(sorted, count * width, list->items);
  return true;
}
JITNEY_NATIVE(sort_by_keys);

} // namespace
} // namespace jitney::runtime
