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
      {"multiply", propagating(Op::mul)},
      {"negative", [](Emitter& e, Args x) { return e.sub(e.i64(0), x[0].leaf()); }},
      {"positive", [](Emitter&, Args x) { return x[0].leaf(); }},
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
  const bool has_float = loop.inputs.front()->kind == Kind::floating || loop.inputs.back()->kind == Kind::floating;
  if (found == table.end() || has_float || (loop.name == "divide" && !is_time(loop.inputs[1]))) return;
  loop.can_fuse = true;
  loop.cost = loop.name == "divide" ? dear : 3 * cheap;
  loop.kernel = [&kernel = found->second, output = loop.outputs[0]](Emitter& e, Args items) {
    return Value{output, {kernel(e, items)}};
  };
}

} // namespace jitney::frontend
