#pragma once

#include "python/objects.h"

namespace jitney::python {

/// Adds `Type`, the compiler's own types as jitney.core.types wraps them, and `type_of`.
void bind_types(nb::module_& module);

} // namespace jitney::python
