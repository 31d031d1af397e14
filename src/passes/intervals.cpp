#include "passes/intervals.h"

#include "runtime/memory.h"

#include <bit>

namespace jitney::passes {
namespace {

using namespace ir;

/// Stands for no bound in a change. It is beyond the difference of any two 64-bit integers.
constexpr Wide endless = Wide{1} << 66;
constexpr Interval natural{0, INT64_MAX};

Interval clamped(Interval change) { return {std::max(change.low, -endless), std::min(change.high, endless)}; }

Wide all_bits_up_to(Wide value) { return (Wide{1} << std::bit_width(static_cast<uint64_t>(value))) - 1; }

Interval of_bitwise(Op op, Interval a, Interval b, Interval any) {
  if (op == Op::bit_and && (a.low >= 0 || b.low >= 0))
    return {0, std::min(a.low >= 0 ? a.high : b.high, b.low >= 0 ? b.high : a.high)};
  const Wide bits = all_bits_up_to(std::max({a.high, b.high, -a.low - 1, -b.low - 1, Wide{0}}));
  if (a.low >= 0 && b.low >= 0) return {op == Op::bit_or ? std::max(a.low, b.low) : 0, bits};
  return Interval{-bits - 1, bits} & any;
}

Interval of_division(Op op, Interval a, Interval b, Interval any) {
  switch (op) {
  case Op::floor_mod:
    return {std::min<Wide>(b.low + 1, 0),
            b.low >= 0 && a.low >= 0 ? std::min(a.high, b.high - 1) : std::max<Wide>(b.high - 1, 0)};
  case Op::urem:
    return b.low >= 0 ? Interval{0, std::max<Wide>(b.high - 1, 0)} : a.low >= 0 ? Interval{0, a.high} : any;
  case Op::udiv: return a.low >= 0 ? Interval{0, a.high / std::max<Wide>(b.low, 1)} : any;
  default:
    if (b.low >= 0) return {std::min<Wide>(a.low, 0), std::max<Wide>(a.high / std::max<Wide>(b.low, 1), 0)};
    return a.low > any.low ? Interval{-a.magnitude(), a.magnitude()} : any;
  }
}

Interval of_shift(Op op, Interval a, Interval count, Interval any) {
  const auto least = static_cast<int>(std::clamp<Wide>(count.low, 0, 63));
  if (op == Op::ashr || a.low >= 0) return {a.low < 0 ? a.low >> least : 0, a.high < 0 ? -1 : a.high >> least};
  return least > 0 ? Interval{0, ((any.high * 2) + 1) >> least} : any;
}

} // namespace

Intervals::Intervals(const LoopAnalysis& loops)
    : loops_(loops), function_(loops.function), steps_(function_.value_count()) {
  intervals_.reserve(function_.value_count());
  for (uint32_t id = 0; id < function_.value_count(); ++id) intervals_.push_back(Interval::of(function_.rep({id})));
  sweep(false);
  if (loops.loops().empty()) return;
  for (auto loop = loops.loops().rbegin(); loop != loops.loops().rend(); ++loop)
    for (Value parameter : function_.blocks[loop->header].parameters) {
      if (function_.rep(parameter) != Rep::i64) continue;
      std::optional<Interval>& step = steps_[parameter.id];
      for (const LoopAnalysis::Incoming& latch : std::span(loops.incoming(loop->header)).subspan(1)) {
        int budget = 64;
        const std::optional<Interval> along = change(loops.argument(latch, parameter), parameter, budget);
        step = along && step ? *along | *step : along;
        if (!along) break;
      }
    }
  sweep(true);
}

Interval Intervals::operator[](Value value) const {
  if (function_.is_constant(value)) return {function_[value].bits, function_[value].bits};
  const Interval found = value.id < intervals_.size() ? intervals_[value.id] : Interval::of(function_.rep(value));
  return function_[value].is_extent ? found & Interval{0, runtime::max_extent} : found;
}

Interval Intervals::operator[](const Linear& form) const {
  Interval sum{form.constant, form.constant};
  for (const Linear::Term& term : form.terms) sum = sum + ((*this)[term.value] * Interval{term.factor, term.factor});
  return sum;
}

Interval Intervals::unbounded(const Instruction& instruction) const {
  const Interval a = (*this)[instruction.operands[0]];
  const Interval b = (*this)[instruction.operands[1]];
  switch (instruction.op) {
  case Op::add:
  case Op::add_checked: return a + b;
  case Op::sub:
  case Op::sub_checked: return a + -b;
  case Op::mul:
  case Op::mul_checked: return a * b;
  default:
    if (b.high > 63) return {a.low < 0 ? -endless : 0, endless};
    return a * Interval{Wide{1} << static_cast<int>(std::clamp<Wide>(b.low, 0, 63)),
                        Wide{1} << static_cast<int>(std::max<Wide>(b.high, 0))};
  }
}

bool Intervals::is_exact(const Instruction& instruction) const {
  const Op op = instruction.op;
  const bool is_checked = op >= Op::add_checked && op <= Op::shl_checked;
  if (!is_checked && op != Op::add && op != Op::sub && op != Op::mul && op != Op::shl) return false;
  return (instruction.flags & exact) || (is_checked && !(instruction.flags & is_unsigned)) ||
         unbounded(instruction).within(Interval::of(function_.rep(instruction.result())));
}

Interval Intervals::of_instruction(const Instruction& instruction) const {
  const Interval any = Interval::of(function_.rep(instruction.result()));
  if (is_exact(instruction)) return unbounded(instruction) & any;
  auto operand = [&](size_t k) { return k < instruction.operands.size() ? (*this)[instruction.operands[k]] : any; };
  const Interval a = operand(0);
  const Interval b = operand(1);
  switch (instruction.op) {
  case Op::bit_and:
  case Op::bit_or:
  case Op::bit_xor: return of_bitwise(instruction.op, a, b, any);
  case Op::floor_div:
  case Op::floor_mod:
  case Op::udiv:
  case Op::urem: return of_division(instruction.op, a, b, any);
  case Op::ashr:
  case Op::lshr: return of_shift(instruction.op, a, b, any);
  case Op::smin: return {std::min(a.low, b.low), std::min(a.high, b.high)};
  case Op::smax: return {std::max(a.low, b.low), std::max(a.high, b.high)};
  case Op::umin: return a.low >= 0 || b.low >= 0 ? of_bitwise(Op::bit_and, a, b, any) : any;
  case Op::abs: return a.low > any.low ? Interval{0, a.magnitude()} : any;
  case Op::popcount:
  case Op::leading_zeros: return {0, 64};
  case Op::sign_checked:
  case Op::extent: return {std::max<Wide>(a.low, 0), std::max<Wide>(a.high, 0)};
  case Op::sext: return function_.rep(instruction.operands[0]) == Rep::i1 ? -a : a;
  case Op::zext:
    return a.low >= 0 ? a : Interval{0, (Wide{1} << bit_width(function_.rep(instruction.operands[0]))) - 1};
  case Op::low_bits:
  case Op::trunc: return a.within(any) ? a : any;
  case Op::select: return b | operand(2);
  case Op::wrap_index:
    return a.low >= 0 ? a : Interval{a.low + std::min<Wide>(b.low, 0), std::max(a.high, b.high)} & any;
  case Op::broadcast_index: return a | Interval{0, 0};
  case Op::range_length: {
    const Interval step = operand(2);
    const Wide span = std::max(step.high > 0 ? b.high - a.low : 0, step.low < 0 ? a.high - b.low : 0);
    return {0, std::clamp<Wide>(span, 0, INT64_MAX)};
  }
  case Op::range_item: {
    const Interval step = operand(2);
    return {step.low >= 0 ? a.low : std::min(a.low, b.low + 1), step.high <= 0 ? a.high : std::max(a.high, b.high - 1)};
  }
  default: return any;
  }
}

/// Over all the iterations of its loop.
Interval Intervals::total_change(Value parameter) const {
  const Interval step = *steps_[parameter.id] | Interval{0, 0};
  const std::optional<CountedLoop>& counted = loops_.counted(loops_.headed_by(function_.block_of(parameter)));
  auto times_trips = [&](Wide each) {
    const Wide trips = counted ? std::max<Wide>((*this)[counted->count].high, 0) : endless;
    return each == 0 || trips == 0 ? 0 : each > endless / trips ? endless : each * trips;
  };
  return {-times_trips(-step.low), times_trips(step.high)};
}

std::optional<Interval> Intervals::change(Value value, Value from, int& budget) const {
  if (value == from) return Interval{0, 0};
  const uint32_t loop = loops_.headed_by(function_.block_of(from));
  if (--budget < 0 || !loops_.is_defined_in(value, loop)) return std::nullopt;
  std::vector<Value> alternatives;
  if (const Instruction* instruction = function_.definition(value)) {
    const bool adds = instruction->op == Op::add || instruction->op == Op::add_checked;
    if ((adds || instruction->op == Op::sub || instruction->op == Op::sub_checked) && is_exact(*instruction))
      for (size_t k = 0; k < (adds ? 2 : 1); ++k)
        if (const std::optional<Interval> before = change(instruction->operands[k], from, budget)) {
          const Interval amount = (*this)[instruction->operands[1 - k]];
          return clamped(*before + (adds ? amount : -amount));
        }
    if (instruction->op != Op::select) return std::nullopt;
    alternatives = {instruction->operands[1], instruction->operands[2]};
  } else if (const BlockId block = function_.block_of(value); loops_.headed_by(block) != no_node) {
    if (block == function_.block_of(from) || !steps_[value.id]) return std::nullopt;
    const std::optional<Interval> before = change(loops_.argument(loops_.incoming(block)[0], value), from, budget);
    return before ? std::optional(clamped(*before + total_change(value))) : std::nullopt;
  } else {
    for (const LoopAnalysis::Incoming& incoming : loops_.incoming(block))
      alternatives.push_back(loops_.argument(incoming, value));
  }
  std::optional<Interval> all;
  for (Value alternative : alternatives) {
    const std::optional<Interval> one = change(alternative, from, budget);
    if (!one) return std::nullopt;
    all = all ? *all | *one : *one;
  }
  return all;
}

Interval Intervals::of_parameter(Value parameter, bool knows_steps) const {
  const BlockId block = function_.block_of(parameter);
  const std::vector<LoopAnalysis::Incoming>& incoming = loops_.incoming(block);
  if (incoming.empty()) return (*this)[parameter];
  const Interval first = (*this)[loops_.argument(incoming[0], parameter)];
  Interval all = first;
  for (const LoopAnalysis::Incoming& other : incoming) all = all | (*this)[loops_.argument(other, parameter)];
  const uint32_t loop = loops_.headed_by(block);
  if (loop == no_node) return all;
  if (const std::optional<CountedLoop>& counted = loops_.counted(loop); counted && counted->counter == parameter)
    return Interval{first.low, std::max(first.high, (*this)[counted->count].high)} & natural;
  return knows_steps && steps_[parameter.id] ? all & (first + total_change(parameter)) : all;
}

/// Each bound rests on bounds that already hold, so a sweep can only tighten them.
void Intervals::sweep(bool knows_steps) {
  auto set = [&](Value value, Interval found) {
    // An empty interval belongs to code that never runs.
    if (found = found & intervals_[value.id]; found.low <= found.high) intervals_[value.id] = found;
  };
  for (BlockId block : loops_.tree.order()) {
    for (Value parameter : function_.blocks[block].parameters)
      if (is_integer(function_.rep(parameter))) set(parameter, of_parameter(parameter, knows_steps));
    for (InstructionId id : function_.blocks[block].instructions)
      if (const Instruction& instruction = function_.instruction(id);
          instruction.results.size() == 1 && is_integer(function_.rep(instruction.result())))
        set(instruction.result(), of_instruction(instruction));
  }
}

} // namespace jitney::passes
