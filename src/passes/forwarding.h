#pragma once

#include "passes/aliasing.h"

namespace jitney::passes {

/// Follows what memory holds along the paths that do not merge, and replaces loads by it. Returns whether it did.
bool forward_loads(ir::Function& function, const LoopAnalysis& loops, const Aliasing& aliasing);

} // namespace jitney::passes
