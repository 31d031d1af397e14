#pragma once

#include "frontend/emitter.h"

namespace jitney::frontend {

/// The hash under which tables keep a key. It is CPython's unless a string or an enum's member is in the key.
ir::Value key_hash(Emitter& e, const Value& key);

} // namespace jitney::frontend
