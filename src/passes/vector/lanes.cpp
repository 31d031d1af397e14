#include "passes/vector/widener.h"
#include "runtime/vector_math.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;

struct Cost {
  double scalar;
  /// For one register's worth of lanes.
  double vector;
};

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
  case Op::umul_high: return {1, 5.0 * lanes_per_register};
  default: return {1, 1};
  }
}

} // namespace

void Widener::appended(Instruction& instruction) {
  if (instruction.results.empty() || instruction.op == Op::any_lane || instruction.op == Op::reduce) return;
  const bool makes_lanes =
      instruction.op >= Op::lane_numbers && instruction.op <= Op::scatter && instruction.immediate > 1;
  if (makes_lanes ||
      std::ranges::any_of(instruction.operands, [&](Value operand) { return function()[operand].lanes > 1; })) {
    function().set_lanes(instruction.result(), choices_.lanes);
    if (instruction.op != Op::lane_numbers)
      report.widest_item = std::max(report.widest_item, byte_size(rep(instruction.result())));
    ++report.size;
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
  if (instruction.op == Op::poll) {
    emit(instruction);
  } else if (const std::optional<Access> access = access_of(function(), instruction)) {
    if (access->rep == Rep::ref || loops_.is_defined_in(access->owner, loop_) || instruction.immediate > 1)
      outcome_ = Outcome::impossible;
    const Lanes address = lanes_of(access->address);
    steps.emplace_back(*access, is_uniform(address) ? i64(0) : address.step);
    if (access->is_store && choices_.delays_stores && weight_ == 1)
      delayed_.push_back({&instruction, predicate_});
    else
      widen_access(instruction);
  } else if ((instruction.effects() & (reads | writes | allocates)) || instruction.op == Op::call_native ||
             instruction.op == Op::check_stack) {
    outcome_ = Outcome::impossible;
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
  charge(1, 3);
  if (instruction.flags & is_unsigned) outcome_ = Outcome::impossible;
  if (instruction.op == Op::check) return bail_out_if(negate(a));
  if (instruction.op == Op::check_bounds) return bail_out_if(emit(Op::ule, {b, a}));
  if (instruction.op > Op::mul_checked) {
    outcome_ = Outcome::impossible;
    return;
  }
  Instruction plain = instruction;
  plain.op = instruction.op == Op::add_checked ? Op::add : instruction.op == Op::sub_checked ? Op::sub : Op::mul;
  plain.site = no_site;
  widen_arithmetic(plain);
  const Value result = spread(instruction.result());
  // A product is left to the original loop whenever it might overflow, which ordinary runs can meet.
  report.ends_early |= plain.op == Op::mul;
  bail_out_if(plain.op == Op::mul ? either(is_large(a), is_large(b))
                                  : less(both(differ(a, result), differ(b, plain.op == Op::add ? result : a)), i64(0)));
}

std::optional<Lanes> Widener::as_linear(const Instruction& instruction) {
  std::vector<Lanes> in;
  for (Value operand : instruction.operands)
    if (function()[in.emplace_back(lanes_of(operand)).value].lanes > 1) return std::nullopt;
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

void Widener::widen_arithmetic(const Instruction& instruction) {
  const Rep result = rep(instruction.result());
  const bool is_scalar =
      std::ranges::all_of(instruction.operands, [&](Value operand) { return is_uniform(lanes_of(operand)); });
  if (const std::optional<Lanes> linear = is_scalar ? std::nullopt : as_linear(instruction))
    return define(instruction.result(), *linear);
  if (result == Rep::ref ||
      (!is_scalar && (instruction.op == Op::range_length || instruction.op == Op::owners_overlap)))
    outcome_ = Outcome::impossible;

  Instruction twin = instruction;
  twin.flags &= ~exact;
  for (Value& operand : twin.operands) operand = spread(operand);
  if (const auto sum = std::ranges::find(recurrences_, &instruction, &Recurrence::link); sum != recurrences_.end()) {
    const Value term = twin.operands[instruction.operands[0] == sum->variable ? 1 : 0];
    const Value terms =
        select(both(predicate_, tail_), twin.op == Op::fsub ? emit(Op::fneg, {term}) : term, real_like(term, -0.0));
    report.has_ordered_sum = true;
    charge(3, 3.0 * choices_.lanes);
    return define(instruction.result(), {emit({.op = Op::reduce,
                                               .operands = {lanes_of(sum->variable).value, terms},
                                               .immediate = choices_.lanes,
                                               .text = "fadd"})});
  }
  const bool divides = (twin.op >= Op::udiv && twin.op <= Op::floor_mod) || twin.op == Op::range_length;
  const bool has_constant_divisor = divides && function().is_constant(twin.operands.back());
  if (divides && !has_constant_divisor)
    twin.operands.back() = select(eq(twin.operands.back(), integer_like(twin.operands.back(), 0)),
                                  integer_like(twin.operands.back(), 1), twin.operands.back());
  if (twin.op == Op::math && !is_scalar) {
    const std::optional<double> limit =
        runtime::vector_math_limit(twin.text, result == Rep::f32, machine_.vector_bytes);
    if (!limit)
      outcome_ = Outcome::impossible;
    else if (*limit != 0)
      bail_out_if(emit(Op::flt, {real_like(twin.operands[0], *limit), emit(Op::fabs, {twin.operands[0]})}));
    report.calls_math = true;
  }
  const unsigned per_register =
      machine_.vector_bytes /
      std::max(byte_size(result), twin.operands.empty() ? 1 : byte_size(rep(twin.operands.back())));
  const Cost cost = cost_of(twin, result, per_register, has_constant_divisor);
  charge(cost.scalar, is_scalar ? cost.scalar : cost.vector * std::max(1U, choices_.lanes / per_register));
  define(instruction.result(), {emit(std::move(twin), result)});
}

void Widener::widen_access(const Instruction& instruction) {
  const Access access = *access_of(function(), instruction);
  const Lanes address = lanes_of(access.address);
  const Value predicate =
      instruction.immediate == 1 ? both(predicate_, spread(instruction.operands.back())) : predicate_;
  if (is_uniform(address)) {
    if (access.is_store)
      outcome_ = Outcome::impossible;
    else if (const Value wanted = any(predicate); function().as_integer(wanted) == 1)
      define(instruction.result(), {load(access.rep, address.value, access.owner)});
    else
      define(instruction.result(),
             {emit({.op = Op::load_lanes, .operands = {address.value, access.owner, wanted}, .immediate = 1},
                   access.rep)});
    return charge(1, 1);
  }
  const Value mask = both(predicate, tail_);
  const bool is_packed = address.step && function().as_integer(address.step) == byte_size(access.rep);
  const double registers = std::max(1.0, 1.0 * choices_.lanes * byte_size(access.rep) / machine_.vector_bytes);
  const bool is_cheap = machine_.has_masks || function().is_constant(mask);
  charge(1, is_packed && is_cheap ? registers : (access.is_store ? 5.0 : 2.5) * choices_.lanes);
  if (byte_size(access.rep) < 4 && !(is_packed && is_cheap)) outcome_ = Outcome::impossible;
  std::vector<Value> operands{is_packed ? address.value : spread(address), access.owner, mask};
  if (!access.is_store)
    return define(instruction.result(),
                  {vector_op(is_packed ? Op::load_lanes : Op::gather, std::move(operands), access.rep)});
  operands.insert(operands.begin() + 2, spread(instruction.operands[2]));
  emit({.op = is_packed ? Op::store_lanes : Op::scatter, .operands = std::move(operands), .immediate = choices_.lanes});
  report.widest_item = std::max(report.widest_item, byte_size(access.rep));
  has_stored_ = true;
  // A later round of the inner loop could bail out after this store.
  if (weight_ > 1) outcome_ = Outcome::impossible;
}

} // namespace jitney::passes
