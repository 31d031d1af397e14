#pragma once

#include "python/values.h"

namespace jitney::python {

/// Whether `unbox` can give the object the declared type, with no fraction or high bits of a Python int lost.
bool converts_to(nb::handle object, const Type& declared);

} // namespace jitney::python
