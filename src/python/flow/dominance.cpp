#include "python/flow/dominance.h"

#include "support/dominators.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

namespace nb = nanobind;

namespace jitney::python {
namespace {

using Parents = std::vector<std::optional<uint32_t>>;

std::optional<uint32_t> if_below(uint32_t index, size_t limit) {
  return index < limit ? std::optional(index) : std::nullopt;
}

Parents parents_in(const DominatorTree& tree, size_t count) {
  Parents parents(count);
  for (uint32_t node = 0; node < count; ++node) parents[node] = if_below(tree.parent(node), count);
  return parents;
}

void check_node(uint32_t node, const Adjacency& graph) {
  if (node >= graph.size()) throw nb::index_error("the graph has no such node");
}

Adjacency checked(Adjacency graph, uint32_t entry) {
  check_node(entry, graph);
  for (const std::vector<uint32_t>& targets : graph)
    for (uint32_t target : targets) check_node(target, graph);
  return graph;
}

class Dominance {
public:
  Dominance(Adjacency successors, uint32_t entry)
      : successors_(checked(std::move(successors), entry)), tree_(successors_, entry), forest_(tree_) {}

  [[nodiscard]] std::vector<uint32_t> order() const { return tree_.order(); }
  [[nodiscard]] Adjacency predecessors() const { return tree_.predecessors(); }
  [[nodiscard]] Adjacency frontiers() const { return tree_.frontiers(); }
  [[nodiscard]] Parents parents() const { return parents_in(tree_, successors_.size()); }
  [[nodiscard]] bool dominates(uint32_t above, uint32_t below) const {
    check_node(std::max(above, below), successors_);
    return tree_.dominates(above, below);
  }

  /// All ends lead to one added node. A loop that nothing leaves may be stopped anywhere, so each of its nodes is an
  /// end.
  [[nodiscard]] Parents post_parents() const {
    Adjacency backwards = tree_.predecessors();
    std::vector<uint32_t>& ends = backwards.emplace_back();
    for (uint32_t node : tree_.order())
      if (successors_[node].empty()) ends.push_back(node);
    for (uint32_t index = 0; const Loop& loop : forest_.loops())
      if (exits(index++).empty()) ends.insert(ends.end(), loop.nodes.begin(), loop.nodes.end());
    return parents_in(DominatorTree(backwards, successors_.size()), successors_.size());
  }

  [[nodiscard]] nb::list loops() const {
    nb::list found;
    for (uint32_t index = 0; const Loop& loop : forest_.loops())
      found.append(nb::make_tuple(loop.header, loop.nodes, loop.latches, exits(index++),
                                  if_below(loop.parent, forest_.loops().size())));
    return found;
  }

private:
  [[nodiscard]] std::vector<uint32_t> exits(uint32_t loop) const {
    std::vector<uint32_t> outside;
    for (uint32_t node : forest_.loops()[loop].nodes)
      for (uint32_t next : successors_[node])
        if (!forest_.contains(loop, next)) outside.push_back(next);
    std::ranges::sort(outside);
    outside.erase(std::ranges::unique(outside).begin(), outside.end());
    return outside;
  }

  Adjacency successors_;
  DominatorTree tree_;
  LoopForest forest_;
};

} // namespace

void bind_dominance(nb::module_& module) {
  nb::class_<Dominance>(module, "Dominance")
      .def(nb::init<Adjacency, uint32_t>())
      .def("order", &Dominance::order)
      .def("predecessors", &Dominance::predecessors)
      .def("frontiers", &Dominance::frontiers)
      .def("parents", &Dominance::parents)
      .def("post_parents", &Dominance::post_parents)
      .def("dominates", &Dominance::dominates)
      .def("loops", &Dominance::loops);
}

} // namespace jitney::python
