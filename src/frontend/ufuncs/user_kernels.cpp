// Calling, from compiled code, the ufuncs that `vectorize` and `guvectorize` made. Their kernels are inlined.

#include "frontend/arrays/copying.h"
#include "frontend/arrays/creation.h"
#include "frontend/conversion.h"
#include "frontend/iterators.h"
#include "frontend/library.h"
#include "frontend/ufuncs/loops.h"
#include "support/text.h"

#include <array>

namespace jitney::frontend {
namespace {

/// Emits the kernel into a function that is thrown away, to see what it does. Gives its cost if it only computes.
std::optional<unsigned> cost_if_pure(Emitter& e, const UfuncLoop& loop) {
  ir::Function scratch;
  Lessons lessons;
  Emitter probe(e.compiler, scratch, lessons);
  probe.context = {.options = e.context.options, .place = e.context.place, .key = e.context.key};
  probe.inlining = e.inlining;
  std::vector<Value> items;
  for (const Type& type : loop.inputs) {
    Value& item = items.emplace_back(Value{type});
    for (ir::Rep rep : type->leaves) item.leaves.push_back(scratch.add_parameter(0, rep));
  }
  probe.tentatively([&] { loop.kernel(probe, items); });
  if (probe.must_retry || !probe.refusals().empty()) return std::nullopt;
  unsigned cost = cheap;
  for (const ir::Block& block : scratch.blocks)
    for (ir::InstructionId id : block.instructions) {
      const ir::Instruction& instruction = scratch.instruction(id);
      const bool is_poll = instruction.op == ir::Op::poll;
      if (!is_poll && (instruction.effects() & (ir::writes | ir::raises | ir::allocates))) return std::nullopt;
      cost += is_poll || instruction.op == ir::Op::math || instruction.op == ir::Op::call_native ? dear : cheap;
    }
  return cost;
}

/// An operand of a generalized ufunc.
struct Operand {
  explicit Operand(Emitter& e, const std::vector<Value>& plan)
      : dtype(plan[0].type->items[0]), core(plan[1].items()), is_array(e.known_integer(plan[2]) == 1),
        is_writable(e.known_integer(plan[3]) == 1) {}

  Type dtype;
  /// The names of the last dimensions.
  std::vector<Value> core;
  /// How the kernel takes it.
  bool is_array;
  bool is_writable;
  Array array;

  [[nodiscard]] size_t loop_rank() const { return array.rank() - core.size(); }

  /// The kernel's argument at these indexes of the shape that is looped over.
  Value at(Emitter& e, Indexes indexes, const Shape& shape) const {
    Array view = array;
    for (size_t axis = 0, k = shape.size() - loop_rank(); k < shape.size(); ++axis, ++k)
      view.data = e.offset(view.data, e.emit(ir::Op::broadcast_index, {indexes[k], array.shape[axis], shape[k]}),
                           array.strides[axis]);
    view.shape.erase(view.shape.begin(), view.shape.end() - std::ssize(core));
    view.strides.erase(view.strides.begin(), view.strides.end() - std::ssize(core));
    view.is_writable = is_writable;
    if (loop_rank() > 0 && view.layout == Layout::fortran) view.layout = Layout::any;
    if (!is_array) return view.load(e, {});
    if (core.empty()) {
      view.shape = {e.i64(1)};
      view.strides = {e.i64(item_size(dtype))};
    }
    return view.value();
  }
};

using CoreExtents = std::map<std::string, ir::Value>;

void match_core(Emitter& e, const Operand& operand, const Shape& shape, CoreExtents& extents) {
  if (shape.size() < operand.core.size()) e.refuse("an operand has fewer dimensions than the ufunc's layout needs");
  for (size_t axis = shape.size() - operand.core.size(); const Value& name : operand.core) {
    const ir::Value extent = shape[axis++];
    const ir::Value first = extents.try_emplace(name.type->text, extent).first->second;
    e.check(e.eq(extent, first), "ValueError", "an operand has a mismatch in a core dimension: {0} is not {1}",
            {extent, first});
  }
}

/// The array that the kernel fills: `given` if there is one of the right dtype.
Array output_for(Emitter& e, const Operand& operand, const Value& given, Shape shape, const CoreExtents& extents) {
  for (const Value& name : operand.core) {
    if (!extents.contains(name.type->text)) e.refuse(cat("only an output can tell the dimension ", name.type->text));
    shape.push_back(extents.at(name.type->text));
  }
  if (!given.is_given()) return allocate_array(e, operand.dtype, shape);
  const Array out(given);
  out.require_writable(e);
  ir::Value fits = e.i1(out.rank() == shape.size());
  for (size_t axis = 0; axis < std::min(out.rank(), shape.size()); ++axis)
    fits = e.both(fits, e.eq(out.shape[axis], shape[axis]));
  e.check(fits, "ValueError", "an output does not have the shape that the operands broadcast to");
  return out.dtype == operand.dtype ? out : copy_array(e, cast_operand(e, given, operand.dtype), Layout::c);
}

const LibraryPart drivers([](Library& library) {
  library.add("jitney.core.ufunc_drivers.independent_steps", "count", [](Emitter& e, Args args) {
    return make_iterator(e, {as_index(e, args[0]), [](Emitter&, ir::Value step) { return int_value(step); },
                             ir::bounded | ir::independent | ir::disjoint});
  });
});

} // namespace

void find_user_kernel(Emitter& e, const Ufunc& ufunc, UfuncLoop& loop) {
  const Value function = evaluate(e, "jitney.core.ufunc_loops.kernel_of", {&ufunc.object, 1});
  if (!function.is_given()) return;
  loop.kernel = [function, output = loop.outputs[0]](Emitter& e, Args items) {
    const Value result = call(e, function, {{items.begin(), items.end()}});
    return result.is(Kind::never) ? e.placeholder(output) : cast_number(e, result, output);
  };
  const std::optional<unsigned> cost = cost_if_pure(e, loop);
  loop.can_fuse = cost.has_value();
  loop.cost = cost.value_or(dear);
}

Value call_generalized(Emitter& e, const Ufunc& ufunc, std::vector<Value> given) {
  given.resize(ufunc.inputs + ufunc.outputs, none_value());
  std::vector<Value> dtypes;
  for (Value& value : given) {
    const bool is_input = dtypes.size() < ufunc.inputs;
    if (is_input ? !is_array_like(value) : value.is_given() && !value.is(Kind::array)) return {};
    if (is_input) value = to_array(e, value);
    dtypes.push_back(value.is_given() ? Value{types::dtype(item_type(value))} : value);
  }
  const std::vector<Value> plan =
      evaluate(e, "jitney.core.ufuncs.plan_call", std::array{ufunc.object, tuple_value(dtypes)}).items();

  std::vector<Operand> operands;
  CoreExtents extents;
  Shape shape;
  for (const Value& value : given) {
    const Operand& operand = operands.emplace_back(e, plan[1 + operands.size()].items());
    if (!value.is_given()) continue;
    Shape own = Array(value).shape;
    match_core(e, operand, own, extents);
    own.resize(own.size() - operand.core.size());
    shape = broadcast_shapes(e, shape, own);
  }
  for (size_t k = ufunc.inputs; k < given.size(); ++k)
    operands[k].array = output_for(e, operands[k], given[k], shape, extents);
  for (size_t k = 0; k < ufunc.inputs; ++k) {
    Value input = to_array(e, cast_operand(e, given[k], operands[k].dtype));
    if (operands[k].is_writable && input != given[k]) e.refuse("a writable input must have the dtype of its signature");
    if (operands[k].is_writable) Array(input).require_writable(e);
    for (const Operand& output : std::span(operands).subspan(ufunc.inputs))
      if (!operands[k].is_writable) input = safe_from(e, input, output.array);
    operands[k].array = Array(input);
  }
  for_each_index(e, shape, Layout::c, [&](Indexes indexes) {
    Arguments arguments;
    for (const Operand& operand : operands) arguments.positional.push_back(operand.at(e, indexes, shape));
    call(e, plan[0], std::move(arguments));
  });

  std::vector<Value> results;
  for (size_t k = ufunc.inputs; k < given.size(); ++k) {
    const Value filled = operands[k].array.value();
    if (given[k].is_given() && filled != given[k]) store_output(e, given[k], filled);
    results.push_back(given[k].is_given() ? given[k] : as_plain_number(e, filled));
  }
  return results.size() == 1 ? results[0] : tuple_value(results);
}

} // namespace jitney::frontend
