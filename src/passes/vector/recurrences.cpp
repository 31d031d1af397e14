#include "passes/vector/recurrences.h"

#include <algorithm>
#include <set>

namespace jitney::passes {
namespace {

using namespace ir;

/// Follows a variable through the loop. What is computed from it, the chain, must serve nothing but its next value.
class Chain {
public:
  Chain(const LoopAnalysis& loops, uint32_t loop, Value variable, Reordering reordering)
      : loops_(loops), function_(loops.function), loop_(loop), variable_(variable),
        in_any_order_(reordering == Reordering::any) {}

  std::optional<Recurrence> classify(Value initial) {
    for (size_t size = 0; size != members_.size();) {
      size = members_.size();
      grow();
    }
    loops_.for_each_instruction(loop_, [&](const Instruction& instruction) { examine(instruction); });
    for (BlockId block : loops_.loops()[loop_].nodes)
      for (const Edge& edge : function_.blocks[block].edges) examine(edge);
    if (!is_valid_ || operation_.empty()) return std::nullopt;
    if (!is_ordered_)
      return Recurrence{Recurrence::Kind::reduction, variable_, initial, {}, operation_, links_[0], keeps_first_};
    auto adds_once_at_most = [&](const Instruction* link) {
      return loops_.forest.loop_of(link->block) == loop_ && std::ranges::count(link->operands, variable_) == 1;
    };
    if (operation_ != "fadd" || !std::ranges::all_of(links_, adds_once_at_most)) return std::nullopt;
    return Recurrence{Recurrence::Kind::ordered_sum, variable_, initial, {}, operation_, links_[0]};
  }

private:
  [[nodiscard]] bool has(Value value) const { return members_.contains(value.id); }

  void grow() {
    for (BlockId block : loops_.loops()[loop_].nodes) {
      for (InstructionId id : function_.blocks[block].instructions)
        if (const Instruction& instruction = function_.instruction(id);
            std::ranges::any_of(instruction.operands, [&](Value each) { return has(each); }))
          for (Value result : instruction.results) members_.insert(result.id);
      for (const Edge& edge : function_.blocks[block].edges)
        for (size_t k = 0; is_inner(edge) && k < edge.arguments.size(); ++k)
          if (has(edge.arguments[k])) members_.insert(function_.blocks[edge.target].parameters[k].id);
    }
  }

  [[nodiscard]] bool is_inner(const Edge& edge) const {
    return loops_.forest.contains(loop_, edge.target) && edge.target != loops_.loops()[loop_].header;
  }

  void examine(const Edge& edge) {
    if (loops_.forest.contains(loop_, edge.target))
      for (size_t k = 0; k < edge.arguments.size(); ++k)
        is_valid_ &= has(edge.arguments[k]) == has(function_.blocks[edge.target].parameters[k]);
  }

  void note(std::string_view operation, const Instruction& link) {
    // Some additions to a Python int may have been shown not to overflow.
    const bool is_stricter = operation.starts_with(operation_);
    is_valid_ &= is_stricter || operation_.starts_with(operation);
    if (is_stricter) operation_ = operation;
    links_.insert(is_stricter ? links_.begin() : links_.end(), &link);
  }

  /// `x < best ? x : best`, or its mirror image.
  void examine_extreme(const Instruction& select) {
    const Instruction* test = function_.definition(select.operands[0], Op::flt);
    const Value item = select.operands[1];
    const Value best = select.operands[2];
    const bool keeps_least = test && test->operands == std::vector{item, best};
    keeps_first_ |= test && !(test->flags & allow_reassociation);
    is_valid_ &= test && has(best) && !has(item) && (keeps_least || test->operands == std::vector{best, item});
    note(keeps_least ? "flt" : "fgt", select);
  }

  void examine(const Instruction& instruction) {
    const auto uses = std::ranges::count_if(instruction.operands, [&](Value each) { return has(each); });
    if (uses == 0) return;
    switch (instruction.op) {
    case Op::select:
      if (has(instruction.operands[0]))
        examine_extreme(instruction);
      else
        is_valid_ &= uses == 2;
      return;
    case Op::flt: return;
    case Op::add_checked:
    case Op::sub_checked:
    case Op::mul_checked:
      is_valid_ &= in_any_order_ && uses == 1 && !(instruction.flags & is_unsigned) &&
                   (instruction.op != Op::sub_checked || has(instruction.operands[0]));
      return note(info(instruction.op == Op::mul_checked ? Op::mul_checked : Op::add_checked).name, instruction);
    case Op::sub:
    case Op::fsub: is_valid_ &= has(instruction.operands[0]); [[fallthrough]];
    case Op::add:
    case Op::mul:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
    case Op::smin:
    case Op::smax:
    case Op::umin:
    case Op::umax:
    case Op::fadd:
    case Op::fmul:
      is_valid_ &= uses == 1 && function_.rep(instruction.result()) == function_.rep(variable_) &&
                   !is_test(instruction.operands[0]) && !is_test(instruction.operands[1]);
      is_ordered_ |= !in_any_order_ && is_float(function_.rep(variable_)) && !(instruction.flags & allow_reassociation);
      return note(info(instruction.op == Op::sub    ? Op::add
                       : instruction.op == Op::fsub ? Op::fadd
                                                    : instruction.op)
                      .name,
                  instruction);
    default: is_valid_ = false;
    }
  }

  [[nodiscard]] bool is_test(Value value) const { return has(value) && function_.definition(value, Op::flt); }

  const LoopAnalysis& loops_;
  const Function& function_;
  uint32_t loop_;
  Value variable_;
  bool in_any_order_;
  std::set<uint32_t> members_{variable_.id};
  std::vector<const Instruction*> links_;
  std::string_view operation_;
  bool is_valid_ = true;
  bool is_ordered_ = false;
  bool keeps_first_ = false;
};

/// What every way round the loop adds to the variable, if that is always the same.
Value step_of(const LoopAnalysis& loops, uint32_t loop, Value variable) {
  Value step;
  for (const LoopAnalysis::Incoming& latch : std::span(loops.incoming(loops.loops()[loop].header)).subspan(1)) {
    const Instruction* next = loops.function.definition(loops.argument(latch, variable), Op::add);
    if (!next || next->operands[0] != variable || loops.is_defined_in(next->operands[1], loop) ||
        (step && step != next->operands[1]))
      return {};
    step = next->operands[1];
  }
  return loops.function.rep(variable) == Rep::i64 ? step : Value{};
}

} // namespace

Value identity_of(Builder& builder, const Recurrence& recurrence) {
  const std::string_view operation = recurrence.operation;
  if (recurrence.kind != Recurrence::Kind::reduction) return recurrence.initial;
  if (operation == "fadd" || operation == "fmul")
    return builder.real_like(recurrence.initial, operation == "fadd" ? -0.0 : 1.0);
  if (operation.starts_with("add") || operation == "bit_xor") return builder.integer_like(recurrence.initial, 0);
  return operation.starts_with("mul") ? builder.integer_like(recurrence.initial, 1) : recurrence.initial;
}

std::optional<Recurrence> find_recurrence(const LoopAnalysis& loops, uint32_t loop, Value variable,
                                          Reordering reordering) {
  const Value initial = loops.argument(loops.incoming(loops.loops()[loop].header)[0], variable);
  if (const Value step = step_of(loops, loop, variable))
    return Recurrence{Recurrence::Kind::induction, variable, initial, step};
  return Chain(loops, loop, variable, reordering).classify(initial);
}

std::optional<std::vector<Recurrence>> find_recurrences(const LoopAnalysis& loops, uint32_t loop,
                                                        Reordering reordering) {
  std::vector<Recurrence> found;
  for (Value variable : loops.function.blocks[loops.loops()[loop].header].parameters) {
    const std::optional<Recurrence> recurrence = find_recurrence(loops, loop, variable, reordering);
    if (!recurrence) return std::nullopt;
    found.push_back(*recurrence);
  }
  return found;
}

} // namespace jitney::passes
