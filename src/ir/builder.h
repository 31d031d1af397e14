#pragma once

#include "ir/function.h"

#include <initializer_list>

namespace jitney::ir {

/// Appends instructions to a block, folding what it can. In a finished block, they go before the terminator.
class Builder {
public:
  Builder(Function& function, BlockId block) : function_(function), block_(block) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  virtual ~Builder() = default;

  [[nodiscard]] Function& function() const { return function_; }
  [[nodiscard]] BlockId block() const { return block_; }
  void move_to(BlockId block) { block_ = block; }
  [[nodiscard]] Rep rep(Value value) const { return function_.rep(value); }

  Value i64(int64_t value) { return function_.constant(Rep::i64, value); }
  Value i1(bool value) { return function_.constant(Rep::i1, value); }
  Value zero(Rep rep) { return function_.constant(rep, 0); }
  /// A constant with the representation of `model`.
  Value integer_like(Value model, int64_t value) { return function_.constant(rep(model), value); }
  Value real_like(Value model, double value) { return function_.real(rep(model), value); }

  /// For operations whose result the opcode table gives. No value if there is no result.
  Value emit(Op op, std::initializer_list<Value> operands, uint16_t flags = 0);
  Value emit(Instruction instruction);
  /// For operations that state their one result.
  Value emit(Instruction instruction, Rep result);
  /// Does not fold.
  Instruction& append(Instruction instruction, std::span<const Rep> results);

  Value add(Value a, Value b) { return emit(Op::add, {a, b}); }
  Value sub(Value a, Value b) { return emit(Op::sub, {a, b}); }
  Value mul(Value a, Value b) { return emit(Op::mul, {a, b}); }
  Value eq(Value a, Value b) { return emit(Op::eq, {a, b}); }
  Value ne(Value a, Value b) { return emit(Op::ne, {a, b}); }
  Value less(Value a, Value b) { return emit(Op::slt, {a, b}); }
  Value at_most(Value a, Value b) { return emit(Op::sle, {a, b}); }
  Value min(Value a, Value b) { return emit(Op::smin, {a, b}); }
  Value max(Value a, Value b) { return emit(Op::smax, {a, b}); }
  Value both(Value a, Value b) { return emit(Op::bit_and, {a, b}); }
  Value either(Value a, Value b) { return emit(Op::bit_or, {a, b}); }
  Value negate(Value condition) { return emit(Op::bit_xor, {condition, i1(true)}); }
  Value select(Value condition, Value a, Value b) { return emit(Op::select, {condition, a, b}); }
  /// The value itself if it already has the representation.
  Value convert(Op op, Value value, Rep to);
  Value math(std::string name, std::initializer_list<Value> operands);

  Value offset(Value base, Value index, Value stride) { return emit(Op::offset, {base, index, stride}); }
  Value offset(Value base, int64_t bytes) { return offset(base, i64(bytes), i64(1)); }
  Value load(Rep result, Value address, Value owner) {
    return emit({.op = Op::load, .operands = {address, owner}}, result);
  }
  void store(Value address, Value owner, Value value) { emit(Op::store, {address, owner, value}); }
  Value stack_slot(int64_t bytes) { return emit({.op = Op::stack_slot, .immediate = bytes}); }

  /// Calls a runtime::Native, or a function of the C library. `kept` are the owners of the memory that it is handed.
  /// Without `writes` among its effects, a call whose result is unused is dropped.
  Value call_native(std::string name, std::optional<Rep> result, std::vector<Value> arguments,
                    uint8_t effects = reads | writes, std::span<const Value> kept = {});

  /// Replaces the block's terminator, if it has one.
  void terminate(Op op, std::vector<Value> operands, std::vector<Edge> edges, uint16_t flags = 0);
  void jump(BlockId target, std::vector<Value> arguments = {}) {
    terminate(Op::jump, {}, {{target, std::move(arguments)}});
  }

protected:
  /// An earlier instruction that makes this one needless, or null.
  virtual const Instruction* find_equal(const Instruction& /*instruction*/, std::span<const Rep> /*results*/) {
    return nullptr;
  }
  /// Called for each instruction that is not folded away, other than terminators.
  virtual void appended(Instruction& /*instruction*/) {}

private:
  [[nodiscard]] bool is_terminated() const;

  Function& function_;
  BlockId block_;
};

} // namespace jitney::ir
