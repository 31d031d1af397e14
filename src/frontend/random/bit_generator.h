#pragma once

#include "frontend/family.h"

namespace jitney::frontend {

/// Its leaves are those of a `Generator`.
const Family& bit_generator_family() noexcept;

} // namespace jitney::frontend
