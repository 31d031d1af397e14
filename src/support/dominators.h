#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace jitney {

/// The successors of each node. Nodes are numbered from 0.
using Adjacency = std::vector<std::vector<uint32_t>>;

inline constexpr uint32_t no_node = UINT32_MAX;

Adjacency reversed(const Adjacency& successors);

/// The nodes that `entry` reaches, in reverse post-order; earlier successors come earlier where the order is free.
std::vector<uint32_t> reverse_post_order(const Adjacency& successors, uint32_t entry);

/// Serves bytecode and IR alike. Post-dominators are the dominators of the reversed graph.
class DominatorTree {
public:
  DominatorTree(const Adjacency& successors, uint32_t entry);

  [[nodiscard]] bool reachable(uint32_t node) const { return enter_[node] != no_node; }
  /// `no_node` for the entry and for unreachable nodes.
  [[nodiscard]] uint32_t parent(uint32_t node) const { return parent_[node]; }
  /// In reverse post-order.
  [[nodiscard]] std::span<const uint32_t> children(uint32_t node) const { return children_[node]; }
  /// Reflexive, and false if either node is unreachable.
  [[nodiscard]] bool dominates(uint32_t above, uint32_t below) const {
    return reachable(above) && reachable(below) && enter_[above] <= enter_[below] && enter_[below] < leave_[above];
  }
  /// The reachable nodes in reverse post-order.
  [[nodiscard]] const std::vector<uint32_t>& order() const { return order_; }
  /// The reachable nodes in a pre-order walk of the tree.
  [[nodiscard]] const std::vector<uint32_t>& preorder() const { return preorder_; }
  [[nodiscard]] const Adjacency& predecessors() const { return predecessors_; }
  [[nodiscard]] Adjacency frontiers() const;

private:
  void number_tree(uint32_t entry);

  std::vector<uint32_t> order_, preorder_, parent_, enter_, leave_;
  Adjacency predecessors_, children_;
};

/// A natural loop. Back edges to one header make one loop.
struct Loop {
  uint32_t header = no_node;
  /// The enclosing loop's index, or `no_node`.
  uint32_t parent = no_node;
  /// 1 for an outermost loop.
  uint32_t depth = 1;
  bool innermost = true;
  /// In reverse post-order, so the header is first. Includes the nodes of inner loops.
  std::vector<uint32_t> nodes;
  /// The sources of the back edges.
  std::vector<uint32_t> latches;
};

class LoopForest {
public:
  explicit LoopForest(const DominatorTree& tree);

  /// Outer loops come before the loops that they hold.
  [[nodiscard]] const std::vector<Loop>& loops() const { return loops_; }
  /// The index of the innermost loop that holds the node, or `no_node`.
  [[nodiscard]] uint32_t loop_of(uint32_t node) const { return loop_of_[node]; }
  [[nodiscard]] bool contains(uint32_t loop, uint32_t node) const {
    uint32_t inner = loop_of_[node];
    while (inner != no_node && inner > loop) inner = loops_[inner].parent;
    return inner == loop;
  }

private:
  std::vector<Loop> loops_;
  std::vector<uint32_t> loop_of_;
};

} // namespace jitney
