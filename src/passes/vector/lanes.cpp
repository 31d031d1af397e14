#include "passes/vector/widener.h"
#include "runtime/vector_math.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;

struct Cost {
  double scalar;
  /// For one register's worth of lanes.
  double vector;
};

/// Before AVX-512, much that can be done to lanes of 64 bits takes several instructions.
double cost_by_halves(const Function& function, const Instruction& instruction) {
  switch (instruction.op) {
  case Op::offset:
    return function[instruction.operands[1]].lanes > 1 && !function.is_constant(instruction.operands[2]) ? 8 : 2;
  case Op::mul: return function.is_constant(instruction.operands[1]) ? 4 : 7;
  case Op::sitofp:
  case Op::uitofp:
  case Op::fptosi:
  case Op::fptoui: return byte_size(function.rep(instruction.operands[0])) == 8 ? 6 : 0;
  case Op::ashr:
  case Op::smin:
  case Op::smax:
  case Op::wrap_index: return 2;
  case Op::popcount:
  case Op::leading_zeros: return 7;
  default: return 0;
  }
}

Cost cost_of(const Instruction& instruction, Rep rep, unsigned lanes_per_register, bool has_constant_divisor) {
  switch (instruction.op) {
  case Op::fdiv:
  case Op::sqrt: return {8, 10};
  case Op::math: return {40, 50};
  case Op::mul: return {1, rep == Rep::i64 ? 3.0 : 1.0};
  case Op::udiv:
  case Op::urem:
  case Op::floor_div:
  case Op::floor_mod:
    if (has_constant_divisor && rep != Rep::i64) return {4, 8};
    return {8, 12.0 * lanes_per_register};
  case Op::umul_high: return {2, 12};
  default: return {1, 1};
  }
}

} // namespace

void Widener::appended(Instruction& instruction) {
  if (std::ranges::any_of(instruction.operands, [&](Value operand) { return provisional_.contains(operand.id); })) {
    if (instruction.effects() != pure || instruction.op == Op::any_lane || instruction.op == Op::math)
      give_up("a variable depends on earlier iterations, in a way that lanes cannot share");
    for (Value result : instruction.results) provisional_.insert(result.id);
  }
  if (instruction.results.empty() || instruction.op == Op::any_lane || instruction.op == Op::reduce ||
      instruction.op == Op::last_lane)
    return;
  const bool makes_lanes =
      instruction.op >= Op::lane_numbers && instruction.op <= Op::scatter && instruction.immediate > 1;
  if (makes_lanes ||
      std::ranges::any_of(instruction.operands, [&](Value operand) { return function()[operand].lanes > 1; })) {
    function().set_lanes(instruction.result(), choices_.lanes);
    auto is_tally = [&](Value each) {
      return rep(each) == Rep::i1 || function().is_constant(each) || tallies_.contains(each.id);
    };
    if (rep(instruction.result()) == Rep::i64 && !makes_lanes && std::ranges::all_of(instruction.operands, is_tally) &&
        (variables_.has(Recurrence::Kind::tally) || variables_.has(Recurrence::Kind::cursor))) {
      tallies_.insert(instruction.result().id);
      return;
    }
    if (instruction.op != Op::lane_numbers)
      report.widest_item = std::max(report.widest_item, byte_size(rep(instruction.result())));
    ++report.size;
    report.item_bytes += byte_size(rep(instruction.result()));
  }
}

void Widener::charge(double scalar, double vector) {
  report.scalar_cost += weight_ * scalar;
  report.vector_cost += weight_ * vector;
}

Value Widener::vector_op(Op op, std::vector<Value> operands, Rep result) {
  return emit({.op = op, .operands = std::move(operands), .immediate = choices_.lanes}, result);
}

Value Widener::any(Value predicate) {
  if (predicate == occupied_) return i1(true);
  return function()[predicate].lanes == 1 ? predicate : vector_op(Op::any_lane, {both(predicate, tail_)}, Rep::i1);
}

Lanes Widener::lanes_of(Value original) const {
  const auto found = values_.find(original.id);
  return found == values_.end() ? Lanes{original} : found->second;
}

Value Widener::spread(const Lanes& lanes) {
  if (!lanes.step) return lanes.value;
  const Value numbers = vector_op(Op::lane_numbers, {}, Rep::i64);
  return rep(lanes.value) == Rep::ptr ? offset(lanes.value, numbers, lanes.step)
                                      : add(lanes.value, mul(numbers, lanes.step));
}

void Widener::define(Value original, Lanes lanes) {
  values_[original.id] = lanes;
  if (const auto kept = captured_.find(original.id); kept != captured_.end())
    kept->second = select(predicate_, spread(lanes), kept->second);
}

void Widener::widen(const Instruction& instruction) {
  if (widen_compacted(instruction)) return;
  if (instruction.op == Op::poll && function().is_caught(instruction)) {
    const Loop& about = loops_.loops()[loop_];
    if (!about.innermost || !(function().terminator(about.header).flags & bounded)) give_up("it handles exceptions");
  } else if (instruction.op == Op::poll) {
    emit(instruction);
  } else if (const std::optional<Access> access = access_of(function(), instruction)) {
    meet_access(*access);
  } else if ((instruction.effects() & (reads | writes | allocates)) || instruction.op == Op::call_native ||
             instruction.op == Op::check_stack) {
    give_up("it calls a function, or allocates");
  } else if (instruction.effects() & raises) {
    widen_check(instruction);
  } else {
    widen_arithmetic(instruction);
  }
}

void Widener::widen_check(const Instruction& instruction) {
  const Value a = spread(instruction.operands[0]);
  const Value b =
      instruction.operands.size() > 1 && instruction.op != Op::check ? spread(instruction.operands[1]) : Value{};
  auto differ = [&](Value x, Value y) { return emit(Op::bit_xor, {x, y}); };
  auto is_large = [&](Value x) { return emit(Op::ult, {i64(2 * int64_t{INT32_MAX}), add(x, i64(INT32_MAX))}); };
  // In a loop that lanes leave at different times, AVX2 has too few registers for the masks.
  charge(1, machine_.has_masks ? 3 : !occupied_ && function()[a].lanes > 1 ? 20 : 4);
  if (instruction.flags & is_unsigned) give_up("it has a check that has no vector form");
  if (instruction.op == Op::check) return bail_out_if(negate(a));
  if (instruction.op == Op::check_bounds) return bail_out_if(emit(Op::ule, {b, a}));
  if (instruction.op > Op::mul_checked) {
    give_up("it has a check that has no vector form");
    return;
  }
  Instruction plain = instruction;
  plain.op = instruction.op == Op::add_checked ? Op::add : instruction.op == Op::sub_checked ? Op::sub : Op::mul;
  widen_arithmetic(plain);
  const Value result = spread(instruction.result());
  // A product is left to the original loop whenever it might overflow, which ordinary runs can meet.
  report.ends_early |= plain.op == Op::mul;
  bail_out_if(plain.op == Op::mul ? either(is_large(a), is_large(b))
                                  : less(both(differ(a, result), differ(b, plain.op == Op::add ? result : a)), i64(0)));
}

/// Away from the edges of an array, an index is above a constant and below any other limit.
bool Widener::assume_interior(const Instruction& instruction, std::span<const Lanes> in) {
  const Op op = instruction.op;
  if ((op != Op::smin && op != Op::smax && op != Op::slt && op != Op::sle) || loops_.loops()[loop_].innermost)
    return false;
  const size_t moving = in[0].step ? 0 : 1;
  if (!in[moving].step || function().as_integer(in[moving].step) != 1 || !is_uniform(in[1 - moving])) return false;
  const Value limit = in[1 - moving].value;
  const bool is_above = function().is_constant(limit);
  if (op == (is_above ? Op::smin : Op::smax)) return false;
  report.minds_edges = true;
  if (!choices_.speculates) return false;
  report.has_speculated = true;
  const Value first = in[moving].value;
  const Value last = add(first, i64(choices_.lanes - 1));
  const bool holds = (moving == 0) != is_above;
  auto is_unusual = [&](Value index) {
    if (op == Op::smin || op == Op::smax) return is_above ? less(index, limit) : less(limit, index);
    const Value outcome = moving == 0 ? emit(op, {index, limit}) : emit(op, {limit, index});
    return holds ? negate(outcome) : outcome;
  };
  bail_out_if(either(is_unusual(is_above ? first : last), less(last, first)));
  charge(1, 2);
  define(instruction.result(), op == Op::smin || op == Op::smax ? in[moving] : Lanes{i1(holds)});
  return true;
}

/// The same for an index that all lanes share, such as the row of a window, where it is tested against 0 or an extent.
bool Widener::assume_inside(const Instruction& test) {
  if ((test.op != Op::slt && test.op != Op::sle) || !choices_.speculates || weight_ == 1) return false;
  const Value limit = test.operands[test.op == Op::slt];
  const Value index = test.operands[test.op != Op::slt];
  const bool is_zero = function().as_integer(limit) == 0;
  if ((!is_zero && !function()[limit].is_extent) || !function().definition(index, Op::add) ||
      !loops_.is_defined_in(index, loop_))
    return false;
  const Value outcome = emit(test.op, {spread(test.operands[0]), spread(test.operands[1])});
  const bool holds = is_zero == (test.op == Op::sle);
  report.has_speculated = true;
  bail_out_if(holds ? negate(outcome) : outcome);
  define(test.result(), {i1(holds)});
  return true;
}

void Widener::note_if_mostly_linear(const Instruction& instruction) {
  std::vector<Lanes> in;
  Value is_linear = i1(true);
  for (Value operand : instruction.operands) {
    const auto known = mostly_linear_.find(operand.id);
    in.push_back(known == mostly_linear_.end() ? lanes_of(operand) : known->second.lanes);
    if (known != mostly_linear_.end()) is_linear = both(is_linear, known->second.is_linear);
  }
  if (const std::optional<Lanes> linear = as_linear(instruction, in))
    mostly_linear_[instruction.result().id] = {*linear, is_linear};
  if ((instruction.op != Op::wrap_index && instruction.op != Op::smin && instruction.op != Op::smax) || !in[0].step ||
      function().as_integer(in[0].step) != 1 || !is_uniform(in[1]))
    return;
  // These bend once at most, so if the last lane is where it should be, all are.
  const Value reach = i64(choices_.lanes - 1);
  const Value first = emit(instruction.op, {in[0].value, in[1].value});
  const Value last = emit(instruction.op, {add(in[0].value, reach), in[1].value});
  mostly_linear_[instruction.result().id] = {{first, in[0].step}, both(is_linear, eq(last, add(first, reach)))};
}

std::optional<Lanes> Widener::as_linear(const Instruction& instruction, std::span<const Lanes> in) {
  if (std::ranges::any_of(in, [&](const Lanes& each) { return function()[each.value].lanes > 1; })) return std::nullopt;
  auto step = [&](size_t k) { return in[k].step ? in[k].step : i64(0); };
  Value change;
  switch (instruction.op) {
  case Op::add:
  case Op::sub: change = emit(instruction.op, {step(0), step(1)}); break;
  case Op::mul:
    change = in[0].step && in[1].step ? Value{} : in[0].step ? mul(step(0), in[1].value) : mul(step(1), in[0].value);
    break;
  case Op::shl: change = in[1].step ? Value{} : emit(Op::shl, {step(0), in[1].value}); break;
  case Op::extent: return in[0];
  case Op::range_length:
    // A window that slides keeps its length.
    if (!in[0].step || in[0].step != in[1].step || !function().is_constant(in[2].value) ||
        function().as_integer(in[2].value) == 0)
      return std::nullopt;
    return Lanes{emit(Op::range_length, {in[0].value, in[1].value, in[2].value})};
  case Op::offset: change = in[2].step ? Value{} : add(step(0), mul(step(1), in[2].value)); break;
  case Op::range_item: change = in[2].step ? Value{} : add(step(0), mul(step(3), in[2].value)); break;
  default: break;
  }
  if (!change) return std::nullopt;
  // Lane 0 may be masked off, and then nothing is promised about its arithmetic.
  const Value first = instruction.op == Op::range_item ? add(in[0].value, mul(in[3].value, in[2].value))
                      : instruction.op == Op::offset   ? offset(in[0].value, in[1].value, in[2].value)
                                                       : emit(instruction.op, {in[0].value, in[1].value});
  return Lanes{first, function().as_integer(change) == 0 ? Value{} : change};
}

/// `int(x)` tests that x fits 64 bits. If lanes of 32 are much cheaper, this gives a test that it fits those.
Value Widener::assume_small_real(const Instruction& branch) {
  const Instruction* test = function().definition(branch.operands[0], Op::flt);
  const Instruction* size = test ? function().definition(test->operands[0], Op::fabs) : nullptr;
  if (machine_.has_masks || !size || !(branch.flags & likely) || function().as_real(test->operands[1]) != 0x1p63 ||
      is_uniform(lanes_of(size->result())) ||
      loops_.incoming(function().blocks[branch.block].edges[0].target).size() > 1)
    return {};
  small_reals_[size->operands[0].id] = function().blocks[branch.block].edges[0].target;
  return emit(Op::flt, {spread(size->result()), real_like(size->result(), 0x1p31)});
}

/// Absent unless its 64-bit integers are known to fit.
Value Widener::in_32_bits(const Instruction& original, Instruction twin) {
  const Rep result = rep(original.result());
  if (twin.op == Op::fptosi) {
    const auto small = small_reals_.find(original.operands[0].id);
    if (result != Rep::i64 || small == small_reals_.end() || !loops_.tree.dominates(small->second, original.block))
      return {};
    return convert(Op::sext, emit(std::move(twin), Rep::i32), result);
  }
  const bool chooses = twin.op == Op::smin || twin.op == Op::smax;
  const bool truncates = twin.op == Op::trunc && result != Rep::i32;
  if (!chooses && !truncates && twin.op != Op::sitofp && (twin.op < Op::eq || twin.op > Op::sle)) return {};
  for (Value& operand : twin.operands) {
    const Instruction* widened = function().definition(operand, Op::sext);
    const std::optional<int64_t> known = function().as_integer(operand);
    if (rep(operand) != Rep::i64) return {};
    if (known && std::in_range<int32_t>(*known))
      operand = function().constant(Rep::i32, *known);
    else if (widened && rep(widened->operands[0]) == Rep::i32)
      operand = widened->operands[0];
    else
      return {};
  }
  return chooses ? convert(Op::sext, emit(std::move(twin)), result) : emit(std::move(twin), result);
}

void Widener::widen_arithmetic(const Instruction& instruction) {
  const Rep result = rep(instruction.result());
  const bool is_scalar =
      std::ranges::all_of(instruction.operands, [&](Value operand) { return is_uniform(lanes_of(operand)); });
  if (is_scalar && assume_inside(instruction)) return;
  if (!is_scalar) {
    std::vector<Lanes> in(instruction.operands.size());
    std::ranges::transform(instruction.operands, in.begin(), [&](Value operand) { return lanes_of(operand); });
    if (const std::optional<Lanes> linear = as_linear(instruction, in)) return define(instruction.result(), *linear);
    if (assume_interior(instruction, in)) return;
    note_if_mostly_linear(instruction);
  }
  if (result == Rep::ref ||
      (!is_scalar && (instruction.op == Op::range_length || instruction.op == Op::owners_overlap)))
    give_up("it makes a range or an object that differs between iterations");

  Instruction twin = instruction;
  twin.flags &= ~exact;
  for (Value& operand : twin.operands) operand = spread(operand);
  const bool divides = (twin.op >= Op::udiv && twin.op <= Op::floor_mod) || twin.op == Op::range_length;
  const bool has_constant_divisor = divides && function().is_constant(twin.operands.back());
  if (divides && !has_constant_divisor)
    twin.operands.back() = select(eq(twin.operands.back(), integer_like(twin.operands.back(), 0)),
                                  integer_like(twin.operands.back(), 1), twin.operands.back());
  if (twin.op == Op::math && !is_scalar) {
    const std::optional<double> limit =
        runtime::vector_math_limit(twin.text, result == Rep::f32, machine_.vector_bytes);
    if (!limit)
      give_up("it calls a mathematical function that has no vector form here");
    else if (*limit != 0)
      bail_out_if(emit(Op::flt, {real_like(twin.operands[0], *limit), emit(Op::fabs, {twin.operands[0]})}));
    report.calls_math = true;
  }
  const unsigned per_register =
      machine_.vector_bytes /
      std::max(byte_size(result), twin.operands.empty() ? 1 : byte_size(rep(twin.operands.back())));
  Cost cost = cost_of(twin, result, per_register, has_constant_divisor);
  if (!machine_.has_masks && !is_scalar) {
    if (const Value narrowed = in_32_bits(instruction, twin)) {
      charge(1, 1);
      return define(instruction.result(), {narrowed});
    }
    if (byte_size(result) == 8) cost.vector = std::max(cost.vector, cost_by_halves(function(), twin));
  }
  // A scalar loop waits for each addition to a sum before the next.
  if (twin.op == Op::fadd && weight_ > 1 && !function().definition(instruction.operands[0])) charge(3, 0);
  const Value widened = emit(std::move(twin), result);
  charge(cost.scalar, is_scalar || mostly_linear_.contains(instruction.result().id) || tallies_.contains(widened.id)
                          ? cost.scalar
                          : cost.vector * std::max(1U, choices_.lanes / per_register));
  define(instruction.result(), {widened});
}

} // namespace jitney::passes
