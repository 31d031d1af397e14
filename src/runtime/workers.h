#pragma once

#include "support/function_ref.h"

#include <cstdint>

namespace jitney::runtime {

/// Calls `work` once with each number below `threads`, on that many threads if they can be had. The caller is one of
/// them, and no call ever asks for more than `limit`.
void on_threads(int64_t threads, int64_t limit, FunctionRef<void(int64_t)> work);

/// Whether threads wait for work between loops. Otherwise each loop starts its own.
bool has_thread_pool();

} // namespace jitney::runtime
