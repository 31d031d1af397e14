#pragma once

#include "frontend/emitter.h"

namespace jitney::frontend {

/// C's `fmod`, to the last bit, in a form that vectorises.
ir::Value float_remainder(Emitter& e, ir::Value a, ir::Value b);

} // namespace jitney::frontend
