#pragma once

#include "ir/function.h"

namespace jitney::ir {

/// An existing value or a constant that equals the instruction's one result, of representation `rep`; else no value.
/// May put the instruction into a simpler or canonical form: constants end up on the right.
Value fold(Function& function, Instruction& instruction, Rep rep);

/// Whether the instruction is a check that always passes.
bool always_passes(const Function& function, const Instruction& instruction);

} // namespace jitney::ir
