#pragma once

#include "ir/opcodes.h"
#include "ir/rep.h"
#include "support/dominators.h"

#include <deque>
#include <map>
#include <string>
#include <vector>

namespace jitney::ir {

using BlockId = uint32_t;
using InstructionId = uint32_t;

enum Flags : uint16_t {
  /// add, sub, mul, shl: the signed result does not wrap. range_length: nor does the span.
  /// A division: the divisor is positive, and so is, or 0, an unsigned one's dividend as a signed number.
  exact = 1 << 0,
  is_unsigned = 1 << 1,
  zeroed = 1 << 2,
  /// loop: the user asked for threads. call: the runtime divides the range in its first two operands among them.
  parallel = 1 << 3,
  /// branch: the first edge is all but certain.
  likely = 1 << 4,
  /// loop: it walks memory that exists, so it ends soon.
  bounded = 1 << 5,
  /// loop: no iteration reads or writes what another one writes.
  independent = 1 << 6,
  /// A loop's terminator: different owners from outside it share no memory that it writes.
  disjoint = 1 << 7,
  /// loop: it takes over where its vectorised twin stops.
  remainder = 1 << 15,
  // The liberties that `fastmath` grants to an operation on floats.
  no_nans = 1 << 8,
  no_infinities = 1 << 9,
  no_signed_zeros = 1 << 10,
  allow_reciprocal = 1 << 11,
  allow_contraction = 1 << 12,
  allow_approximation = 1 << 13,
  allow_reassociation = 1 << 14,
  all_fast_math = 0x7F00,
};

inline constexpr uint32_t no_site = UINT32_MAX;
/// Every module has this site. It lets an error pass, and adds nothing to its traceback.
inline constexpr uint32_t silent_site = 0;

struct Instruction {
  Op op = Op::unreachable;
  uint16_t flags = 0;
  std::vector<Value> operands;
  int64_t immediate = 0;
  std::string text;
  /// If it can raise: an index into the module's sites.
  uint32_t site = no_site;
  std::vector<Value> results;
  /// The references to release if an error leaves the function here. The ownership pass fills it.
  std::vector<Value> cleanup;
  BlockId block = no_node;

  [[nodiscard]] Value result() const { return results.front(); }
  [[nodiscard]] uint8_t effects() const { return op == Op::call_native ? immediate & 0xFF : info(op).effects; }
  /// Whether it must run even if its results are unused.
  [[nodiscard]] bool is_observable() const {
    return (effects() & (writes | raises | terminates)) != 0 && (effects() & removable) == 0;
  }
};

struct Edge {
  BlockId target = no_node;
  std::vector<Value> arguments;
};

struct Block {
  std::vector<Value> parameters;
  /// The terminator is last.
  std::vector<InstructionId> instructions;
  std::vector<Edge> edges;
};

struct ValueInfo {
  enum class Kind : uint8_t { constant, parameter, result };

  Kind kind;
  Rep rep;
  /// An array's dimension: in [0, runtime::max_extent] wherever it is defined.
  bool is_extent = false;
  /// More than 1 for a vector.
  uint8_t lanes = 1;
  /// The block of a parameter, or the instruction of a result.
  uint32_t owner = no_node;
  /// A constant: an integer, sign-extended (an i1 is 0 or 1); a float, as the bits of a double; or 0 for null.
  int64_t bits = 0;
};

/// Block 0 is the entry, and its parameters are the function's. Parameters are borrowed and results are owned.
/// Values and instructions are never freed; those that no block lists are dead.
class Function {
public:
  std::string name;
  std::vector<Rep> results;
  std::vector<Block> blocks;
  /// Compiled when first called, not with its caller.
  bool is_deferred = false;
  /// It is the checked copy of a loop whose guard has failed.
  bool is_fallback = false;

  [[nodiscard]] const ValueInfo& operator[](Value value) const { return values_[value.id]; }
  [[nodiscard]] Rep rep(Value value) const { return values_[value.id].rep; }
  [[nodiscard]] size_t value_count() const { return values_.size(); }
  void mark_extent(Value value) { values_[value.id].is_extent = true; }
  void set_lanes(Value value, unsigned lanes) { values_[value.id].lanes = lanes; }

  Instruction& instruction(InstructionId id) { return instructions_[id]; }
  [[nodiscard]] const Instruction& instruction(InstructionId id) const { return instructions_[id]; }
  Instruction& terminator(BlockId block) { return instructions_[blocks[block].instructions.back()]; }
  [[nodiscard]] const Instruction& terminator(BlockId block) const {
    return instructions_[blocks[block].instructions.back()];
  }
  /// Null unless the value is an instruction's result.
  [[nodiscard]] const Instruction* definition(Value value) const;
  /// Null unless the value is the result of an `op`.
  [[nodiscard]] const Instruction* definition(Value value, Op op) const;
  /// The entry for a constant.
  [[nodiscard]] BlockId block_of(Value value) const;
  /// Whether an error of this instruction takes an error edge.
  [[nodiscard]] bool is_caught(const Instruction& instruction) const;

  Value constant(Rep rep, int64_t bits);
  Value real(Rep rep, double value);
  [[nodiscard]] bool is_constant(Value value) const { return values_[value.id].kind == ValueInfo::Kind::constant; }
  [[nodiscard]] std::optional<int64_t> as_integer(Value value) const;
  [[nodiscard]] std::optional<double> as_real(Value value) const;

  BlockId add_block();
  Value add_parameter(BlockId block, Rep rep);
  /// Gives the instruction new results. The caller lists it in its block.
  InstructionId create(Instruction instruction, std::span<const Rep> result_reps);

  [[nodiscard]] Adjacency successors() const;
  /// Keeps only the given blocks, in that order.
  void reorder_blocks(std::span<const BlockId> order);

  /// Calls `visit(Value&)` for each operand and edge argument of the block.
  template <class Visit>
  void for_each_use(BlockId block, const Visit& visit) {
    for (InstructionId id : blocks[block].instructions)
      for (Value& operand : instructions_[id].operands) visit(operand);
    for (Edge& edge : blocks[block].edges)
      for (Value& argument : edge.arguments) visit(argument);
  }

private:
  Value add_value(const ValueInfo& value);

  std::vector<ValueInfo> values_;
  std::deque<Instruction> instructions_;
  std::map<std::pair<Rep, int64_t>, Value> constants_;
};

/// Replacements of values, gathered during a pass and applied in one sweep.
class Substitution {
public:
  void replace(Value old_value, Value new_value);
  [[nodiscard]] Value operator()(Value value) const;
  void apply(Function& function) const;

private:
  std::vector<Value> replacements_;
};

} // namespace jitney::ir
