#include "ir/builder.h"
#include "passes/checks.h"
#include "passes/intervals.h"
#include "passes/passes.h"

#include <algorithm>
#include <map>

namespace jitney::passes {
namespace {

using namespace ir;

constexpr int most_steps = 64;

/// Redoes the arithmetic behind one instruction in a narrower type. Its low bits come out the same.
class Narrower {
public:
  Narrower(Builder& builder, const Intervals& intervals, Rep rep)
      : builder_(builder), function_(builder.function()), intervals_(intervals), rep_(rep) {}

  /// Absent unless the value comes from narrow values and constants alone.
  Value operator()(Value wide) {
    if (function_.is_constant(wide)) return function_.constant(rep_, function_[wide].bits);
    if (const auto known = done_.find(wide.id); known != done_.end()) return known->second;
    const Instruction* made = function_.definition(wide);
    return done_[wide.id] = made && --budget_ >= 0 ? redo(*made) : Value{};
  }

  [[nodiscard]] bool fits(Value wide) const { return intervals_[wide].within(Interval::of(rep_)); }

  [[nodiscard]] bool fits_unsigned(Value wide) const {
    return intervals_[wide].within({0, (Wide{1} << bit_width(rep_)) - 1});
  }

private:
  Value redo(const Instruction& made) {
    const Value first = made.operands.empty() ? Value{} : made.operands[0];
    switch (made.op) {
    case Op::sext:
    case Op::zext:
      return builder_.convert(bit_width(function_.rep(first)) > bit_width(rep_) ? Op::trunc : made.op, first, rep_);
    case Op::smin:
    case Op::smax:
    case Op::abs:
    case Op::ashr:
    case Op::udiv:
    case Op::urem:
      if (!std::ranges::all_of(made.operands, [&](Value operand) { return fits(operand); })) return {};
      break;
    case Op::add:
    case Op::sub:
    case Op::mul:
    case Op::shl:
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
    case Op::select: break;
    default: return {};
    }
    const std::optional<int64_t> last = function_.as_integer(made.operands.back());
    if ((made.op == Op::shl || made.op == Op::ashr) && !(last >= 0 && last < bit_width(rep_))) return {};
    if ((made.op == Op::udiv || made.op == Op::urem) && !(last > 0 && intervals_[first].low >= 0)) return {};
    Instruction twin{.op = made.op, .operands = made.operands};
    for (Value& operand : std::span(twin.operands).subspan(made.op == Op::select))
      if (operand = (*this)(operand); !operand) return {};
    return builder_.emit(std::move(twin));
  }

  Builder& builder_;
  Function& function_;
  const Intervals& intervals_;
  Rep rep_;
  std::map<uint32_t, Value> done_;
  int budget_ = most_steps;
};

bool narrow(Function& function, const Intervals& intervals, Instruction& sink) {
  const bool compares = sink.op >= Op::eq && sink.op <= Op::ule;
  if ((!compares && sink.op != Op::trunc && sink.op != Op::sitofp) || function.rep(sink.operands[0]) != Rep::i64)
    return false;
  std::vector<InstructionId>& list = function.blocks[sink.block].instructions;
  const ptrdiff_t position = std::ranges::find(list, function[sink.result()].owner) - list.begin();
  const ptrdiff_t old_end = std::ssize(list) - 1;
  Builder builder(function, sink.block);
  for (Rep rep : {Rep::i8, Rep::i16, Rep::i32}) {
    Narrower narrower(builder, intervals, rep);
    const bool is_enough =
        sink.op == Op::trunc ? bit_width(rep) >= bit_width(function.rep(sink.result()))
                             : (compares || rep == Rep::i32) &&
                                   std::ranges::all_of(sink.operands, [&](Value each) { return narrower.fits(each); });
    const bool as_unsigned = !is_enough && compares && std::ranges::all_of(sink.operands, [&](Value each) {
      return narrower.fits_unsigned(each);
    });
    if (!is_enough && !as_unsigned) continue;
    std::vector<Value> operands = sink.operands;
    if (!std::ranges::all_of(operands, [&](Value& operand) { return bool(operand = narrower(operand)); })) continue;
    sink.operands = std::move(operands);
    if (as_unsigned && (sink.op == Op::slt || sink.op == Op::sle)) sink.op = sink.op == Op::slt ? Op::ult : Op::ule;
    if (sink.op == Op::trunc && rep == function.rep(sink.result())) replace_by(function, sink, sink.operands[0]);
    std::rotate(list.begin() + position, list.begin() + old_end, list.end() - 1);
    return true;
  }
  return false;
}

} // namespace

void narrow_integers(Function& function) {
  if (!has_loops(function)) return;
  add_preheaders(function);
  const LoopAnalysis loops(function);
  std::optional<Intervals> intervals;
  bool changed = false;
  for (uint32_t loop = 0; loop < loops.loops().size(); ++loop) {
    bool widens = false;
    loops.for_each_instruction(loop, [&](const Instruction& each) {
      widens |= (each.op == Op::sext || each.op == Op::zext) && function.rep(each.operands[0]) != Rep::i1;
    });
    if (!widens || !loops.loops()[loop].innermost || !loops.counted(loop)) continue;
    if (!intervals) intervals.emplace(loops);
    for (BlockId block : loops.loops()[loop].nodes)
      for (InstructionId id : std::vector(function.blocks[block].instructions))
        changed |= narrow(function, *intervals, function.instruction(id));
  }
  if (changed) simplify(function);
}

} // namespace jitney::passes
