#pragma once

#include "ir/function.h"

namespace jitney::ir {

/// For each value: does anything observable in a reachable block depend on it?
std::vector<bool> live_values(const Function& function);

/// Whether a second run with the same operands would have the same outcome, and so is needless.
bool is_repeatable(const Instruction& instruction);
uint64_t hash_of(const Instruction& instruction);
/// Whether two repeatable instructions do the same, given that they have the same result representations.
bool do_the_same(const Instruction& a, const Instruction& b);

/// False if the two owners cannot be the same object, nor share memory, wherever both are defined.
/// It relies on values being numbered in order of creation, as they are in the front end.
bool may_share_memory(const Function& function, Value owner, Value other_owner);

} // namespace jitney::ir
