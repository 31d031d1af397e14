#pragma once

#include "ir/function.h"

namespace jitney::passes {

/// Takes an instruction out of its block, and moves all that follows it to a new block, which it returns. The old block
/// is left without a terminator.
ir::BlockId split_around(ir::Function& function, ir::InstructionId id);

} // namespace jitney::passes
