#pragma once

#include "frontend/emitter.h"

namespace jitney::frontend {

/// As `shown_type`, but a list or a dict that is written out also shows its items one by one, and their values if they
/// are constant integers or strings. Only jitney/core/types/written_out.py reads such a type; no value has it.
Type type_with_items(const Emitter& e, const Value& value);

} // namespace jitney::frontend
