#pragma once

#include "passes/jam/schedule.h"

namespace jitney::passes {

/// Puts a loop over whole groups of rows before the nest, which is left with the rows that remain. Other nests that
/// were found before stay valid.
void run_in_lockstep(ir::Function& function, const Nest& nest, const Schedule& schedule);

} // namespace jitney::passes
