#pragma once

#include "frontend/emitter.h"

namespace jitney::frontend {

/// CPython's hash, unless a string or an enum's member is in the key.
ir::Value set_hash(Emitter& e, const Value& key);
/// Quicker for ints.
ir::Value dict_hash(Emitter& e, const Value& key);

} // namespace jitney::frontend
