#include "frontend/state.h"

#include <algorithm>

namespace jitney::frontend {

const Binding* State::find(Slot slot) const {
  auto found = std::ranges::find(entries_, slot, &Entry::first);
  return found == entries_.end() ? nullptr : found->second.get();
}

void State::set(Slot slot, Binding binding) {
  auto shared = std::make_shared<const Binding>(std::move(binding));
  if (auto found = std::ranges::find(entries_, slot, &Entry::first); found != entries_.end())
    found->second = std::move(shared);
  else
    entries_.emplace_back(slot, std::move(shared));
}

void State::erase(Slot slot) {
  if (auto found = std::ranges::find(entries_, slot, &Entry::first); found != entries_.end()) entries_.erase(found);
}

} // namespace jitney::frontend
