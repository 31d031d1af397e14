#pragma once

#include "python/objects.h"

namespace jitney::python {

/// Lets imported packages register their extensions. If this is true, what was just refused is worth another try.
inline bool load_extensions() { return nb::cast<bool>(import_name("jitney.core.entrypoints.load_extensions")()); }

} // namespace jitney::python
