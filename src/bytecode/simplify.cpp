#include "bytecode/stages.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace jitney::bytecode {
namespace {

class PhiPruner {
public:
  explicit PhiPruner(FlowGraph& graph)
      : graph_(graph), incoming_(graph.blocks.size()), replacement_(graph.stack_value_count),
        read_(graph.stack_value_count) {
    std::iota(replacement_.begin(), replacement_.end(), 0);
    for (Block& block : graph.blocks)
      for_each_edge(block, [&](Edge& edge) {
        if (!edge.arguments.empty()) incoming_[edge.target].push_back(&edge);
      });
  }

  void run(std::span<const uint32_t> order) {
    // Each round settles one more level of loops.
    for (bool changed = true; changed;) {
      changed = false;
      for (uint32_t block : order)
        for (size_t k = 0; k < graph_.blocks[block].phis.size(); ++k) changed |= replace_if_trivial(block, k);
    }
    mark_read_values();
    for (uint32_t block : order) {
      std::vector<StackValue>& phis = graph_.blocks[block].phis;
      for (Edge* edge : incoming_[block]) keep_read(phis, edge->arguments);
      keep_read(phis, phis);
    }
  }

private:
  StackValue resolve(StackValue value) {
    while (replacement_[value] != value) value = replacement_[value] = replacement_[replacement_[value]];
    return value;
  }

  bool replace_if_trivial(uint32_t block, size_t k) {
    const StackValue phi = graph_.blocks[block].phis[k];
    if (replacement_[phi] != phi) return false;
    StackValue only = phi;
    for (const Edge* edge : incoming_[block]) {
      const StackValue source = resolve(edge->arguments[k]);
      if (source == phi || source == only) continue;
      if (only != phi) return false;
      only = source;
    }
    replacement_[phi] = only;
    return only != phi;
  }

  void mark_read_values() {
    struct Place {
      uint32_t block = no_node, index = 0;
    };
    std::vector<Place> place_of_phi(graph_.stack_value_count);
    for (uint32_t block = 0; block < graph_.blocks.size(); ++block)
      for (uint32_t k = 0; StackValue phi : graph_.blocks[block].phis) place_of_phi[phi] = {block, k++};

    std::vector<Place> pending;
    const auto read = [&](StackValue& value) {
      value = resolve(value);
      if (!read_[value] && place_of_phi[value].block != no_node) pending.push_back(place_of_phi[value]);
      read_[value] = true;
    };
    for (Block& block : graph_.blocks)
      for (Instruction& instruction : block.instructions) std::ranges::for_each(instruction.inputs, read);
    while (!pending.empty()) {
      const Place phi = pending.back();
      pending.pop_back();
      for (Edge* edge : incoming_[phi.block]) read(edge->arguments[phi.index]);
    }
  }

  void keep_read(const std::vector<StackValue>& phis, std::vector<StackValue>& values) const {
    size_t kept = 0;
    for (size_t k = 0; k < phis.size(); ++k)
      if (read_[phis[k]]) values[kept++] = values[k];
    values.resize(kept);
  }

  FlowGraph& graph_;
  std::vector<std::vector<Edge*>> incoming_;
  std::vector<StackValue> replacement_;
  std::vector<bool> read_;
};

bool raises(const Block& block) { return std::ranges::any_of(block.instructions, can_raise, &Instruction::op); }

class BlockMerger {
public:
  BlockMerger(FlowGraph& graph, std::span<const uint32_t> order)
      : blocks_(graph.blocks), order_(order), predecessor_count_(blocks_.size()), is_header_(blocks_.size()) {
    std::vector<bool> passed(blocks_.size());
    for (uint32_t index : order) {
      passed[index] = true;
      for_each_edge(blocks_[index], [&](const Edge& edge) {
        ++predecessor_count_[edge.target];
        if (passed[edge.target]) is_header_[edge.target] = true;
      });
    }
  }

  void run() {
    for (uint32_t index : order_) {
      if (blocks_[index].instructions.empty()) continue;
      absorb_followers(blocks_[index]);
      skip_empty_successors(blocks_[index]);
    }
  }

private:
  /// Appends the blocks that only `block`'s jump leads to, as far as one handler edge serves them all.
  void absorb_followers(Block& block) {
    for (bool guarded = raises(block); block.instructions.back().op == Op::jump;) {
      const uint32_t target = block.successors[0].target;
      Block& next = blocks_[target];
      if (predecessor_count_[target] != 1 || next.instructions.back().op == Op::next_item) return;
      if (raises(next)) {
        if (std::exchange(guarded, true) && block.handler != next.handler) return;
        block.handler = std::move(next.handler);
      }
      block.instructions.pop_back();
      std::ranges::move(next.instructions, std::back_inserter(block.instructions));
      block.successors = std::move(next.successors);
      next = {};
    }
  }

  /// An empty header stays, lest its loop and an inner one become one.
  void skip_empty_successors(Block& block) {
    for (Edge& edge : block.successors)
      while (!is_header_[edge.target]) {
        const uint32_t skipped = edge.target;
        Block& next = blocks_[skipped];
        if (!next.phis.empty() || next.instructions[0].op != Op::jump) break;
        if (std::ranges::count(block.successors, next.successors[0].target, &Edge::target) != 0) break;
        edge = next.successors[0];
        if (--predecessor_count_[skipped] == 0)
          next = {};
        else
          ++predecessor_count_[edge.target];
      }
  }

  std::vector<Block>& blocks_;
  std::span<const uint32_t> order_;
  std::vector<uint32_t> predecessor_count_;
  std::vector<bool> is_header_;
};

} // namespace

void prune_phis(FlowGraph& graph, std::span<const uint32_t> order) {
  if (std::ranges::any_of(graph.blocks, [](const Block& block) { return !block.phis.empty(); }))
    PhiPruner(graph).run(order);
}

void merge_blocks(FlowGraph& graph, std::span<const uint32_t> order) { BlockMerger(graph, order).run(); }

} // namespace jitney::bytecode
