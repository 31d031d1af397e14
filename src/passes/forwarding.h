#pragma once

#include "passes/aliasing.h"

namespace jitney::passes {

/// Follows what memory holds along the paths that do not merge, and replaces loads by it. Also drops stores that
/// nothing can see. Returns whether it changed anything.
bool forward_loads(ir::Function& function, const LoopAnalysis& loops, const Aliasing& aliasing);

} // namespace jitney::passes
