#include "ir/fold.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace jitney::ir {
namespace {

using Wide = __int128;

uint64_t zero_extended(int64_t bits, Rep rep) {
  return static_cast<uint64_t>(bits) & (UINT64_MAX >> (64 - bit_width(rep)));
}

Wide floor_quotient(Wide a, Wide b) { return (a / b) - (a % b != 0 && (a < 0) != (b < 0)); }

std::optional<int64_t> checked_result(const Instruction& instruction, int64_t a, int64_t b) {
  const bool as_unsigned = (instruction.flags & is_unsigned) != 0;
  const Wide x = as_unsigned ? Wide{static_cast<uint64_t>(a)} : Wide{a};
  Wide y = as_unsigned ? Wide{static_cast<uint64_t>(b)} : Wide{b};
  Wide result = 0;
  if (instruction.op == Op::shl_checked) y = Wide{1} << std::clamp<int64_t>(b, 0, 64);
  if (instruction.op == Op::add_checked)
    result = x + y;
  else if (instruction.op == Op::sub_checked)
    result = x - y;
  else if (__builtin_mul_overflow(x, y, &result))
    return std::nullopt;
  if (as_unsigned ? result < 0 || result > UINT64_MAX : result < INT64_MIN || result > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(result);
}

std::optional<int64_t> evaluate_integers(const Function& function, const Instruction& instruction) {
  const Rep rep = function.rep(instruction.operands[0]);
  auto at = [&](size_t k) { return k < instruction.operands.size() ? function[instruction.operands[k]].bits : 0; };
  const int64_t a = at(0);
  const int64_t b = at(1);
  const uint64_t ua = zero_extended(a, rep);
  const uint64_t ub = zero_extended(b, rep);
  switch (instruction.op) {
  case Op::add: return ua + ub;
  case Op::sub: return ua - ub;
  case Op::mul: return ua * ub;
  case Op::bit_and: return a & b;
  case Op::bit_or: return a | b;
  case Op::bit_xor: return a ^ b;
  case Op::shl: return ua << (ub & 63);
  case Op::lshr: return ua >> (ub & 63);
  case Op::ashr: return a >> (ub & 63);
  case Op::smin: return std::min(a, b);
  case Op::smax: return std::max(a, b);
  case Op::umin: return std::min(ua, ub);
  case Op::umax: return std::max(ua, ub);
  case Op::abs: return a < 0 ? -ua : ua;
  case Op::udiv: return b == 0 ? 0 : ua / ub;
  case Op::urem: return b == 0 ? 0 : ua % ub;
  case Op::floor_div: return b == 0 ? 0 : static_cast<int64_t>(floor_quotient(a, b));
  case Op::floor_mod: return b == 0 ? 0 : static_cast<int64_t>(a - (floor_quotient(a, b) * b));
  case Op::add_checked:
  case Op::sub_checked:
  case Op::mul_checked:
  case Op::shl_checked: return checked_result(instruction, a, b);
  case Op::sign_checked: return a < 0 ? std::nullopt : std::optional(a);
  case Op::eq: return a == b;
  case Op::ne: return a != b;
  case Op::slt: return a < b;
  case Op::sle: return a <= b;
  case Op::ult: return ua < ub;
  case Op::ule: return ua <= ub;
  case Op::sext: return rep == Rep::i1 ? -a : a;
  case Op::low_bits:
  case Op::trunc: return a;
  case Op::zext: return ua;
  case Op::wrap_index: return a < 0 ? ua + ub : ua;
  case Op::range_item: return ua + (static_cast<uint64_t>(at(2)) * at(3));
  case Op::range_length:
    if (at(2) == 0) return 0;
    return static_cast<int64_t>(std::clamp<Wide>(-floor_quotient(Wide{a} - b, at(2)), 0, INT64_MAX));
  default: return std::nullopt;
  }
}

// A double holds the exact result of these operations on floats closely enough that rounding twice is harmless.
Value evaluate_floats(Function& function, const Instruction& instruction, Rep rep) {
  const double a = *function.as_real(instruction.operands.front());
  const double b = function.as_real(instruction.operands.back()).value_or(0);
  switch (instruction.op) {
  case Op::fadd: return function.real(rep, a + b);
  case Op::fsub: return function.real(rep, a - b);
  case Op::fmul: return function.real(rep, a * b);
  case Op::fdiv: return function.real(rep, a / b);
  case Op::fneg: return function.real(rep, -a);
  case Op::fabs: return function.real(rep, std::fabs(a));
  case Op::sqrt: return function.real(rep, std::sqrt(a));
  case Op::floor: return function.real(rep, std::floor(a));
  case Op::ceil: return function.real(rep, std::ceil(a));
  case Op::ftrunc: return function.real(rep, std::trunc(a));
  case Op::fconvert: return function.real(rep, a);
  case Op::feq: return function.constant(rep, a == b);
  case Op::fne: return function.constant(rep, a != b);
  case Op::flt: return function.constant(rep, a < b);
  case Op::fle: return function.constant(rep, a <= b);
  case Op::fptosi: return std::fabs(a) < 0x1p63 ? function.constant(rep, static_cast<int64_t>(a)) : Value{};
  default: return {};
  }
}

template <class Integer>
Value integer_to_float(Function& function, Integer value, Rep rep) {
  return function.real(rep, rep == Rep::f32 ? static_cast<float>(value) : static_cast<double>(value));
}

Value evaluate(Function& function, const Instruction& instruction, Rep rep) {
  const Value first = instruction.operands[0];
  if (is_float(function.rep(first))) return evaluate_floats(function, instruction, rep);
  if (instruction.op == Op::sitofp) return integer_to_float(function, function[first].bits, rep);
  if (instruction.op == Op::uitofp)
    return integer_to_float(function, zero_extended(function[first].bits, function.rep(first)), rep);
  const std::optional<int64_t> bits = evaluate_integers(function, instruction);
  return bits ? function.constant(rep, *bits) : Value{};
}

bool is_commutative(Op op) {
  switch (op) {
  case Op::add:
  case Op::mul:
  case Op::add_checked:
  case Op::mul_checked:
  case Op::bit_and:
  case Op::bit_or:
  case Op::bit_xor:
  case Op::smin:
  case Op::smax:
  case Op::umin:
  case Op::umax:
  case Op::eq:
  case Op::ne: return true;
  default: return false;
  }
}

Value with_equal_operands(Function& function, Op op, Value operand, Rep rep) {
  switch (op) {
  case Op::bit_and:
  case Op::bit_or:
  case Op::smin:
  case Op::smax:
  case Op::umin:
  case Op::umax: return operand;
  case Op::sub:
  case Op::bit_xor:
  case Op::ne:
  case Op::slt:
  case Op::ult: return function.constant(rep, 0);
  case Op::eq:
  case Op::sle:
  case Op::ule: return function.constant(rep, 1);
  default: return {};
  }
}

Value with_constant_right(Function& function, const Instruction& instruction, Rep rep) {
  const Value left = instruction.operands[0];
  const Value right = instruction.operands[1];
  const int64_t constant = function[right].bits;
  const bool all_ones = constant == (rep == Rep::i1 ? 1 : -1);
  switch (instruction.op) {
  case Op::add:
  case Op::sub:
  case Op::add_checked:
  case Op::sub_checked:
  case Op::shl:
  case Op::shl_checked:
  case Op::lshr:
  case Op::ashr: return constant == 0 ? left : Value{};
  case Op::mul:
  case Op::mul_checked: return constant == 1 ? left : constant == 0 ? right : Value{};
  case Op::udiv:
  case Op::floor_div: return constant == 1 ? left : Value{};
  case Op::bit_and: return all_ones ? left : constant == 0 ? right : Value{};
  case Op::bit_or: return constant == 0 ? left : all_ones ? right : Value{};
  case Op::bit_xor:
    if (const Instruction* inner = function.definition(left, Op::bit_xor); inner && inner->operands[1] == right)
      return inner->operands[0];
    return constant == 0 ? left : Value{};
  case Op::smax: return constant <= 0 && function[left].is_extent ? left : Value{};
  case Op::ne:
    if (const Instruction* inner = function.definition(left, Op::zext);
        inner && constant == 0 && function.rep(inner->operands[0]) == Rep::i1)
      return inner->operands[0];
    return {};
  default: return {};
  }
}

/// Whether `whole` is `part`, or was broadcast from it.
bool takes_in(const Function& function, Value whole, Value part, int depth = 4) {
  if (whole == part) return true;
  const Instruction* broadcast = depth > 0 ? function.definition(whole, Op::broadcast) : nullptr;
  return broadcast && std::ranges::any_of(broadcast->operands,
                                          [&](Value operand) { return takes_in(function, operand, part, depth - 1); });
}

/// Whether `fastmath` lets `(x - y) + y` be `x`.
bool may_cancel(const Instruction& instruction) {
  return (instruction.flags & allow_reassociation) != 0 && (instruction.flags & no_signed_zeros) != 0;
}

Value fold_special(Function& function, const Instruction& instruction, Rep rep) {
  const std::vector<Value>& operands = instruction.operands;
  auto is = [&](size_t k, int64_t value) { return function.as_integer(operands[k]) == value; };
  switch (instruction.op) {
  case Op::select:
    if (function.is_constant(operands[0])) return operands[is(0, 1) ? 1 : 2];
    if (rep == Rep::i1 && is(1, 1) && is(2, 0)) return operands[0];
    // `x == c ? y : x` is x when y is x, and so is `x == c ? c : x`.
    if (const Instruction* test = function.definition(operands[0], Op::eq);
        test && test->operands[0] == operands[2] && test->operands[1] == operands[1])
      return operands[2];
    return operands[1] == operands[2] ? operands[1] : Value{};
  case Op::fadd:
    for (size_t k : {0, 1})
      if (const Instruction* difference = function.definition(operands[k], Op::fsub);
          difference && difference->operands[1] == operands[1 - k] && may_cancel(instruction) &&
          may_cancel(*difference))
        return difference->operands[0];
    return {};
  case Op::offset: return is(1, 0) || is(2, 0) ? operands[0] : Value{};
  case Op::wrap_index:
    return function.as_integer(operands[0]).value_or(-1) >= 0 || function[operands[0]].is_extent ? operands[0]
                                                                                                 : Value{};
  case Op::extent: return function.is_constant(operands[0]) || function[operands[0]].is_extent ? operands[0] : Value{};
  case Op::broadcast:
    if (is(1, 1) || takes_in(function, operands[0], operands[1])) return operands[0];
    return is(0, 1) || takes_in(function, operands[1], operands[0]) ? operands[1] : Value{};
  case Op::any_lane: return function[operands[0]].lanes == 1 ? operands[0] : Value{};
  case Op::owners_overlap: return operands[0] == operands[1] ? function.constant(rep, 1) : Value{};
  case Op::broadcast_index:
    if (is(0, 0) || operands[1] == operands[2]) return operands[0];
    // As in `a += b`: stretched to a shape that it has a part in, and back.
    if (const Instruction* inner = function.definition(operands[0], Op::broadcast_index);
        inner && inner->operands[2] == operands[1] && takes_in(function, inner->operands[1], operands[1]))
      return inner->operands[0];
    if (function.is_constant(operands[1])) return is(1, 1) ? function.constant(rep, 0) : operands[0];
    return {};
  case Op::range_length: return is(0, 0) && is(2, 1) && function[operands[1]].is_extent ? operands[1] : Value{};
  case Op::range_item: return is(0, 0) && is(2, 1) ? operands[3] : is(3, 0) ? operands[0] : Value{};
  case Op::trunc:
    if (const Instruction* inner = function.definition(operands[0]);
        inner && (inner->op == Op::sext || inner->op == Op::zext) && function.rep(inner->operands[0]) == rep)
      return inner->operands[0];
    return {};
  case Op::fconvert:
    if (const Instruction* inner = function.definition(operands[0], Op::fconvert); inner && rep == Rep::f32)
      return inner->operands[0];
    return {};
  default: return {};
  }
}

/// Division by a power of two is a shift or a mask for integers, and an exact multiplication for floats.
void reduce_division(Function& function, Instruction& instruction, Rep rep) {
  Value& divisor = instruction.operands[1];
  if (const std::optional<double> real = function.as_real(divisor)) {
    int exponent = 0;
    if (instruction.op != Op::fdiv || std::fabs(std::frexp(*real, &exponent)) != 0.5 || std::abs(exponent) > 100)
      return;
    instruction.op = Op::fmul;
    divisor = function.real(rep, 1 / *real);
    return;
  }
  const int64_t value = function[divisor].bits;
  if (value <= 0 || !std::has_single_bit(static_cast<uint64_t>(value))) return;
  if (instruction.op == Op::floor_mod || instruction.op == Op::urem) {
    instruction.op = Op::bit_and;
    divisor = function.constant(rep, value - 1);
  } else if (instruction.op == Op::floor_div || instruction.op == Op::udiv) {
    instruction.op = instruction.op == Op::udiv ? Op::lshr : Op::ashr;
    divisor = function.constant(rep, std::countr_zero(static_cast<uint64_t>(value)));
  }
}

} // namespace

Value fold(Function& function, Instruction& instruction, Rep rep) {
  std::vector<Value>& operands = instruction.operands;
  if (operands.empty() || info(instruction.op).operands.ends_with('*')) return {};
  if (Value value = fold_special(function, instruction, rep)) return value;
  if (instruction.op >= Op::reduce && instruction.op <= Op::last_lane) return {};
  if (std::ranges::all_of(operands, [&](Value operand) { return function.is_constant(operand); }))
    return evaluate(function, instruction, rep);
  if (operands.size() != 2) return {};
  if (operands[0] == operands[1]) return with_equal_operands(function, instruction.op, operands[0], rep);
  if (is_commutative(instruction.op) && function.is_constant(operands[0])) std::swap(operands[0], operands[1]);
  if (!function.is_constant(operands[1])) return {};
  reduce_division(function, instruction, rep);
  return with_constant_right(function, instruction, rep);
}

bool always_passes(const Function& function, const Instruction& instruction) {
  if (instruction.op == Op::check) return function.as_integer(instruction.operands[0]) == 1;
  if (instruction.op != Op::check_bounds) return false;
  const std::optional<int64_t> index = function.as_integer(instruction.operands[0]);
  const std::optional<int64_t> extent = function.as_integer(instruction.operands[1]);
  return index && extent && *index >= 0 && *index < *extent;
}

} // namespace jitney::ir
