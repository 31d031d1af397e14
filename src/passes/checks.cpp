#include "passes/checks.h"

#include "passes/passes.h"
#include "passes/ranges.h"

#include <functional>

namespace jitney::passes {
namespace {

using namespace ir;

constexpr Wide short_loop = 1 << 16;

/// Decides on all changes first and makes them afterwards, so that the analysis stays true to the function.
class Prover {
public:
  explicit Prover(Function& function) : function_(function), loops_(function), ranges_(loops_) {}

  bool found_constant_length = false;

  bool run() {
    for (BlockId block : loops_.tree.order())
      for (uint32_t position = 0; InstructionId id : function_.blocks[block].instructions) {
        at_ = {block, position++};
        examine(function_.instruction(id));
      }
    for (const auto& change : changes_) change();
    return !changes_.empty();
  }

private:
  [[nodiscard]] bool proves(const Linear& goal) const { return ranges_.proves(goal, at_); }
  [[nodiscard]] Linear form(const Instruction& instruction, size_t operand) const {
    return ranges_.form(instruction.operands[operand]);
  }

  [[nodiscard]] bool proves(Value condition, bool holds) const {
    const std::optional<Reduction> goals = ranges_.goals_for(condition, holds, at_);
    return goals && std::ranges::all_of(*goals, [&](const Linear& goal) { return proves(goal); });
  }

  [[nodiscard]] bool cannot_overflow(const Instruction& instruction) const {
    const Interval allowed = instruction.flags & is_unsigned ? Interval{0, INT64_MAX} : Interval::of(Rep::i64);
    if ((instruction.flags & is_unsigned) && !(proves(form(instruction, 0)) && proves(form(instruction, 1))))
      return false;
    if (instruction.op == Op::shl_checked && ranges_.intervals[instruction.operands[1]].high > 63) return false;
    if (ranges_.intervals.unbounded(instruction).within(allowed)) return true;
    const std::optional<Linear> result = ranges_.unbounded_form(instruction);
    return result && proves(*result - allowed.low) && proves(Linear(allowed.high) - *result);
  }

  void make_ordinary(Instruction& instruction) {
    changes_.emplace_back([&] { assume_ordinary(function_, instruction); });
  }

  void replace(Instruction& instruction, Value value) {
    changes_.emplace_back([&, value] { replace_by(function_, instruction, value); });
  }

  void rewrite(Instruction& instruction, Op op, uint16_t flags) {
    changes_.emplace_back([&, op, flags] {
      instruction.op = op;
      instruction.flags = flags;
    });
  }

  /// A loop cannot run for long if each iteration reaches further into an array.
  void note_bounded_loop(const Instruction& check) {
    const uint32_t loop = loops_.forest.loop_of(at_.block);
    if (loop == no_node || !loops_.always_runs(at_.block, loop)) return;
    const Linear index = form(check, 2);
    if (index.terms.empty()) return;
    Value walker = index.leading().value;
    if (const Instruction* item = function_.definition(walker, Op::range_item)) walker = item->operands[3];
    const BlockId header = loops_.loops()[loop].header;
    const std::optional<Interval> step = function_.block_of(walker) == header && !function_.definition(walker)
                                             ? ranges_.intervals.step(walker)
                                             : std::nullopt;
    if (step && (step->low > 0 || step->high < 0)) function_.terminator(header).flags |= bounded;
  }

  void examine_bounds(Instruction& check) {
    note_bounded_loop(check);
    const Linear extent = form(check, 1);
    const Linear given = form(check, 2);
    const bool wraps = function_.definition(check.operands[0], Op::wrap_index) != nullptr;
    if ((proves(form(check, 0)) && proves(extent - form(check, 0) - 1)) ||
        (wraps && proves(given + extent) && proves(extent - given - 1)))
      make_ordinary(check);
  }

  void examine_range_length(Instruction& length) {
    const int64_t step = function_.as_integer(length.operands[2]).value_or(0);
    if (step != 1 && step != -1) return;
    const Linear span = (form(length, 1) - form(length, 0)) * step;
    if (step == 1 && function_.as_integer(length.operands[0]) == 0 && proves(span))
      return replace(length, length.operands[1]);
    // A window that slides keeps its length.
    if (!span.is_lost && span.terms.empty() && span.constant <= INT64_MAX) {
      found_constant_length = true;
      return replace(length, function_.constant(Rep::i64, static_cast<int64_t>(std::max<Wide>(span.constant, 0))));
    }
    if (step == 1 && !span.is_lost && span.terms.size() == 1 && span.leading().factor == 1 && span.constant == 0 &&
        function_.rep(span.leading().value) == Rep::i64 && !function_.is_constant(length.operands[0]))
      return changes_.push_back([&, width = span.leading().value] {
        length.operands = {function_.constant(Rep::i64, 0), width, length.operands[2]};
        length.flags = exact;
      });
    if (proves(span - INT64_MIN) && proves(Linear(INT64_MAX) - span)) rewrite(length, Op::range_length, exact);
  }

  /// A dividend that is at most one period off, as in `(i + 1) % n`, needs no division.
  bool simplify_remainder(Instruction& remainder) {
    const Linear period = form(remainder, 1);
    const Linear dividend = form(remainder, 0);
    if (function_.rep(remainder.result()) != Rep::i64 || !proves(dividend + period) ||
        !proves((period * 2) - dividend - 1))
      return false;
    if (proves(period - dividend - 1)) {
      rewrite(remainder, Op::wrap_index, 0);
      return true;
    }
    if (!proves(dividend)) return false;
    changes_.emplace_back([&] {
      const Rep result = Rep::i64;
      const InstructionId less = function_.create(
          {.op = Op::sub, .flags = exact, .operands = remainder.operands, .block = remainder.block}, {&result, 1});
      std::vector<InstructionId>& list = function_.blocks[remainder.block].instructions;
      list.insert(std::ranges::find(list, function_[remainder.result()].owner), less);
      remainder.op = Op::wrap_index;
      remainder.operands[0] = function_.instruction(less).result();
    });
    return true;
  }

  void examine_choice(Instruction& choice) {
    const bool is_min = choice.op == Op::smin || choice.op == Op::umin;
    if (choice.op >= Op::umin && !(proves(form(choice, 0)) && proves(form(choice, 1)))) return;
    if (proves(form(choice, 1) - form(choice, 0)))
      replace(choice, choice.operands[is_min ? 0 : 1]);
    else if (proves(form(choice, 0) - form(choice, 1)))
      replace(choice, choice.operands[is_min ? 1 : 0]);
  }

  void examine(Instruction& instruction) {
    switch (instruction.op) {
    case Op::add_checked:
    case Op::sub_checked:
    case Op::mul_checked:
    case Op::shl_checked:
      if (cannot_overflow(instruction)) make_ordinary(instruction);
      break;
    case Op::add:
    case Op::sub:
    case Op::mul:
      if (ranges_.intervals.is_exact(instruction) && function_.rep(instruction.result()) == Rep::i64)
        instruction.flags |= exact;
      break;
    case Op::sign_checked:
    case Op::abs:
      if (proves(form(instruction, 0))) replace(instruction, instruction.operands[0]);
      break;
    case Op::wrap_index:
      if (proves(form(instruction, 0)))
        make_ordinary(instruction);
      else if (proves(Linear(-1) - form(instruction, 0)))
        rewrite(instruction, Op::add, exact);
      break;
    case Op::check_bounds: examine_bounds(instruction); break;
    case Op::floor_div:
    case Op::floor_mod:
      if (instruction.op == Op::floor_mod && simplify_remainder(instruction)) break;
      if (proves(form(instruction, 1)))
        rewrite(instruction,
                !proves(form(instruction, 0))     ? instruction.op
                : instruction.op == Op::floor_div ? Op::udiv
                                                  : Op::urem,
                exact);
      break;
    case Op::smin:
    case Op::smax:
    case Op::umin:
    case Op::umax: examine_choice(instruction); break;
    case Op::range_length: examine_range_length(instruction); break;
    case Op::broadcast:
      if (proves(form(instruction, 0) - form(instruction, 1)) && proves(form(instruction, 1) - form(instruction, 0)))
        make_ordinary(instruction);
      break;
    case Op::broadcast_index:
      if (proves(form(instruction, 1) - form(instruction, 0) - 1)) make_ordinary(instruction);
      break;
    case Op::loop:
      if (ranges_.intervals[instruction.operands[1]].high <= short_loop || function_[instruction.operands[1]].is_extent)
        instruction.flags |= bounded;
      break;
    default:
      if (instruction.results.size() == 1 && function_.rep(instruction.result()) == Rep::i1 &&
          instruction.op >= Op::eq && instruction.op <= Op::fne)
        for (bool holds : {true, false})
          if (proves(instruction.result(), holds)) return replace(instruction, function_.constant(Rep::i1, holds));
    }
  }

  Function& function_;
  const LoopAnalysis loops_;
  const Ranges ranges_;
  Point at_{};
  std::vector<std::function<void()>> changes_;
};

} // namespace

void replace_by(Function& function, Instruction& instruction, Value value) {
  instruction.op = Op::select;
  instruction.operands = {function.constant(Rep::i1, 1), value, value};
  instruction.flags = 0;
}

void assume_ordinary(Function& function, Instruction& instruction) {
  auto unchecked = [&](Op op) {
    instruction.op = op;
    instruction.flags = exact;
  };
  switch (instruction.op) {
  case Op::add_checked: return unchecked(Op::add);
  case Op::sub_checked: return unchecked(Op::sub);
  case Op::mul_checked: return unchecked(Op::mul);
  case Op::shl_checked: return unchecked(Op::shl);
  case Op::floor_div:
  case Op::floor_mod: return unchecked(instruction.op);
  case Op::check_bounds: instruction.op = Op::check; [[fallthrough]];
  case Op::check:
  case Op::branch: instruction.operands = {function.constant(Rep::i1, 1)}; return;
  default: return replace_by(function, instruction, instruction.operands[0]);
  }
}

bool remove_proven_checks(Function& function) {
  add_preheaders(function);
  Prover prover(function);
  if (prover.run()) simplify(function);
  return prover.found_constant_length;
}

} // namespace jitney::passes
