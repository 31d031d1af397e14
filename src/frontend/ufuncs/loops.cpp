// Choosing a ufunc's loop, and applying it to items.

#include "frontend/ufuncs/loops.h"

#include "frontend/conversion.h"
#include "frontend/times/time.h"
#include "support/text.h"

#include <array>

namespace jitney::frontend {
namespace {

size_t count_of(Emitter& e, const Value& ufunc, const char* attribute) {
  return e.known_integer(e.constant(e.host.attribute(ufunc.type->object, attribute))).value_or(0);
}

/// A weak type is shown to Python as a number, and any other as its dtype.
Value shown(Emitter& e, const Type& type) {
  if (!type) return none_value();
  const bool is_weak = is_number(type) && type->kind != Kind::boolean &&
                       (type->origin == Origin::python || (type->origin == Origin::widened && !is_integral(type)));
  return is_weak ? e.placeholder(type) : Value{types::dtype(type)};
}

Value shown(Emitter& e, const std::vector<Type>& types) {
  std::vector<Value> items;
  items.reserve(types.size());
  for (const Type& type : types) items.push_back(shown(e, type));
  return tuple_value(items);
}

} // namespace

Ufunc::Ufunc(Emitter& e, const Value& constant)
    : object(constant), name(constant.type->text.starts_with("numpy.") ? constant.type->text.substr(6) : ""),
      inputs(count_of(e, constant, "nin")), outputs(count_of(e, constant, "nout")) {}

Ufunc::Ufunc(Emitter& e, const std::string& numpy_name) : Ufunc(e, e.constant(e.host.import("numpy." + numpy_name))) {}

UfuncLoop resolve_loop(Emitter& e, const Ufunc& ufunc, const LoopRequest& request) {
  std::vector<Type> outputs = request.outputs;
  outputs.resize(ufunc.outputs);
  const std::vector<Value> answer =
      evaluate(e, "jitney.core.ufunc_loops.resolve",
               std::array{ufunc.object, shown(e, request.inputs), shown(e, outputs), shown(e, request.dtype),
                          Value{types::text(request.casting)}, bool_value(e.i1(request.is_reduction))})
          .items();
  UfuncLoop loop{
      .name = ufunc.name, .ufunc = ufunc.object.type->object, .index = e.known_integer(answer[1]).value_or(0)};
  for (const Value& dtype : answer[0].items()) {
    if (!dtype.is(Kind::dtype))
      e.refuse(cat(describe(ufunc.object.type), " needs a dtype here that compiled code does not support"));
    (loop.inputs.size() < ufunc.inputs ? loop.inputs : loop.outputs).push_back(dtype.type->items[0]);
  }
  if (answer[2].is_given()) e.check(e.i1(false), "TypeError", answer[2].type->text);
  if (ufunc.name.empty())
    find_user_kernel(e, ufunc, loop);
  else if (is_time(loop.inputs.front()) || is_time(loop.inputs.back()))
    find_time_kernel(loop);
  else
    find_kernel(loop);
  if (!loop.kernel && loop.index < 0)
    e.refuse(cat(describe(ufunc.object.type), " has no inner loop for these types that compiled code can call"));
  return loop;
}

UfuncLoop find_loop(Emitter& e, const std::string& name, const std::vector<Type>& items) {
  return resolve_loop(e, Ufunc(e, name), {.inputs = items});
}

Value UfuncLoop::operator()(Emitter& e, std::span<const Value> items) const {
  std::vector<Value> converted;
  converted.reserve(items.size());
  for (const Value& item : items) converted.push_back(cast_number(e, item, inputs[converted.size()]));
  if (kernel) return kernel(e, converted);
  const std::vector<Value> results = call_inner_loop(e, *this, converted);
  return results.size() == 1 ? results[0] : tuple_value(results);
}

Value UfuncLoop::operator()(Emitter& e, const Value& a, const Value& b) const { return (*this)(e, std::array{a, b}); }

} // namespace jitney::frontend
