#include "runtime/private_copies.h"

#include <algorithm>

namespace jitney::runtime {
namespace {

// In instructions, and a few times what clearing and merging really take.
constexpr double price_of_item = 16;
constexpr double price_of_part = 50'000;
constexpr int64_t most_bytes = int64_t{1} << 30;

} // namespace

bool PrivateCopies::add(const SharedArray& array, std::span<const uint64_t> slots) {
  const auto* owner = reinterpret_cast<const Managed*>(slots[array.owner_slot]);
  if (!array.is_gathered() || !owner) return false;
  const Gatherer gatherer(array.gathering);
  const auto offset = static_cast<int64_t>(slots[array.data_slot] - reinterpret_cast<uint64_t>(owner->data));
  if (offset < 0 || offset >= owner->size || owner->size > most_bytes || offset % gatherer.item_size != 0) return false;
  arrays_.push_back({gatherer, array.data_slot, static_cast<char*>(owner->data), owner->size / gatherer.item_size});
  return true;
}

int64_t PrivateCopies::items() const {
  int64_t items = 0;
  for (const Array& array : arrays_) items += array.items;
  return items;
}

int64_t PrivateCopies::affordable_parts(double work) const {
  int64_t bytes = 1;
  for (const Array& array : arrays_) bytes += array.items * array.gatherer.item_size;
  const int64_t most = 1 + (most_bytes / bytes);
  const double repaid = work / (price_of_part + (price_of_item * static_cast<double>(items())));
  return static_cast<int64_t>(std::min(repaid, static_cast<double>(most)));
}

bool PrivateCopies::allocate(int64_t parts) {
  for (Array& array : arrays_)
    for (int64_t part = 1; part < parts; ++part)
      if (!array.copies.emplace_back(allocate_buffer(array.items * array.gatherer.item_size))) return false;
  return true;
}

void PrivateCopies::hand_to(int64_t part, uint64_t* slots) const {
  if (part == 0) return;
  for (const Array& array : arrays_) {
    void* copy = array.copies[part - 1]->data;
    array.gatherer.clear(copy, array.items);
    slots[array.data_slot] += reinterpret_cast<uint64_t>(copy) - reinterpret_cast<uint64_t>(array.start);
  }
}

void PrivateCopies::merge(int64_t parts, int64_t share, int64_t shares) const {
  for (const Array& array : arrays_) {
    const int64_t first = array.items * share / shares;
    const int64_t count = (array.items * (share + 1) / shares) - first;
    const int64_t offset = first * array.gatherer.item_size;
    for (const Ref<>& copy : std::span(array.copies).first(parts - 1))
      array.gatherer.fold(array.start + offset, static_cast<const char*>(copy->data) + offset, count);
  }
}

} // namespace jitney::runtime
