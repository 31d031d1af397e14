#pragma once

#include "ir/function.h"

namespace jitney::passes {

/// As `close_loops`, for any lists of blocks that are entered only at their first.
void close_regions(ir::Function& function, std::span<const std::vector<ir::BlockId>> regions);

} // namespace jitney::passes
