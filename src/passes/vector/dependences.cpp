#include "passes/vector/widener.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;
using Stepped = std::pair<Access, Value>;

constexpr size_t most_tests = 24;

class DependenceTest {
public:
  DependenceTest(Builder& builder, const LoopAnalysis& loops, uint32_t loop, std::span<const Recurrence> recurrences,
                 const Widener::Choices& choices)
      : b_(builder), function_(builder.function()), loops_(loops), loop_(loop), recurrences_(recurrences),
        choices_(choices) {}

  /// `first` comes before `second` in the body, and one of them is a store.
  Value test(const Stepped& first, const Stepped& second) {
    const Access& a = first.first;
    const Access& b = second.first;
    if (!Aliasing(loops_).may_overlap(a.owner, b.owner, loops_.loops()[loop_].header)) return b_.i1(true);
    if (const Value stride = own_columns(first, second)) {
      const Value in_use = b_.min(b_.i64(choices_.lanes), iterations());
      return b_.emit(Op::ule, {b_.mul(in_use, first.second), b_.emit(Op::abs, {stride})});
    }
    const Span one = span_of(first);
    const Span other = span_of(second);
    if (!one.start || !other.start)
      return a.owner == b.owner ? b_.i1(false) : b_.negate(b_.emit(Op::owners_overlap, {a.owner, b.owner}));
    if (&first == &second) return b_.i1(false);
    const std::optional<int64_t> known = distance(function_, b.address, a.address);
    Value gap = known ? b_.i64(*known) : b_.sub(other.start, one.start);
    // A store that is put off is no longer before the accesses that followed it.
    const bool keeps_order = loops_.loops()[loop_].innermost && !(choices_.delays_stores && a.is_store && !b.is_store);
    const bool allows_same_place = keeps_order || !a.is_store || b.is_store || !choices_.delays_stores;
    const int64_t size = byte_size(a.rep);
    if (size == byte_size(b.rep) && std::abs(function_.as_integer(one.step).value_or(0)) == size &&
        one.step == other.step) {
      if (function_.as_integer(one.step) < 0) gap = b_.sub(b_.i64(0), gap);
      const Value reach = b_.i64((choices_.lanes * size) - 1);
      const Value is_ahead = b_.emit(Op::ult, {b_.sub(gap, b_.i64(1)), reach});
      if (keeps_order) return b_.negate(is_ahead);
      const Value is_near = b_.emit(Op::ule, {b_.add(gap, reach), b_.add(reach, reach)});
      return b_.either(b_.negate(is_near), b_.both(b_.i1(allows_same_place), b_.eq(gap, b_.i64(0))));
    }
    // Fields of one row, or one item, belong to one lane if the rows are far enough apart.
    if (known && (allows_same_place || std::abs(*known) >= 8))
      return b_.at_most(b_.i64(std::abs(*known) + std::max<int64_t>(size, byte_size(b.rep))),
                        b_.emit(Op::abs, {one.step}));
    const Value are_apart = b_.either(lies_below(one, size, other), lies_below(other, byte_size(b.rep), one));
    if (a.owner != b.owner || a.rep != b.rep || !allows_same_place) return are_apart;
    return b_.either(are_apart, b_.either(meet_at_one_end(one, other, size), meet_at_one_end(other, one, size)));
  }

private:
  /// As integers. Absent if the access is irregular.
  struct Span {
    Value start;
    Value step;
  };

  /// If inner loops make both go up and down one column of a table, which is their lane's own: the stride of its rows.
  Value own_columns(const Stepped& first, const Stepped& second) {
    const Instruction* one = function_.definition(first.first.address, Op::offset);
    const Instruction* other = function_.definition(second.first.address, Op::offset);
    if (loops_.loops()[loop_].innermost || !one || !other || !first.second || first.second != second.second ||
        first.first.rep != second.first.rep || function_.as_integer(first.second) != byte_size(first.first.rep) ||
        one->operands[1] != other->operands[1] || one->operands[2] != first.second ||
        other->operands[2] != first.second || !loops_.is_defined_in(one->operands[1], loop_))
      return {};
    budget_ = 64;
    if (!in_iteration(one->operands[1], 0)) return {};
    // Row 0 has no offset of its own.
    const Instruction* rows[] = {function_.definition(one->operands[0], Op::offset),
                                 function_.definition(other->operands[0], Op::offset)};
    for (const Instruction* row : rows) {
      if (!row || loops_.is_defined_in(row->operands[0], loop_) || loops_.is_defined_in(row->operands[2], loop_))
        continue;
      auto is_in_table = [&](Value start) {
        const Instruction* made = function_.definition(start, Op::offset);
        return start == row->operands[0] ||
               (made && made->operands[0] == row->operands[0] && made->operands[2] == row->operands[2]);
      };
      if (is_in_table(one->operands[0]) && is_in_table(other->operands[0])) return row->operands[2];
    }
    return {};
  }

  Value iterations() { return b_.sub(loops_.counted(loop_)->count, first_iteration(loops_, loop_, recurrences_)); }

  /// What a value is in the first iteration, or in the second. Absent unless that can be computed ahead.
  Value in_iteration(Value value, int64_t iteration) {
    if (!loops_.is_defined_in(value, loop_)) return value;
    const auto variable = std::ranges::find(recurrences_, value, &Recurrence::variable);
    if (variable != recurrences_.end() && variable->kind == Recurrence::Kind::steady) return variable->initial;
    if (variable != recurrences_.end())
      return variable->kind == Recurrence::Kind::induction
                 ? b_.add(variable->initial, b_.mul(variable->step, b_.i64(iteration)))
                 : Value{};
    const Instruction* made = function_.definition(value);
    if (!made || (made->effects() != pure && made->op != Op::range_item) || made->op == Op::call_native ||
        --budget_ < 0)
      return {};
    Instruction ahead = *made;
    ahead.flags &= ~exact;
    for (Value& operand : ahead.operands)
      if (operand = in_iteration(operand, iteration); !operand) return {};
    return b_.emit(std::move(ahead), function_.rep(value));
  }

  Span span_of(const Stepped& access) {
    budget_ = 64;
    const Value start = access.second ? in_iteration(access.first.address, 0) : Value{};
    if (!start) return {};
    auto as_integer = [&](Value pointer) { return b_.convert(Op::bitcast, pointer, Rep::i64); };
    budget_ = 64;
    return {as_integer(start), function_.is_constant(access.second)
                                   ? access.second
                                   : b_.sub(as_integer(in_iteration(access.first.address, 1)), as_integer(start))};
  }

  Value lies_below(const Span& low, int64_t size, const Span& high) {
    const Value last = b_.sub(iterations(), b_.i64(1));
    const Value end = b_.add(b_.add(low.start, b_.max(b_.mul(low.step, last), b_.i64(0))), b_.i64(size));
    return b_.emit(Op::ule, {end, b_.add(high.start, b_.min(b_.mul(high.step, last), b_.i64(0)))});
  }

  /// `m[i, j]` and `m[j, i]` over a triangle: only the first iteration or the last has both, on the diagonal.
  Value meet_at_one_end(const Span& row, const Span& column, int64_t size) {
    if (function_.as_integer(row.step) != size || function_.is_constant(column.step)) return b_.i1(false);
    const Value last = b_.sub(iterations(), b_.i64(1));
    auto end_of = [&](const Span& span) { return b_.add(span.start, b_.mul(span.step, last)); };
    return b_.both(b_.at_most(b_.mul(iterations(), row.step), column.step),
                   b_.either(b_.eq(row.start, column.start), b_.eq(end_of(row), end_of(column))));
  }

  Builder& b_;
  const Function& function_;
  const LoopAnalysis& loops_;
  uint32_t loop_;
  std::span<const Recurrence> recurrences_;
  const Widener::Choices& choices_;
  int budget_ = 0;
};

} // namespace

Value order_is_harmless(Builder& builder, const LoopAnalysis& loops, uint32_t loop,
                        std::span<const Recurrence> recurrences, const Widener& widener,
                        const Widener::Choices& choices) {
  const std::span<const Stepped> steps = widener.steps;
  Value harmless = builder.i1(true);
  if (loops.function.terminator(loops.loops()[loop].header).flags & independent) return harmless;
  DependenceTest dependences(builder, loops, loop, recurrences, choices);
  size_t tests = 0;
  for (size_t k = 0; k < steps.size(); ++k)
    // In an inner loop, a store may also meet itself.
    for (const Stepped& earlier : steps.first(k + (loops.forest.loop_of(steps[k].first.instruction->block) != loop))) {
      const Instruction* one = earlier.first.instruction;
      const Instruction* other = steps[k].first.instruction;
      if ((!earlier.first.is_store && !steps[k].first.is_store) || widener.watched.contains({one, other}) ||
          widener.watched.contains({other, one}))
        continue;
      const Value pair_is_harmless = dependences.test(earlier, steps[k]);
      tests += !builder.function().is_constant(pair_is_harmless);
      harmless = builder.both(harmless, pair_is_harmless);
      if (tests > most_tests || builder.function().as_integer(harmless) == 0) return builder.i1(false);
    }
  return harmless;
}

} // namespace jitney::passes
