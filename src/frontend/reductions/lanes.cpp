#include "frontend/reductions/lanes.h"

#include "frontend/arrays/axes.h"
#include "frontend/arrays/copying.h"
#include "frontend/records/fixed_string.h"
#include "frontend/reductions/reduce.h"
#include "frontend/times/time.h"
#include "runtime/ordering.h"
#include "support/text.h"

#include <array>

namespace jitney::frontend {
namespace {

int64_t item_kind(Emitter& e, const Type& dtype) {
  using enum runtime::ItemKind;
  auto by_width = [&](runtime::ItemKind narrowest, unsigned bits) {
    return static_cast<int64_t>(narrowest) + std::countr_zero(dtype->bits / bits);
  };
  if (is_time(dtype)) return static_cast<int64_t>(runtime::ItemKind::time);
  if (is_fixed_string(dtype)) return static_cast<int64_t>(dtype->text == "U" ? text : bytes);
  switch (dtype->kind) {
  case Kind::boolean: return static_cast<int64_t>(boolean);
  case Kind::integer: return by_width(dtype->is_signed ? int8 : uint8, 8);
  case Kind::floating: return by_width(float16, 16);
  case Kind::complex: return by_width(complex64, 64);
  default: e.refuse(cat("compiled code cannot sort arrays of ", describe(dtype)));
  }
}

} // namespace

ir::Value describe_lanes(Emitter& e, const Type& dtype, ir::Value outer, ir::Value length, ir::Value inner) {
  return stack_table(e, std::array{e.i64(item_kind(e, dtype)), e.i64(item_size(dtype)), outer, length, inner});
}

ir::Value describe_lanes(Emitter& e, const Array& array, ir::Value axis) {
  ir::Value before = e.i64(1);
  ir::Value after = e.i64(1);
  for (int64_t k = 0; ir::Value extent : array.shape) {
    before = e.mul(before, e.select(e.less(e.i64(k), axis), extent, e.i64(1)));
    after = e.mul(after, e.select(e.less(axis, e.i64(k++)), extent, e.i64(1)));
  }
  if (array.layout == Layout::fortran) std::swap(before, after);
  return describe_lanes(e, array.dtype, before, entry_at(e, array.shape, axis), after);
}

void call_routine(Emitter& e, const char* name, std::vector<ir::Value> arguments, std::initializer_list<Array> arrays) {
  std::vector<ir::Value> owners;
  for (const Array& array : arrays) owners.push_back(array.owner);
  e.check_native(e.call_native(name, ir::Rep::i1, std::move(arguments), ir::reads | ir::writes, owners));
}

Array scratch_array(Emitter& e, const Type& dtype, const Shape& shape) {
  if (!shape.empty()) return allocate_array(e, dtype, shape);
  Array array;
  array.dtype = dtype;
  array.layout = Layout::c;
  array.owner = e.zero(ir::Rep::ref);
  array.data = e.stack_slot(item_size(dtype));
  return array;
}

Array scratch_copy(Emitter& e, const Value& value, const Type& dtype) {
  const Value operand = as_operand(e, value);
  Array copy = scratch_array(e, dtype, operand.is(Kind::array) ? Array(operand).shape : Shape{});
  assign(e, copy, operand);
  return copy;
}

} // namespace jitney::frontend
