#pragma once

// Each pass is one function. All but the last take and leave IR without reference counts.

#include "ir/module.h"

#include <string_view>

namespace jitney::passes {

/// What the passes need to know about the processor.
struct Machine {
  /// 0 turns vectorisation off.
  unsigned vector_bytes = 0;
  /// Loads and stores under a mask are about as cheap as plain ones.
  bool has_masks = false;
};

/// Folds constants and branches, merges equal values and straight-line blocks, and drops what is dead. Leaves the
/// blocks in reverse post-order.
void simplify(ir::Function& function);

/// Makes the steps of a generator object from a function that calls the native "yield", which does not exist. Its first
/// parameter is a runtime::Resumable. Each yield becomes a return of true and the item, and the next call goes on
/// there.
void split_at_yields(ir::Function& function);

/// Reads the fields of instances ahead of the loops that do not assign to them. A field's loads and stores have its
/// name as their text, and nothing else can reach its memory.
void hoist_fields(ir::Function& function);

/// Finds the extents that are constant although a loop computes them anew, as it does those of `x = x + v`.
void propagate_constant_shapes(ir::Function& function);

/// Lets checked arithmetic wrap where only the low 64 bits of its result can matter.
void relax_low_bits(ir::Function& function);

/// Makes a recursive function's first test before its calls to itself, and skips those that would return at once.
void inline_base_cases(const ir::Module& module, ir::Function& function);

/// Replaces a loop that counts how often it can drop a word's lowest bit by one count of its bits.
void count_bits_at_once(ir::Function& function);

/// Turns innermost `while` loops that step a variable towards a limit into counted loops.
void count_while_loops(ir::Function& function);

/// Unrolls the loops that run a few times, by a constant count.
void unroll_short_loops(ir::Function& function);

/// Puts small arrays of constant size in the frame. One that is returned is copied to the heap there.
void move_arrays_to_stack(ir::Function& function);

/// Removes the checks, wraps and comparisons whose outcome the ranges of their operands prove. Returns whether the
/// length of a range or a slice turned out to be constant.
bool remove_proven_checks(ir::Function& function);

/// Decides `abs(z) > 2` and the like from the squares, unless those are too close to tell.
void compare_magnitudes(ir::Function& function);

/// Takes the first or last iteration out of a loop that tests for it, as in `if j > 0` or `if i == n - 1`.
void peel_edges(ir::Function& function);

/// Makes two loops of one that tests its index against a limit, as in `if weight <= room`.
void split_at_thresholds(ir::Function& function);

/// Gives an innermost loop a pointer to step along for each address that would take a multiplication. LLVM's own
/// strength reduction is left out, as it would take a fifth of the compile time.
void walk_strides(ir::Function& function);

/// Where the arms of a choice all end by storing to one place, leaves that to a block after them.
void merge_stores(ir::Function& function);

/// Replaces a branch whose arms only compute a little by selects.
void form_selects(ir::Function& function);

/// The same where an arm may overflow. Its check then takes a form that no pass can remove.
void form_selects_over_checks(ir::Function& function);

/// Turns each outermost `parallel` loop whose iterations are independent into a parallel call of a deferred function,
/// and notes why the others stay serial.
void parallelise(ir::Module& module, ir::Function& function);

/// Moves checks out of loops. A guard before a loop establishes that they will pass; if it fails, a deferred copy of
/// the loop runs instead, with the checks in place.
void guard_loops(ir::Module& module, ir::Function& function);

/// Moves computations that do not change out of loops, and turns their divisions by such values into multiplications.
void hoist_invariants(ir::Function& function);

/// Gives a new list its whole length before a loop that appends one number to it in each iteration.
void reserve_for_appends(ir::Module& module, ir::Function& function);

enum class Promotion : uint8_t {
  none,
  some,
  /// An integer has become constant in a loop that still has checks.
  frees_checks,
};

/// Reuses what was just loaded or stored, and keeps in a register the items that a loop only reads or accumulates into.
Promotion keep_in_registers(ir::Function& function);

/// Hands what an iteration stores to the next one, which would load it.
void carry_stored_items(ir::Function& function);

/// Takes back the widening of small integers to 64 bits where it cannot show, so that more of them fit in a vector.
void narrow_integers(ir::Function& function);

/// Runs several iterations of a loop through its inner loop together, where they update the same items.
void jam_to_share_items(ir::Function& function);

/// The same, where the inner loop has stayed scalar and each of its iterations waits for the one before.
void jam_to_hide_waits(ir::Function& function);

/// Runs several iterations of a counted loop at once, with the same arithmetic in each. The loop may hold others.
void vectorise(ir::Module& module, ir::Function& function, const Machine& machine);

/// Removes the polls that short loops do not need, and takes them out of long innermost loops by splitting those into
/// stretches.
void thin_polls(ir::Function& function);

/// Moves the step of a counter after the uses of its old value, so that one register holds both.
void step_counters_last(ir::Function& function);

/// Inserts `retain` and `release`, and tells each raising instruction what to release.
void count_references(ir::Function& function);

/// Runs the whole pipeline on one function. If `JITNEY_VERIFY` is set, verifies after each pass.
void optimise(ir::Module& module, ir::Function& function, const Machine& machine);

/// For tests, on a machine with masked 64-byte vectors. Throws std::invalid_argument for an unknown name.
void run_pass(std::string_view name, ir::Module& module, ir::Function& function);

} // namespace jitney::passes
