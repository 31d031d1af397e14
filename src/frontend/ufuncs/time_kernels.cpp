// The loops over datetimes and timedeltas that are emitted inline. NumPy has already brought them to one unit.

#include "frontend/conversion.h"
#include "frontend/numbers/arithmetic.h"
#include "frontend/times/time.h"
#include "frontend/ufuncs/loops.h"

#include <cmath>

namespace jitney::frontend {
namespace {

using ir::Op;
using Leaf = ir::Value;
using TimeKernel = std::function<Leaf(Emitter&, Args)>;

Leaf is_nat(Emitter& e, const Value& item) {
  return is_time(item.type) ? e.eq(item.leaf(), e.i64(not_a_time)) : e.i1(false);
}

Leaf any_nat(Emitter& e, Args x) { return e.either(is_nat(e, x.front()), is_nat(e, x.back())); }

Value count_of(const Value& time) { return {types::int64(), time.leaves}; }

TimeKernel propagating(Op op) {
  return [op](Emitter& e, Args x) {
    return e.select(any_nat(e, x), e.i64(not_a_time), e.emit(op, {x[0].leaf(), x[1].leaf()}));
  };
}

Leaf ratio(Emitter& e, Args x) {
  const Leaf quotient = e.emit(Op::fdiv, {as_double(e, count_of(x[0])), as_double(e, count_of(x[1]))});
  return e.select(any_nat(e, x), e.real_like(quotient, NAN), quotient);
}

Leaf sign(Emitter& e, Args x) { return e.max(e.min(x[0].leaf(), e.i64(1)), e.i64(-1)); }

/// A product with a float that is out of range is NaT.
Leaf product(Emitter& e, Args x) {
  if (!x[0].is(Kind::floating) && !x[1].is(Kind::floating)) return propagating(Op::mul)(e, x);
  auto real = [&](const Value& factor) { return as_double(e, is_time(factor.type) ? count_of(factor) : factor); };
  const Leaf exact = e.emit(Op::fmul, {real(x[0]), real(x[1])});
  const Leaf fits = e.emit(Op::flt, {e.emit(Op::fabs, {exact}), e.real_like(exact, 0x1p63)});
  return e.select(e.both(fits, e.negate(any_nat(e, x))), e.convert(Op::fptosi, exact, ir::Rep::i64), e.i64(not_a_time));
}

/// As NaT is the lowest integer and its own negative, several kernels need no test for it.
std::unordered_map<std::string_view, TimeKernel> make_table() {
  std::unordered_map<std::string_view, TimeKernel> table{
      {"absolute", [](Emitter& e, Args x) { return e.emit(Op::abs, {x[0].leaf()}); }},
      {"add", propagating(Op::add)},
      {"divide", ratio},
      {"fmax", [](Emitter& e, Args x) { return e.max(x[0].leaf(), x[1].leaf()); }},
      {"fmin",
       [](Emitter& e, Args x) {
         return e.select(any_nat(e, x), e.max(x[0].leaf(), x[1].leaf()), e.min(x[0].leaf(), x[1].leaf()));
       }},
      {"isfinite", [](Emitter& e, Args x) { return e.negate(any_nat(e, x)); }},
      {"isinf", [](Emitter& e, Args) { return e.i1(false); }},
      {"isnan", any_nat},
      {"isnat", any_nat},
      {"maximum", propagating(Op::smax)},
      {"minimum", [](Emitter& e, Args x) { return e.min(x[0].leaf(), x[1].leaf()); }},
      {"multiply", product},
      {"negative", [](Emitter& e, Args x) { return e.sub(e.i64(0), x[0].leaf()); }},
      {"positive", [](Emitter&, Args x) { return x[0].leaf(); }},
      {"sign", sign},
      {"subtract", propagating(Op::sub)},
  };
  for (int k = 0; k < comparison_count; ++k) {
    const auto op = static_cast<Comparison>(k);
    table[names_of(op).ufunc] = [op](Emitter& e, Args x) {
      return e.select(any_nat(e, x), e.i1(op == Comparison::not_equal),
                      scalar_compare(e, op, count_of(x[0]), count_of(x[1])).leaf());
    };
  }
  return table;
}

} // namespace

void find_time_kernel(UfuncLoop& loop) {
  static const auto& table = *new auto(make_table());
  const auto found = table.find(loop.name);
  if (found == table.end() || (loop.name == "divide" && !is_time(loop.inputs[1]))) return;
  // Newer versions of NumPy give the sign as a float, with NaN for NaT. Their own loop does that.
  if (loop.name == "sign" && !is_time(loop.outputs[0])) return;
  loop.can_fuse = true;
  loop.cost = loop.name == "divide" ? dear : 3 * cheap;
  loop.kernel = [&kernel = found->second, output = loop.outputs[0]](Emitter& e, Args items) {
    return Value{output, {kernel(e, items)}};
  };
}

} // namespace jitney::frontend
