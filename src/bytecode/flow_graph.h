#pragma once

#include "bytecode/code.h"
#include "bytecode/instruction.h"
#include "support/dominators.h"

#include <optional>
#include <vector>

namespace jitney::bytecode {

struct Edge {
  uint32_t target = no_node;
  /// One for each phi of the target.
  std::vector<StackValue> arguments;

  bool operator==(const Edge&) const = default;
};

struct Block {
  uint32_t offset = 0;
  /// Only the stack values that are read later and that differ between incoming edges.
  std::vector<StackValue> phis;
  std::vector<Instruction> instructions;
  std::vector<Edge> successors;
  /// Taken when any of the block's instructions raises. Its arguments are defined before the first that can.
  std::optional<Edge> handler;
  /// For each variable: may its value on entry be read? Always true for cell and free variables.
  std::vector<bool> live;
  /// The variables that are not live, and that an incoming edge may yet bring a value for.
  std::vector<uint32_t> dying;
  /// For a loop's header, one past the loop's last block; otherwise 0.
  uint32_t loop_end = 0;
};

/// Visits the successors and then the handler.
template <class SomeBlock, class Visit>
void for_each_edge(SomeBlock& block, const Visit& visit) {
  for (auto& edge : block.successors) visit(edge);
  if (block.handler) visit(*block.handler);
}

/// The reachable code of a code object.
///
/// Block 0 is the entry and has no predecessor. Every edge leads to a later block, unless it leads to the header of a
/// loop that holds its source, and the blocks of a loop are consecutive. `next_item` is the only instruction of its
/// block. The successors of a block are distinct.
struct FlowGraph {
  std::vector<Block> blocks;
  uint32_t stack_value_count = 0;
};

/// Accepts all that CPython's compiler makes. Throws std::invalid_argument for malformed bytecode.
FlowGraph analyse_flow(const Code& code);

/// Handler edges included.
Adjacency adjacency(const FlowGraph& graph);

} // namespace jitney::bytecode
