#pragma once

#include "support/function_ref.h"

#include <cstddef>
#include <span>

namespace jitney {

/// The calling thread's stack, from its lowest address.
std::span<const char> thread_stack();

/// How many bytes of it are left. A coroutine library's stack, whose size cannot be known, counts as large.
size_t stack_room();

/// Does the work on this thread if it has that many bytes of stack left, and otherwise waits for a new one to do it.
void run_with_stack(size_t bytes, FunctionRef<void()> work);

} // namespace jitney
