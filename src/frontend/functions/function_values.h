#pragma once

// Functions that are not known until run time.

#include "frontend/family.h"

namespace jitney::frontend {

/// One of the functions whose types are its items, by position. A call tests which, so each can be inlined.
const Family& function_choice_family();

/// Any function of a declared signature. The items are the result and then the parameters.
const Family& function_pointer_family();

} // namespace jitney::frontend
