#pragma once

#include "support/text.h"

#include <stdexcept>

namespace jitney::bytecode {

inline void require(bool well_formed, const char* fault) {
  if (!well_formed) [[unlikely]]
    throw std::invalid_argument(cat("malformed bytecode: ", fault));
}

} // namespace jitney::bytecode
