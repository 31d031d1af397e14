#pragma once

#include "ir/module.h"

namespace jitney::passes {

/// Moves stretches of a very long function into new functions, which it calls. LLVM's time grows with the square of a
/// function's length, and a call for every thousand instructions costs nothing.
void split_long_function(ir::Module& module, ir::Function& function);

} // namespace jitney::passes
