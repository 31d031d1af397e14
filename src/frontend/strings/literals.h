#pragma once

// Arguments whose values are compiled in. A function gets them only if it cannot be compiled without.

#include "frontend/compile_error.h"
#include "frontend/family.h"

namespace jitney::frontend {

/// The type of a parameter that always has the value `object`. It has no leaves, and the body sees a constant.
const Family& literal_family();

/// Whether the error is that `literally` was given a value that is not constant.
bool asks_for_literal(const CompileError& error);

} // namespace jitney::frontend
