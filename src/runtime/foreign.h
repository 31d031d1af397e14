#pragma once

#include "runtime/memory.h"

namespace jitney::runtime {

/// Makes an owner answer for any address, as it must where nothing is known about a pointer's memory.
inline void span_all_memory(Managed& owner) {
  owner.data = nullptr;
  owner.size = INT64_MAX;
}

} // namespace jitney::runtime
