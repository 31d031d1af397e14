#include "bytecode/verify.h"

#include "support/internal_error.h"

#include <algorithm>

namespace jitney::bytecode {
namespace {

size_t successor_count(Op terminator) {
  if (terminator == Op::jump) return 1;
  return terminator == Op::branch || terminator == Op::next_item || terminator == Op::other_branch ? 2 : 0;
}

size_t first_raising(const Block& block) {
  return std::ranges::find_if(block.instructions, can_raise, &Instruction::op) - block.instructions.begin();
}

void check_shape(const Block& block, const FlowGraph& graph) {
  ensure(!block.instructions.empty(), "a block is empty");
  for (const Instruction& instruction : block.instructions) {
    ensure(is_terminator(instruction.op) == (&instruction == &block.instructions.back()), "a terminator is misplaced");
    ensure(instruction.op != Op::caught || &instruction == block.instructions.data(), "`caught` is not first");
    ensure(instruction.op != Op::next_item || block.instructions.size() == 1, "`next_item` is not alone");
  }
  ensure(block.successors.size() == successor_count(block.instructions.back().op), "a block lacks a successor");
  ensure(block.successors.size() < 2 || block.successors[0].target != block.successors[1].target, "equal successors");
  ensure(!block.handler || first_raising(block) < block.instructions.size(), "a handler edge cannot be taken");
  for_each_edge(block, [&](const Edge& edge) {
    ensure(edge.target > 0 && edge.target < graph.blocks.size(), "an edge leads to no block, or to the entry");
    const Block& target = graph.blocks[edge.target];
    ensure(edge.arguments.size() == target.phis.size(), "an edge's arguments do not match the phis");
    const bool catches = !target.instructions.empty() && target.instructions[0].op == Op::caught;
    ensure(catches == (block.handler && &edge == &*block.handler), "only handler edges lead to `caught`");
  });
}

class Verifier {
public:
  Verifier(const FlowGraph& graph, const Code& code)
      : graph_(graph), code_(code), tree_(adjacency(graph), 0), definitions_(graph.stack_value_count) {}

  void run() {
    check_order();
    for (uint32_t block = 0; block < graph_.blocks.size(); ++block) record_definitions(block);
    for (uint32_t block = 0; block < graph_.blocks.size(); ++block) {
      check_uses(block);
      check_liveness(graph_.blocks[block]);
    }
    for (const Definition& definition : definitions_) {
      ensure(definition.block != no_node, "a stack value has no definition");
      ensure(definition.step > 0 || (definition.used && definition.differs), "a phi is needless");
    }
  }

private:
  struct Definition {
    uint32_t block = no_node;
    /// 0 for a phi, k + 1 for the block's instruction k.
    size_t step = 0;
    bool used = false;
    StackValue source = no_node;
    bool differs = false;
  };

  void check_order() const {
    ensure(tree_.order().size() == graph_.blocks.size(), "a block is unreachable");
    std::vector<uint32_t> loop_end(graph_.blocks.size());
    const LoopForest forest(tree_);
    for (const Loop& loop : forest.loops()) {
      loop_end[loop.header] = loop.header + loop.nodes.size();
      for (uint32_t node : loop.nodes)
        ensure(node >= loop.header && node < loop_end[loop.header], "a loop is scattered");
    }
    for (uint32_t block = 0; block < graph_.blocks.size(); ++block) {
      ensure(graph_.blocks[block].loop_end == loop_end[block], "a loop's end is wrong");
      for_each_edge(graph_.blocks[block], [&](const Edge& edge) {
        ensure(edge.target > block || block < loop_end[edge.target],
               "an edge leads back, but not to its loop's header");
      });
    }
  }

  void record_definitions(uint32_t block) {
    size_t step = 0;
    const auto define = [&](StackValue value) {
      ensure(value < definitions_.size() && definitions_[value].block == no_node, "a stack value is defined twice");
      definitions_[value] = {block, step};
    };
    std::ranges::for_each(graph_.blocks[block].phis, define);
    for (const Instruction& instruction : graph_.blocks[block].instructions) {
      ++step;
      std::ranges::for_each(instruction.outputs, define);
    }
  }

  /// The value must exist once `step` of the block's instructions have run.
  void use(StackValue value, uint32_t block, size_t step) {
    ensure(value < definitions_.size() && definitions_[value].block != no_node, "a stack value has no definition");
    Definition& definition = definitions_[value];
    definition.used = true;
    if (definition.block == block) return ensure(definition.step <= step, "a use comes before its definition");
    ensure(tree_.dominates(definition.block, block), "a definition does not dominate a use");
    const Block& home = graph_.blocks[definition.block];
    if (definition.step > 0 && home.instructions[0].op == Op::next_item)
      ensure(tree_.dominates(home.successors[0].target, block), "an item is used after exhaustion");
    if (home.handler && definition.step > first_raising(home))
      ensure(!tree_.dominates(home.handler->target, block) || tree_.dominates(home.handler->target, definition.block),
             "a handler uses a value that may not exist yet");
  }

  void check_uses(uint32_t index) {
    const Block& block = graph_.blocks[index];
    for (size_t step = 0; step < block.instructions.size(); ++step)
      for (StackValue input : block.instructions[step].inputs) use(input, index, step);
    const auto pass = [&](const Edge& edge, size_t step) {
      for (size_t k = 0; k < edge.arguments.size(); ++k) {
        const StackValue argument = edge.arguments[k], phi = graph_.blocks[edge.target].phis[k];
        if (argument == phi) continue;
        use(argument, index, step);
        Definition& definition = definitions_[phi];
        definition.differs |= definition.source != no_node && definition.source != argument;
        definition.source = argument;
      }
    };
    for (const Edge& edge : block.successors) pass(edge, block.instructions.size());
    if (block.handler) pass(*block.handler, first_raising(block));
  }

  /// Walks forwards, where the analysis walks backwards: no read may meet a value that was called dead.
  void check_liveness(const Block& block) const {
    ensure(block.live.size() == code_.variables.size(), "liveness is missing");
    for (uint32_t cell : code_.cells) ensure(block.live[cell], "a cell is not live");
    std::vector<bool> kept = block.live;
    const auto pass = [&](const Edge& edge) {
      const std::vector<bool>& wanted = graph_.blocks[edge.target].live;
      for (size_t k = 0; k < wanted.size(); ++k) ensure(kept[k] || !wanted[k], "a dead variable comes to life");
    };
    for (size_t step = 0, first = first_raising(block); const Instruction& instruction : block.instructions) {
      if (step++ == first && block.handler) pass(*block.handler);
      const Op op = instruction.op;
      if (op == Op::load_variable || op == Op::delete_variable)
        ensure(kept[instruction.argument], "a dead variable is read");
      if (op == Op::store_variable || op == Op::save_variable || op == Op::restore_variable)
        kept[instruction.argument] = true;
    }
    std::ranges::for_each(block.successors, pass);
  }

  const FlowGraph& graph_;
  const Code& code_;
  DominatorTree tree_;
  std::vector<Definition> definitions_;
};

} // namespace

void verify(const FlowGraph& graph, const Code& code) {
  ensure(!graph.blocks.empty(), "there is no entry");
  for (const Block& block : graph.blocks) check_shape(block, graph);
  Verifier(graph, code).run();
}

} // namespace jitney::bytecode
