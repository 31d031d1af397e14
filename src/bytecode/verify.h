#pragma once

#include "bytecode/flow_graph.h"

namespace jitney::bytecode {

/// Checks all that flow_graph.h promises, and throws InternalError if any of it is untrue.
void verify(const FlowGraph& graph, const Code& code);

} // namespace jitney::bytecode
