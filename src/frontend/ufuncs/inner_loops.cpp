// Calling the compiled inner loop of any ufunc.

#include "frontend/conversion.h"
#include "frontend/ufuncs/loops.h"

namespace jitney::frontend {
namespace {

Array on_the_stack(Emitter& e, const Type& dtype) {
  Array array;
  array.dtype = dtype;
  array.owner = e.zero(ir::Rep::ref);
  array.data = e.stack_slot(item_size(dtype));
  return array;
}

Array in_memory(Emitter& e, const Value& operand) {
  if (operand.is(Kind::array)) return Array(operand);
  Array array = on_the_stack(e, operand.type);
  array.store(e, {}, operand);
  return array;
}

/// The shape, then each array's address and its strides over that shape.
ir::Value lay_out_table(Emitter& e, const Shape& shape, std::span<const Array> arrays) {
  std::vector<ir::Value> entries = shape;
  for (const Array& array : arrays) {
    entries.push_back(array.data);
    entries.resize(entries.size() + shape.size() - array.rank(), e.i64(0));
    for (size_t axis = 0; axis < array.rank(); ++axis)
      entries.push_back(e.select(e.eq(array.shape[axis], e.i64(1)), e.i64(0), array.strides[axis]));
  }
  constexpr int64_t word = sizeof(int64_t);
  const ir::Value table = e.stack_slot(word * std::ssize(entries));
  for (int64_t k = 0; ir::Value entry : entries) e.store(e.offset(table, word * k++), e.zero(ir::Rep::ref), entry);
  return table;
}

} // namespace

void run_inner_loop(Emitter& e, const UfuncLoop& loop, const Shape& shape, std::span<const Array> arrays,
                    ir::Value flags) {
  std::vector<ir::Value> owners;
  for (const Array& array : arrays)
    if (!e.function().is_constant(array.owner)) owners.push_back(array.owner);
  const ir::Value ufunc = e.module_constant({std::make_shared<HostRef>(loop.ufunc), loop.ufunc.get()});
  std::vector arguments{ufunc, e.i64(loop.index), e.i64(std::ssize(shape)), lay_out_table(e, shape, arrays)};
  if (flags) arguments.push_back(flags);
  e.check_native(e.call_native(flags ? "watch_inner_loop" : "run_inner_loop", ir::Rep::i1, std::move(arguments),
                               ir::reads | ir::writes, owners));
}

std::vector<Value> call_inner_loop(Emitter& e, const UfuncLoop& loop, Args operands, ir::Value flags) {
  std::vector<Array> arrays;
  Shape shape;
  bool in_fortran_order = true;
  for (const Value& operand : operands) {
    const Array& array = arrays.emplace_back(in_memory(e, cast_operand(e, operand, loop.inputs[arrays.size()])));
    shape = broadcast_shapes(e, shape, array.shape);
    in_fortran_order &= array.rank() < 2 || array.layout == Layout::fortran;
  }
  for (const Type& dtype : loop.outputs)
    arrays.push_back(shape.empty() ? on_the_stack(e, dtype)
                                   : allocate_array(e, dtype, shape, in_fortran_order ? Layout::fortran : Layout::c));
  run_inner_loop(e, loop, shape, arrays, flags);
  std::vector<Value> results;
  for (const Array& array : std::span(arrays).subspan(operands.size()))
    results.push_back(shape.empty() ? array.load(e, {}) : array.value());
  return results;
}

} // namespace jitney::frontend
