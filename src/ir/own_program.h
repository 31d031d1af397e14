#pragma once

#include <cstdint>

namespace jitney::ir {

/// As the immediate of Op::constant: the address of the jit::Program that the code belongs to.
inline constexpr int64_t own_program = -1;

} // namespace jitney::ir
