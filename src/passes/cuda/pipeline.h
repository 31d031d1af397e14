#pragma once

#include "ir/module.h"

namespace jitney::passes::cuda {

/// Runs the passes that suit a GPU. Nothing there counts references, polls, starts threads or is compiled later, so
/// checks that cannot be proven stay in their loops. Lanes are the hardware's business.
void optimise(const ir::Module& module, ir::Function& function);

} // namespace jitney::passes::cuda
