#include "frontend/arrays/copying.h"

#include "frontend/operations.h"

#include <algorithm>
#include <array>

namespace jitney::frontend {
namespace {

bool is_unbuilt(const Emitter& e, const Array& array) { return e.expressions.contains(array.data.id); }

} // namespace

ir::Value stack_table(Emitter& e, Indexes entries) {
  constexpr int64_t width = sizeof(int64_t);
  const ir::Value table = e.stack_slot(width * std::max<int64_t>(std::ssize(entries), 1));
  for (int64_t k = 0; ir::Value entry : entries) e.store(e.offset(table, width * k++), e.zero(ir::Rep::ref), entry);
  return table;
}

ir::Value table_entry(Emitter& e, ir::Value table, size_t position) {
  return e.load(ir::Rep::i64, e.offset(table, static_cast<int64_t>(sizeof(int64_t) * position)), e.zero(ir::Rep::ref));
}

void copy_into(Emitter& e, const Array& target, const Value& source) {
  if (!source.is(Kind::array)) return assign(e, target, source);
  const Array from(source);
  const bool has_fixed_size =
      std::ranges::all_of(from.shape, [&](ir::Value extent) { return e.function().is_constant(extent); });
  if (from.dtype != target.dtype || has_fixed_size || is_unbuilt(e, from)) {
    Array same_shape = target;
    same_shape.shape = from.shape;
    return assign(e, same_shape, source);
  }
  const ir::Value size = e.i64(item_size(from.dtype));
  const std::array owners{target.owner, from.owner};
  if (from.layout != Layout::any && from.layout == target.layout) {
    e.call_native("move_bytes", {}, {target.data, from.data, e.mul(size_of(e, from.shape), size)},
                  ir::reads | ir::writes, owners);
    return;
  }
  std::vector<ir::Value> axes;
  for (size_t k = 0; k < from.rank(); ++k) axes.insert(axes.end(), {from.shape[k], target.strides[k], from.strides[k]});
  e.call_native("copy_items", {}, {target.data, from.data, stack_table(e, axes), e.i64(std::ssize(from.shape)), size},
                ir::reads | ir::writes, owners);
}

Array duplicate(Emitter& e, const Value& array, Layout layout) {
  Array copy = allocate_array(e, array.type->items[0], Array(array).shape, layout);
  copy_into(e, copy, array);
  return copy;
}

Value into(Emitter& e, const Value& out, const Value& result) {
  if (!out.is_given()) return result;
  if (!out.is(Kind::array) || out.type->rank != result.type->rank)
    e.refuse("out= must be an array of the result's rank");
  for (size_t k = 0; k < out.type->rank; ++k)
    e.check(e.eq(Array(out).shape[k], Array(result).shape[k]), "ValueError", "Output array is the wrong shape");
  call_library(e, "numpy.copyto", {{out, result}});
  return out;
}

Value safe_from(Emitter& e, const Value& operand, const Array& target, bool in_step) {
  if (!operand.is(Kind::array)) return operand;
  ir::Value in_danger = e.i1(false);
  for (Source source : Reader(e, operand).sources) {
    source.is_pointwise &= in_step;
    in_danger = e.either(in_danger, interferes(e, target, source));
  }
  if (in_danger == e.i1(false)) return operand;
  auto copy = [&] { return duplicate(e, operand, operand.type->layout).value(); };
  if (is_unbuilt(e, Array(operand))) return copy();
  return e.choose(e.negate(in_danger), [&] { return operand; }, copy, ir::likely);
}

} // namespace jitney::frontend
