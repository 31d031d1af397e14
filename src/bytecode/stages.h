#pragma once

#include "bytecode/flow_graph.h"

// The stages of analyse_flow, in order.
namespace jitney::bytecode {

/// Makes version-free blocks in no particular order, with a phi for every stack value at every jump target.
FlowGraph translate(const Code& code);

/// Removes the phis that have one source, and those that nothing reads. `order` is a reverse post-order.
void prune_phis(FlowGraph& graph, std::span<const uint32_t> order);

/// Joins straight-line blocks and skips empty ones. The blocks that it is done with become unreachable.
void merge_blocks(FlowGraph& graph, std::span<const uint32_t> order);

/// Drops unreachable blocks, sorts the rest as FlowGraph promises, and numbers stack values in that order.
void order_blocks(FlowGraph& graph);

void compute_liveness(FlowGraph& graph, const Code& code);

} // namespace jitney::bytecode
