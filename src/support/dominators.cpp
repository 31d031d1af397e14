#include "support/dominators.h"

#include <algorithm>
#include <utility>

namespace jitney {

Adjacency reversed(const Adjacency& successors) {
  Adjacency predecessors(successors.size());
  for (uint32_t node = 0; node < successors.size(); ++node)
    for (uint32_t next : successors[node]) predecessors[next].push_back(node);
  return predecessors;
}

std::vector<uint32_t> reverse_post_order(const Adjacency& successors, uint32_t entry) {
  std::vector<uint32_t> order;
  std::vector<bool> seen(successors.size());
  std::vector<std::pair<uint32_t, size_t>> stack{{entry, successors[entry].size()}};
  seen[entry] = true;
  while (!stack.empty()) {
    auto& [node, remaining] = stack.back();
    if (remaining == 0) {
      order.push_back(node);
      stack.pop_back();
    } else if (uint32_t next = successors[node][--remaining]; !seen[next]) {
      seen[next] = true;
      stack.emplace_back(next, successors[next].size());
    }
  }
  std::ranges::reverse(order);
  return order;
}

// The iterative algorithm of Cooper, Harvey and Kennedy.
DominatorTree::DominatorTree(const Adjacency& successors, uint32_t entry)
    : order_(reverse_post_order(successors, entry)), parent_(successors.size(), no_node),
      enter_(successors.size(), no_node), leave_(successors.size(), no_node), predecessors_(successors.size()),
      children_(successors.size()) {
  std::vector<uint32_t> rank(successors.size());
  for (uint32_t k = 0; k < order_.size(); ++k) {
    rank[order_[k]] = k;
    for (uint32_t next : successors[order_[k]]) predecessors_[next].push_back(order_[k]);
  }
  auto meet = [&](uint32_t a, uint32_t b) {
    while (a != b) {
      if (rank[a] > rank[b])
        a = parent_[a];
      else
        b = parent_[b];
    }
    return a;
  };
  parent_[entry] = entry;
  for (bool changed = true; changed;) {
    changed = false;
    for (uint32_t node : std::span(order_).subspan(1)) {
      uint32_t common = no_node;
      // Last first: a join of many paths then climbs the tree once, not once for each path.
      for (auto before = predecessors_[node].rbegin(); before != predecessors_[node].rend(); ++before)
        if (parent_[*before] != no_node) common = common == no_node ? *before : meet(common, *before);
      changed |= std::exchange(parent_[node], common) != common;
    }
  }
  parent_[entry] = no_node;
  for (uint32_t node : std::span(order_).subspan(1)) children_[parent_[node]].push_back(node);
  number_tree(entry);
}

void DominatorTree::number_tree(uint32_t entry) {
  for (std::vector<uint32_t> stack{entry}; !stack.empty();) {
    uint32_t node = stack.back();
    stack.pop_back();
    enter_[node] = preorder_.size();
    preorder_.push_back(node);
    stack.insert(stack.end(), children_[node].rbegin(), children_[node].rend());
  }
  for (auto node = preorder_.rbegin(); node != preorder_.rend(); ++node)
    leave_[*node] = children_[*node].empty() ? enter_[*node] + 1 : leave_[children_[*node].back()];
}

Adjacency DominatorTree::frontiers() const {
  Adjacency frontier(parent_.size());
  for (uint32_t node : order_)
    for (uint32_t runner : predecessors_[node])
      for (; runner != parent_[node]; runner = parent_[runner]) {
        if (!frontier[runner].empty() && frontier[runner].back() == node) break;
        frontier[runner].push_back(node);
      }
  return frontier;
}

LoopForest::LoopForest(const DominatorTree& tree) : loop_of_(tree.predecessors().size(), no_node) {
  for (uint32_t header : tree.order()) {
    Loop loop{.header = header, .parent = loop_of_[header]};
    for (uint32_t before : tree.predecessors()[header])
      if (tree.dominates(header, before) && (loop.latches.empty() || loop.latches.back() != before))
        loop.latches.push_back(before);
    if (loop.latches.empty()) continue;
    if (loop.parent != no_node) {
      loop.depth = loops_[loop.parent].depth + 1;
      loops_[loop.parent].innermost = false;
    }
    const uint32_t index = loops_.size();
    loop_of_[header] = index;
    for (std::vector<uint32_t> stack = loop.latches; !stack.empty();) {
      uint32_t node = stack.back();
      stack.pop_back();
      if (std::exchange(loop_of_[node], index) == index) continue;
      stack.insert(stack.end(), tree.predecessors()[node].begin(), tree.predecessors()[node].end());
    }
    loops_.push_back(std::move(loop));
  }
  for (uint32_t node : tree.order())
    for (uint32_t loop = loop_of_[node]; loop != no_node; loop = loops_[loop].parent)
      loops_[loop].nodes.push_back(node);
}

} // namespace jitney
