#include "frontend/state.h"

#include <algorithm>
#include <array>

namespace jitney::frontend {

/// The first level tells the classes of slots apart, and each further one two bits of the key.
struct State::Node {
  bool is_leaf = false;
  /// When a leaf's slot was added. For a branch, no earlier than any leaf below it.
  uint32_t order = 0;
};

namespace {

constexpr uint32_t recent = 64;

using Node = State::Node;
using Link = std::shared_ptr<Node>;

struct Leaf : Node {
  Slot slot;
  Binding binding;
};

struct Branch : Node {
  std::array<Link, 4> children;
};

unsigned digit(Slot slot, unsigned level) { return (slot.bits() >> (2 * level)) & 3; }

const Leaf* find_leaf(const Node* node, Slot slot, unsigned level) {
  while (node && !node->is_leaf) node = static_cast<const Branch*>(node)->children[digit(slot, level++)].get();
  const auto* leaf = static_cast<const Leaf*>(node);
  return leaf && leaf->slot == slot ? leaf : nullptr;
}

/// Copies the branch if another state has it too.
Branch& own(Link& link) {
  if (link.use_count() > 1) link = std::make_shared<Branch>(static_cast<const Branch&>(*link));
  return static_cast<Branch&>(*link);
}

void remove(Link& link, Slot slot, unsigned level) {
  if (link->is_leaf) return link.reset();
  Branch& branch = own(link);
  remove(branch.children[digit(slot, level)], slot, level + 1);
  if (std::ranges::count(branch.children, Link{}) == std::ssize(branch.children)) link.reset();
}

template <class Visit>
void for_each_leaf(const Node* node, const Visit& visit, uint32_t since = 0) {
  if (!node || node->order < since) return;
  if (node->is_leaf) return visit(static_cast<const Leaf&>(*node));
  for (const Link& child : static_cast<const Branch*>(node)->children) for_each_leaf(child.get(), visit, since);
}

struct Found {
  size_t state;
  uint32_t order;
  Slot slot;

  auto operator<=>(const Found&) const = default;
};

void compare(const Node* first, const Node* other, unsigned level, size_t index, std::vector<Found>& found) {
  if (first == other) return;
  if (first && other && !first->is_leaf && !other->is_leaf) {
    for (unsigned k = 0; k < 4; ++k)
      compare(static_cast<const Branch*>(first)->children[k].get(),
              static_cast<const Branch*>(other)->children[k].get(), level + 1, index, found);
    return;
  }
  for_each_leaf(first, [&](const Leaf& leaf) {
    if (find_leaf(other, leaf.slot, level) != &leaf) found.push_back({0, leaf.order, leaf.slot});
  });
  for_each_leaf(other, [&](const Leaf& leaf) {
    if (!find_leaf(first, leaf.slot, level)) found.push_back({index, leaf.order, leaf.slot});
  });
}

std::vector<Slot> in_order(std::vector<Found> found) {
  std::ranges::sort(found);
  std::vector<Slot> slots(found.size());
  std::ranges::transform(found, slots.begin(), &Found::slot);
  return slots;
}

} // namespace

const Binding* State::find(Slot slot) const {
  const Leaf* leaf = find_leaf(root_.get(), slot, 0);
  return leaf ? &leaf->binding : nullptr;
}

void State::set(Slot slot, Binding binding) {
  const Leaf* replaced = find_leaf(root_.get(), slot, 0);
  const uint32_t order = replaced ? replaced->order : assignments_++;
  if (!root_) root_ = std::make_shared<Branch>();
  Link* link = &root_;
  for (unsigned level = 0; *link && link->get() != replaced; ++level) {
    if ((*link)->is_leaf) {
      auto above = std::make_shared<Branch>();
      above->order = (*link)->order;
      above->children[digit(static_cast<const Leaf&>(**link).slot, level)] = *link;
      *link = std::move(above);
    }
    Branch& branch = own(*link);
    branch.order = std::max(branch.order, order);
    link = &branch.children[digit(slot, level)];
  }
  *link = std::make_shared<Leaf>(Leaf{{true, order}, slot, std::move(binding)});
}

void State::erase(Slot slot) {
  if (find(slot)) remove(root_, slot, 0);
}

std::vector<Slot> State::slots(Slot::Class kind) const {
  std::vector<Found> found;
  if (root_)
    for_each_leaf(
        static_cast<const Branch&>(*root_).children[static_cast<size_t>(kind)].get(),
        [&](const Leaf& leaf) { found.push_back({0, leaf.order, leaf.slot}); },
        assignments_ - std::min(assignments_, recent));
  return in_order(std::move(found));
}

std::vector<Slot> State::differences(std::span<const State* const> states) {
  std::vector<Found> found;
  for (size_t k = 1; k < states.size(); ++k) compare(states[0]->root_.get(), states[k]->root_.get(), 0, k, found);
  if (states.size() > 2) {
    std::ranges::sort(found, {}, [](const Found& each) { return std::pair(each.slot, each.state); });
    found.erase(std::ranges::unique(found, {}, &Found::slot).begin(), found.end());
  }
  return in_order(std::move(found));
}

} // namespace jitney::frontend
