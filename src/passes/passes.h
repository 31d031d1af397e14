#pragma once

// Each pass is one function. All but the last take and leave IR without reference counts.

#include "ir/module.h"

#include <string_view>

namespace jitney::passes {

/// Folds constants and branches, merges equal values and straight-line blocks, and drops what is dead. Leaves the
/// blocks in reverse post-order.
void simplify(ir::Function& function);

/// Lets checked arithmetic wrap where only the low 64 bits of its result can matter.
void relax_low_bits(ir::Function& function);

/// Removes the checks, wraps and comparisons whose outcome the ranges of their operands prove.
void remove_proven_checks(ir::Function& function);

/// Moves checks out of loops. A guard before a loop establishes that they will pass; if it fails, a deferred copy of
/// the loop runs instead, with the checks in place.
void guard_loops(ir::Module& module, ir::Function& function);

/// Removes the polls that short loops do not need, and takes them out of long innermost loops by splitting those into
/// stretches.
void thin_polls(ir::Function& function);

/// Inserts `retain` and `release`, and tells each raising instruction what to release.
void count_references(ir::Function& function);

/// Runs the whole pipeline on one function. If `JITNEY_VERIFY` is set, verifies after each pass.
void optimise(ir::Module& module, ir::Function& function);

/// For tests. Throws std::invalid_argument for an unknown name.
void run_pass(std::string_view name, ir::Module& module, ir::Function& function);

} // namespace jitney::passes
