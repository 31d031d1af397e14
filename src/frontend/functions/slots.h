#pragma once

// Calls whose arguments and results travel in memory, a slot for each leaf.

#include "frontend/emitter.h"

namespace jitney::frontend {

/// Calls a native function with `target` and the slots. These lend it the arguments, and it writes the result over
/// them, or returns false with an error pending. It may write to any memory.
Value call_through_slots(Emitter& e, const char* native, ir::Value target, std::span<const ir::Value> arguments,
                         const Type& result);

/// A new runtime::Record.
ir::Value make_record(Emitter& e, int64_t references, int64_t slots);
ir::Value record_slot(Emitter& e, ir::Value record, int64_t slot);

} // namespace jitney::frontend
