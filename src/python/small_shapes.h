#pragma once

#include "frontend/type.h"
#include "passes/specialise.h"

namespace jitney::python {

/// The extents and strides among a first call's slots that are worth compiling for.
///
/// Points, pixels and the matrices of a filter will be as small in later calls. As constants, their shapes unroll the
/// loops over them, and let what is computed from them stay in registers. A call in which nothing is large may be a
/// mere warm-up, and tells nothing.
std::vector<passes::KnownArgument> small_shapes(std::span<const frontend::Type> parameters, const uint64_t* slots);

} // namespace jitney::python
