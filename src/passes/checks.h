#pragma once

#include "ir/function.h"

namespace jitney::passes {

/// Rewrites an instruction, keeping its result, for the case that it neither raises nor has to wrap an index,
/// stretch an axis or take an unlikely branch.
void assume_ordinary(ir::Function& function, ir::Instruction& instruction);

/// Makes the instruction give a value that already exists; `simplify` then removes it.
void replace_by(ir::Function& function, ir::Instruction& instruction, ir::Value value);

} // namespace jitney::passes
