#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace jitney::ir {

/// What an operation may do besides computing its results.
enum Effects : uint8_t {
  pure = 0,
  reads = 1,
  writes = 2,
  raises = 4,
  /// Each execution gives a distinct result.
  allocates = 8,
  /// It raises only for want of bits or memory, so it need not run if its result is unused.
  removable = 16,
  /// Undefined for some operands, so it must stay behind the checks that precede it.
  partial = 32,
  terminates = 64,
  anything = reads | writes | raises,
};

// X(name, operands, result, effects)
//
// Operand letters: i an integer and f a float, of one representation T throughout; a anything, also T; b i1; l i64;
// p ptr; r ref; x anything; * any further operands. Result letters: those, T, - for none, and x where the
// instruction states its own results.
//
// Operands are borrowed. A result of representation `ref` is a new reference.
// clang-format off
#define JITNEY_OPCODES(X)                                                                                              \
  /* Integers wrap, unless flagged `exact`. Shift counts are below the width. */                                       \
  X(add, "ii", 'T', pure) X(sub, "ii", 'T', pure) X(mul, "ii", 'T', pure)                                              \
  X(bit_and, "ii", 'T', pure) X(bit_or, "ii", 'T', pure) X(bit_xor, "ii", 'T', pure)                                   \
  X(shl, "ii", 'T', pure) X(lshr, "ii", 'T', pure) X(ashr, "ii", 'T', pure)                                            \
  X(smin, "ii", 'T', pure) X(smax, "ii", 'T', pure) X(umin, "ii", 'T', pure) X(umax, "ii", 'T', pure)                  \
  X(abs, "i", 'T', pure) X(popcount, "i", 'T', pure) X(leading_zeros, "i", 'T', pure)                                  \
  X(umul_high, "ll", 'l', pure)                                                                                        \
  /* The divisor is not zero. The floor forms are signed and round as Python does; the lowest value over -1 wraps. */  \
  X(udiv, "ii", 'T', partial) X(urem, "ii", 'T', partial)                                                              \
  X(floor_div, "ii", 'T', partial) X(floor_mod, "ii", 'T', partial)                                                    \
  /* Python ints: exact or raising. Signed, unless flagged `unsigned`. A shift count is in [0, 64]. */                 \
  X(add_checked, "ll", 'l', raises | removable) X(sub_checked, "ll", 'l', raises | removable)                          \
  X(mul_checked, "ll", 'l', raises | removable) X(shl_checked, "ll", 'l', raises | removable)                          \
  /* Its operand, between signed and unsigned: raises if the top bit is set. */                                        \
  X(sign_checked, "l", 'l', raises | removable)                                                                        \
  /* Its operand, of which only the low 64 bits matter. */                                                             \
  X(low_bits, "l", 'l', pure)                                                                                          \
  X(eq, "aa", 'b', pure) X(ne, "aa", 'b', pure)                                                                        \
  X(slt, "ii", 'b', pure) X(sle, "ii", 'b', pure) X(ult, "ii", 'b', pure) X(ule, "ii", 'b', pure)                      \
  X(fadd, "ff", 'T', pure) X(fsub, "ff", 'T', pure) X(fmul, "ff", 'T', pure) X(fdiv, "ff", 'T', pure)                  \
  X(fneg, "f", 'T', pure) X(fabs, "f", 'T', pure) X(copysign, "ff", 'T', pure) X(sqrt, "f", 'T', pure)                 \
  X(floor, "f", 'T', pure) X(ceil, "f", 'T', pure) X(ftrunc, "f", 'T', pure) X(rint, "f", 'T', pure)                   \
  X(fma, "fff", 'T', pure)                                                                                             \
  /* With a NaN, only fne holds. */                                                                                    \
  X(feq, "ff", 'b', pure) X(fne, "ff", 'b', pure) X(flt, "ff", 'b', pure) X(fle, "ff", 'b', pure)                      \
  /* The function of C's math.h that the text names, in its float or double form. */                                   \
  X(math, "f*", 'T', pure)                                                                                             \
  /* A float that is out of range becomes an unspecified integer. */                                                   \
  X(sext, "i", 'x', pure) X(zext, "i", 'x', pure) X(trunc, "i", 'x', pure) X(fconvert, "f", 'x', pure)                 \
  X(sitofp, "i", 'x', pure) X(uitofp, "i", 'x', pure) X(fptosi, "f", 'x', pure) X(fptoui, "f", 'x', pure)              \
  /* The same bits: between floats and integers, between ptr and i64, or from ref to ptr. */                           \
  X(bitcast, "x", 'x', pure)                                                                                           \
  /* condition, if true, if false */                                                                                   \
  X(select, "baa", 'T', pure)                                                                                          \
  /* start, stop, step: how many items, at most 2**63 - 1. With a position below that: the item there. */              \
  X(range_length, "lll", 'l', partial) X(range_item, "llll", 'l', partial)                                             \
  /* index, extent: the index, plus the extent if it is negative. */                                                   \
  X(wrap_index, "ll", 'l', pure)                                                                                       \
  /* index, extent, the index as the user wrote it: raises unless 0 <= index < extent. */                              \
  X(check_bounds, "lll", '-', raises)                                                                                  \
  /* Its operand, which an earlier check has shown to be fit for a dimension. */                                       \
  X(extent, "l", 'l', partial)                                                                                         \
  /* What two extents broadcast to; raises if they do not. */                                                          \
  X(broadcast, "ll", 'l', raises)                                                                                      \
  /* index, extent, the extent being walked: 0 if the extent is 1, else the index. */                                  \
  X(broadcast_index, "lll", 'l', pure)                                                                                 \
  /* condition, up to two i64 for the message: raises unless the condition holds. */                                   \
  X(check, "b*", '-', raises)                                                                                          \
  /* Runs pending signal handlers. */                                                                                  \
  X(poll, "", '-', raises)                                                                                             \
  /* Before a recursive call: polls, and raises if the stack is nearly full. */                                        \
  X(check_stack, "", '-', raises)                                                                                      \
  /* base, index, stride in bytes */                                                                                   \
  X(offset, "pll", 'p', pure)                                                                                          \
  /* address, owner. The owner keeps the memory alive and tells buffers apart; it is null for the stack. */            \
  X(load, "pr", 'x', reads | partial)                                                                                  \
  /* As load, but moves a reference out of memory. */                                                                  \
  X(take, "pr", 'r', reads | writes)                                                                                   \
  /* address, owner, value. Memory gets a reference of its own; the one that was there is not released. */             \
  X(store, "prx", '-', writes)                                                                                         \
  /* bytes: a buffer, zeroed if so flagged. */                                                                         \
  X(allocate, "l", 'r', raises | allocates | removable)                                                                \
  /* Whether the memory of two owners has a byte in common. */                                                         \
  X(owners_overlap, "rr", 'b', pure)                                                                                   \
  /* The bytes of what `allocate` gave. */                                                                             \
  X(buffer_data, "r", 'p', pure)                                                                                       \
  /* As many bytes of the frame as the immediate says. */                                                              \
  X(stack_slot, "", 'p', allocates)                                                                                    \
  /* The address of the module's constant that the immediate indexes. As a ref, it is borrowed from the module. */     \
  X(constant, "", 'x', pure)                                                                                           \
  /* Stands for the buffer of an array expression while the front end tries to do without one. */                      \
  X(unbuilt, "", 'x', allocates)                                                                                       \
  /* Vectors; the immediate is the number of lanes. Operations above apply lane by lane, and repeat scalars. */        \
  X(lane_numbers, "", 'l', pure) X(first_lanes, "l", 'b', pure) X(any_lane, "b", 'b', pure)                            \
  /* start, vector: folds the lanes with the operation that the text names; flt and fgt keep the extreme. */           \
  X(reduce, "aa", 'T', pure)                                                                                           \
  /* earlier, later, count: the last so many lanes of the one, followed by the first of the other. */                  \
  X(shift_lanes, "aal", 'T', pure) X(last_lane, "a", 'T', pure)                                                        \
  /* As load and store, with a mask last. The first two take the address of lane 0, and also serve one lane. */        \
  /* Their text may give the spacing of the lanes in items, or say that the lanes of the mask are "compressed". */     \
  X(load_lanes, "prb", 'x', reads | partial) X(store_lanes, "prxb", '-', writes)                                       \
  X(gather, "prb", 'x', reads | partial) X(scatter, "prxb", '-', writes)                                               \
  X(retain, "r", '-', writes) X(release, "r", '-', writes)                                                             \
  /* The module's function that the immediate indexes. */                                                              \
  X(call, "*", 'x', anything)                                                                                          \
  /* The native function that the text names. The immediate holds its effects and, shifted left by 8, how many */      \
  /* trailing operands are not passed but only kept alive. With no text, the first operand is its address. */          \
  X(call_native, "*", 'x', pure)                                                                                       \
  X(jump, "", '-', terminates)                                                                                         \
  X(branch, "b", '-', terminates)                                                                                      \
  /* counter, count: heads a counted loop, and takes the first edge while counter < count. */                          \
  X(loop, "ll", '-', terminates)                                                                                       \
  /* The error edge: takes the second edge if the instruction before it, whose site it shares, raised. */              \
  X(catch_, "", '-', terminates)                                                                                       \
  X(return_, "*", '-', terminates)                                                                                     \
  X(unreachable, "", '-', terminates)
// clang-format on

enum class Op : uint8_t {
#define X(name, operands, result, effects) name,
  JITNEY_OPCODES(X)
#undef X
};

struct OpInfo {
  std::string_view name;
  std::string_view operands;
  char result;
  uint8_t effects;
};

const OpInfo& info(Op op);
std::optional<Op> op_named(std::string_view name);

} // namespace jitney::ir
