#pragma once

#include "support/function_ref.h"

#include <cstdint>

namespace jitney::runtime {

/// How many threads a loop that this thread starts may use.
int64_t thread_count();
/// Whether this thread is running a part of a parallel loop.
bool is_in_team();

/// Calls `work` with each number below `parts`, until it returns false. They are handed out in order, so all those
/// before one that fails have been started, and will finish. With more than one thread, the GIL is released meanwhile.
bool share_out(int64_t parts, int64_t threads, FunctionRef<bool(int64_t)> work);

} // namespace jitney::runtime
