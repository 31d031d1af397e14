// Selection. NumPy's own is out of reach without the GIL.
//
// Each round splits the items without a branch, at a pivot that a sample shows to lie just beyond the wanted rank, so
// two rounds leave few of them. Short runs, and those on which the pivots keep failing, are sorted.

#include "python/ordering/lanes.h"
#include "runtime/errors.h"
#include "runtime/natives.h"
#include "support/text.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace jitney::python {
namespace {

using Ranks = std::span<const int64_t>;

constexpr int most_rounds = 32;
/// For more ranks than this, one sort is faster.
constexpr size_t most_ranks = 16;

/// An index, with a key that orders as its item does.
struct Keyed {
  uint64_t key;
  int64_t index;
};

uint64_t key_of(const Keyed& item) { return item.key; }
auto key_of(auto item) { return item; }

template <class T>
uint64_t ordered_bits(T item) {
  constexpr uint64_t sign = uint64_t{1} << 63;
  if constexpr (std::is_floating_point_v<T>) {
    const auto bits = std::bit_cast<uint64_t>(static_cast<double>(item));
    return std::isnan(item) ? UINT64_MAX : (bits & sign) != 0 ? ~bits : bits | sign;
  } else {
    return static_cast<uint64_t>(item) ^ (std::is_signed_v<T> ? sign : 0);
  }
}

/// Returns the end of those that go first.
template <class T, class Predicate>
T* split(T* first, T* last, Predicate goes_first) {
  T* boundary = first;
  for (T* at = first; at != last; ++at) {
    const T item = *at;
    *at = *boundary;
    *boundary = item;
    boundary += goes_first(key_of(item));
  }
  return boundary;
}

template <class T>
struct Selector {
  static constexpr int64_t short_run = std::is_same_v<T, Keyed> ? 16 : 256;

  ItemKind kind;
  T* items;

  void sort(T* first, T* last) const {
    if constexpr (std::is_same_v<T, Keyed>)
      std::sort(first, last, [](const Keyed& a, const Keyed& b) { return a.key < b.key; });
    else
      sort_items(kind, first, last - first);
  }

  auto pivot_for(T* first, int64_t count, int64_t rank) const {
    const auto samples = static_cast<int64_t>(std::sqrt(count));
    for (int64_t k = 0; k < samples; ++k) std::swap(first[k], first[k * (count / samples)]);
    sort(first, first + samples);
    const auto margin = static_cast<int64_t>(std::sqrt(samples));
    const int64_t place = (rank / (count / samples)) + (2 * rank < count ? margin : -margin);
    return key_of(first[std::clamp<int64_t>(place, 0, samples - 1)]);
  }

  void select(T* first, T* last, Ranks ranks, int rounds = most_rounds) const {
    if (ranks.empty()) return;
    if (last - first <= short_run || rounds == 0 || ranks.size() > most_ranks) return sort(first, last);
    const auto pivot = pivot_for(first, last - first, ranks[ranks.size() / 2] - (first - items));
    const bool is_nan = std::isnan(pivot);
    T* middle = is_nan ? split(first, last, [](auto key) { return !std::isnan(key); })
                       : split(first, last, [pivot](auto key) { return key < pivot; });
    // If the pivot is the least item, its equals are set aside, and they are in order.
    const bool is_least = middle == first && !is_nan;
    if (is_least) middle = split(first, last, [pivot](auto key) { return key <= pivot; });
    const size_t below = std::ranges::lower_bound(ranks, middle - items) - ranks.begin();
    if (!is_least) select(first, middle, ranks.first(below), rounds - 1);
    if (!is_nan) select(middle, last, ranks.subspan(below), rounds - 1);
  }
};

/// False for the kinds that C++ does not order as NumPy does.
template <class Visitor>
bool visit_plain(ItemKind kind, void* items, Visitor visit) {
  using enum ItemKind;
  switch (kind) {
  case int8: visit(static_cast<int8_t*>(items)); break;
  case int16: visit(static_cast<int16_t*>(items)); break;
  case int32: visit(static_cast<int32_t*>(items)); break;
  case int64: visit(static_cast<int64_t*>(items)); break;
  case boolean:
  case uint8: visit(static_cast<uint8_t*>(items)); break;
  case uint16: visit(static_cast<uint16_t*>(items)); break;
  case uint32: visit(static_cast<uint32_t*>(items)); break;
  case uint64: visit(static_cast<uint64_t*>(items)); break;
  case float32: visit(static_cast<float*>(items)); break;
  case float64: visit(static_cast<double*>(items)); break;
  default: return false;
  }
  return true;
}

bool select_indexes(ItemKind kind, void* items, std::span<int64_t> indexes, Ranks ranks, Keyed* keyed) {
  const int64_t count = std::ssize(indexes);
  const bool is_plain = visit_plain(kind, items, [&](const auto* typed) {
    for (int64_t k = 0; k < count; ++k) keyed[k] = {ordered_bits(typed[k]), k};
  });
  if (!is_plain) {
    std::iota(indexes.begin(), indexes.end(), 0);
    return sort_indexes(kind, items, indexes.data(), count);
  }
  Selector<Keyed>{kind, keyed}.select(keyed, keyed + count, ranks);
  for (int64_t k = 0; k < count; ++k) indexes[k] = keyed[k].index;
  return true;
}

/// `np.partition` in place, or `np.argpartition` if there are indexes. It overwrites `kth`.
bool partition_lanes(const Lanes* lanes, char* items, int64_t* indexes, int64_t* kth, int64_t kth_count) {
  const int64_t length = lanes->length;
  if (lanes->outer * length * lanes->inner == 0) return true;
  const std::span ranks(kth, kth_count);
  for (int64_t& rank : ranks) {
    if (rank < -length || rank >= length) {
      runtime::set_error("ValueError", cat("kth(=", rank, ") out of bounds (", length, ")"));
      return false;
    }
    if (rank < 0) rank += length;
  }
  std::ranges::sort(ranks);
  const auto kind = static_cast<ItemKind>(lanes->item_kind);
  if (!indexes)
    return for_each_lane(*lanes, items, nullptr,
                         [&](char* lane, int64_t*) { return select_items(kind, lane, length, ranks); });
  const runtime::Ref<> keyed(runtime::allocate_buffer(length * static_cast<int64_t>(sizeof(Keyed))));
  return had_memory(bool(keyed)) && for_each_lane(*lanes, items, indexes, [&](char* lane, int64_t* order) {
           return select_indexes(kind, lane, std::span(order, length), ranks, static_cast<Keyed*>(keyed->data));
         });
}
JITNEY_NATIVE(partition_lanes);

} // namespace

bool select_items(ItemKind kind, void* items, int64_t count, Ranks ranks) {
  return visit_plain(kind, items,
                     [&]<class T>(T* typed) { Selector<T>{kind, typed}.select(typed, typed + count, ranks); }) ||
         sort_items(kind, items, count);
}

} // namespace jitney::python
