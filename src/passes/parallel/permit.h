#pragma once

#include "ir/builder.h"
#include "passes/parallel/independence.h"

namespace jitney::passes {

/// Emits into the caller, before the loop at `header`, what the runtime takes as the third argument of the body: 0 if
/// a condition of its independence fails, and otherwise about how many instructions an iteration takes.
ir::Value emit_permit(ir::Builder& builder, const LoopAnalysis& caller, ir::BlockId header, const Body& body,
                      const Independence& independence, ir::Value iterations);

} // namespace jitney::passes
