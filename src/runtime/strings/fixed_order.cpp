// Comparing and sorting the items of NumPy's string arrays where they lie.
//
// The sort is a stable radix sort from the front. It packs as many characters as fit into a 64-bit key, and fetches
// the next ones only for strings that these leave equal.

#include "runtime/errors.h"
#include "runtime/natives.h"
#include "runtime/ordering.h"
#include "runtime/strings/string.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <span>

namespace jitney::runtime {
namespace {

/// Characters that need not be aligned, followed by endless NULs.
template <class Character>
struct Padded {
  const void* data;
  int64_t length;

  char32_t operator[](int64_t index) const {
    Character code = 0;
    if (index < length) std::memcpy(&code, static_cast<const char*>(data) + (index * sizeof(code)), sizeof(code));
    return code;
  }
};

int64_t difference(auto a, auto b) {
  for (int64_t k = 0; k < std::max(a.length, b.length); ++k)
    if (a[k] != b[k]) return int64_t{a[k]} - int64_t{b[k]};
  return 0;
}

/// Negative if the first is less, and 0 if they are equal.
int64_t compare_fixed_strings(const char* a, int64_t length, int64_t width, const char* b, int64_t other_length) {
  return width == 1 ? difference(Padded<uint8_t>{a, length}, Padded<uint8_t>{b, other_length})
                    : difference(Padded<uint32_t>{a, length}, Padded<uint32_t>{b, other_length});
}
JITNEY_NATIVE(compare_fixed_strings);

int64_t compare_fixed_to_string(const char* a, int64_t length, int64_t width, const String* string) {
  return string->text().visit([&]<class Character>(const Character* data) {
    const Padded<Character> b{data, string->size};
    return width == 1 ? difference(Padded<uint8_t>{a, length}, b) : difference(Padded<uint32_t>{a, length}, b);
  });
}
JITNEY_NATIVE(compare_fixed_to_string);

struct Entry {
  uint64_t key;
  int64_t position;
};

/// Entries that are yet to be sorted. Their keys end before the character at `depth`.
struct Run {
  Entry* first;
  int64_t count;
  int64_t depth;
};

/// Sorts one lane after another.
template <class Character>
class Sorter {
public:
  Sorter(const Lanes& lanes, const char* items)
      : length_(lanes.item_size / int64_t{sizeof(Character)}), stride_(lanes.inner * lanes.item_size),
        count_(lanes.length), scratch_(allocate_buffer(count_ * int64_t{(2 * sizeof(Entry)) + sizeof(Run)})) {
    const Padded<Character> all{items, lanes.outer * lanes.length * lanes.inner * length_};
    uint32_t used = 1;
    for (int64_t k = 0; k < all.length; ++k) used |= all[k];
    bits_ = std::bit_width(used);
  }

  [[nodiscard]] bool has_memory() const { return bool(scratch_); }
  [[nodiscard]] std::span<Entry> entries() const { return {static_cast<Entry*>(scratch_->data), size_t(count_)}; }

  /// The caller has set the entries' positions.
  void sort(const char* lane) {
    // The waiting runs are disjoint, so there are fewer than entries.
    Run* const bottom = reinterpret_cast<Run*>(spare() + count_);
    top_ = bottom;
    for (Entry& entry : entries()) entry.key = 0;
    defer({entries().data(), count_, 0});
    while (top_ != bottom) {
      const Run run = *--top_;
      uint64_t differing = 0;
      for (const Entry& entry : std::span(run.first, run.count)) differing |= entry.key ^ run.first->key;
      if (differing == 0)
        fetch_keys(run, lane);
      else if (run.count <= short_run)
        insert_each(run);
      else
        distribute(run, std::max(static_cast<int>(std::bit_width(differing)) - digit_bits, 0));
    }
  }

private:
  static constexpr int64_t short_run = 32;
  static constexpr int digit_bits = 8;

  [[nodiscard]] Entry* spare() const { return entries().data() + count_; }

  void defer(Run run) {
    if (run.count > 1) *top_++ = run;
  }

  void fetch_keys(Run run, const char* lane) {
    if (run.depth == length_) return;
    const int64_t end = std::min(run.depth + (64 / bits_), length_);
    for (Entry& entry : std::span(run.first, run.count)) {
      const Padded<Character> item{lane + (entry.position * stride_), end};
      uint64_t key = 0;
      for (int64_t k = run.depth; k < end; ++k) key = (key << bits_) | item[k];
      entry.key = key;
    }
    defer({run.first, run.count, end});
  }

  void insert_each(Run run) {
    for (int64_t k = 1; k < run.count; ++k) {
      const Entry entry = run.first[k];
      int64_t place = k;
      for (; place > 0 && entry.key < run.first[place - 1].key; --place) run.first[place] = run.first[place - 1];
      run.first[place] = entry;
    }
    for (int64_t begin = 0, end = 1; run.depth < length_ && end <= run.count; ++end)
      if (end == run.count || run.first[end].key != run.first[begin].key) {
        defer({run.first + begin, end - begin, run.depth});
        begin = end;
      }
  }

  void distribute(Run run, int shift) {
    const std::span<const Entry> before(spare(), std::copy_n(run.first, run.count, spare()));
    std::array<int64_t, 1U << digit_bits> places{};
    auto place_of = [&](const Entry& entry) -> int64_t& { return places[(entry.key >> shift) % places.size()]; };
    for (const Entry& entry : before) ++place_of(entry);
    for (int64_t begin = 0; int64_t& place : places) {
      defer({run.first + begin, place, run.depth});
      begin += std::exchange(place, begin);
    }
    for (const Entry& entry : before) run.first[place_of(entry)++] = entry;
  }

  int64_t length_;
  int64_t stride_;
  int64_t count_;
  Ref<> scratch_;
  /// Enough for each character of the array.
  int bits_;
  Run* top_ = nullptr;
};

template <class Character>
bool order_lanes(const Lanes& lanes, char* items, int64_t* indexes, bool refines) {
  const auto [kind, size, outer, length, inner] = lanes;
  Sorter<Character> sorter(lanes, items);
  const Ref<> sorted(allocate_buffer(indexes ? 0 : length * size));
  if (!sorter.has_memory() || !sorted) {
    set_error("MemoryError", "no memory to sort in");
    return false;
  }
  const std::span entries = sorter.entries();
  for (int64_t lane = 0; length > 0 && lane < outer * inner; ++lane) {
    const int64_t first = (lane / inner * length * inner) + (lane % inner);
    for (int64_t k = 0; k < length; ++k) entries[k].position = refines ? indexes[first + (k * inner)] : k;
    sorter.sort(items + (first * size));
    if (indexes) {
      for (int64_t k = 0; k < length; ++k) indexes[first + (k * inner)] = entries[k].position;
      continue;
    }
    char* const row = static_cast<char*>(sorted->data);
    for (int64_t k = 0; k < length; ++k)
      std::memcpy(row + (k * size), items + ((first + (entries[k].position * inner)) * size), size);
    const int64_t together = inner == 1 ? length : 1;
    for (int64_t k = 0; k < length; k += together)
      std::memcpy(items + ((first + (k * inner)) * size), row + (k * size), together * size);
  }
  return true;
}

/// Sorts the items; or, if there are indexes, fills those. If it `refines`, they already hold the order that is to
/// decide between equal items.
bool order_string_lanes(const Lanes* lanes, char* items, int64_t* indexes, int64_t refines) {
  const auto order = lanes->item_kind == int64_t(ItemKind::text) ? order_lanes<uint32_t> : order_lanes<uint8_t>;
  return order(*lanes, items, indexes, refines != 0);
}
JITNEY_NATIVE(order_string_lanes);

} // namespace
} // namespace jitney::runtime
