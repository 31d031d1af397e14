#include "frontend/linalg/gufunc.h"

#include "frontend/arrays/copying.h"
#include "frontend/arrays/creation.h"
#include "frontend/conversion.h"
#include "frontend/operations.h"
#include "frontend/reductions/reduce.h"
#include "support/text.h"

#include <bit>

namespace jitney::frontend {
namespace {

using ir::Rep;

void find_loop(Emitter& e, const std::string& name, std::span<const Array> operands, runtime::Gufunc& found) {
  std::vector<Frozen> query{{types::text(name)}};
  for (const Array& operand : operands) query.push_back({types::dtype(operand.dtype)});
  const HostRef find = e.host.attribute(e.host.import("jitney._core.gufunc_loops"), "find");
  const Frozen& addresses = e.host.freeze(e.host.evaluate(find, query));
  found.loop = std::bit_cast<runtime::Gufunc::Loop>(addresses.slots[0]);
  found.context = std::bit_cast<void*>(addresses.slots[1]);
}

/// Fills in the operands, and gives the extents of the core dimensions in the order that they first appear.
Shape read_signature(std::string_view signature, std::span<const Array> operands, runtime::Gufunc& described) {
  std::string letters;
  Shape extents;
  for (const Array& operand : operands) {
    const std::string_view core = signature.substr(0, signature.find_first_of(",-"));
    runtime::Gufunc::Operand& entry = described.operands.emplace_back();
    entry.item_size = item_size(operand.dtype);
    for (size_t axis = operand.rank() - core.size(); const char letter : core) {
      if (letters.find(letter) == std::string::npos) {
        letters += letter;
        extents.push_back(operand.shape[axis]);
      }
      entry.axes.push_back(1 + letters.find(letter));
      ++axis;
    }
    signature.remove_prefix(core.size());
    if (signature.starts_with("->")) described.input_count = described.operands.size();
    signature.remove_prefix(signature.starts_with("->") ? 2 : !signature.empty());
  }
  return extents;
}

/// Booleans, integers, floats and complex numbers each cast to their own kind and to the later ones.
bool casts_within_kind(const Type& from, const Type& to) {
  return is_number(to) && (from->kind < to->kind || (from->kind == to->kind && (to->is_signed || !from->is_signed)));
}

} // namespace

void run_gufunc(Emitter& e, const Gufunc& gufunc, std::span<const Array> operands) {
  auto described = std::make_shared<runtime::Gufunc>();
  described->shortcut = gufunc.shortcut;
  described->uses_blas = gufunc.uses_blas;
  described->failure = gufunc.failure;
  if (!gufunc.name.empty()) find_loop(e, gufunc.name, operands, *described);
  const Shape extents = read_signature(gufunc.signature, operands, *described);
  auto stack_rank = [&](size_t k) { return operands[k].rank() - described->operands[k].axes.size(); };
  const size_t rank = stack_rank(operands.size() - 1);

  std::vector<ir::Value> frame;
  std::vector<ir::Value> owners;
  for (const Array& operand : operands) {
    frame.push_back(operand.data);
    if (!e.function().is_constant(operand.owner)) owners.push_back(operand.owner);
  }
  // Stack axes are counted from the last, which is the one that the loop itself walks.
  auto extent_of = [&](size_t back) { return back < rank ? operands.back().shape[rank - 1 - back] : e.i64(1); };
  auto add_strides = [&](size_t back) {
    for (size_t k = 0; k < operands.size(); ++k) {
      const size_t axis = stack_rank(k) - 1 - back;
      frame.push_back(back < stack_rank(k)
                          ? stretched_stride(e, operands[k].shape[axis], operands[k].strides[axis], extent_of(back))
                          : e.i64(0));
    }
  };
  frame.push_back(extent_of(0));
  frame.insert(frame.end(), extents.begin(), extents.end());
  add_strides(0);
  for (size_t k = 0; k < operands.size(); ++k)
    for (ir::Value stride : std::span(operands[k].strides).subspan(stack_rank(k))) frame.push_back(stride);
  described->extent_count = 1 + extents.size();
  described->stride_count = frame.size() - operands.size() - described->extent_count;
  described->outer_rank = rank - (rank > 0);
  for (size_t back = described->outer_rank; back > 0; --back) {
    frame.push_back(extent_of(back));
    add_strides(back);
  }

  e.check_native(e.call_native("run_gufunc", Rep::i1, {e.module_constant(std::move(described)), stack_table(e, frame)},
                               ir::reads | ir::writes, owners));
}

Array scalar_operand(Emitter& e, const Value& number) {
  Array operand;
  operand.dtype = number.type;
  operand.owner = e.zero(Rep::ref);
  operand.data = e.stack_slot(item_size(number.type));
  operand.store(e, {}, number);
  return operand;
}

Value numeric_operand(Emitter& e, const Value& value) {
  const Value operand = is_array_like(value) ? as_operand(e, value) : Value{};
  return operand && is_number(item_type_of(operand)) ? operand : Value{};
}

Type item_type_of(const Value& operand) { return operand.is(Kind::array) ? operand.type->items[0] : operand.type; }

Shape shape_of(const Value& operand) { return operand.is(Kind::array) ? Array(operand).shape : Shape{}; }

Value converted(Emitter& e, const Value& operand, const Type& dtype) {
  if (!operand.is(Kind::array)) return cast_number(e, operand, dtype);
  return item_type_of(operand) == dtype ? operand : call_method(e, operand, "astype", {{{types::dtype(dtype)}}});
}

Value as_result(Emitter& e, const Array& array) { return array.rank() == 0 ? array.load(e, {}) : array.value(); }

Value deliver_safely(Emitter& e, const Value& result, const Value& out) {
  if (out.is(Kind::array) && !casts_within_kind(item_type_of(result), item_type_of(out)))
    e.refuse(cat("cannot store a result of ", describe(item_type_of(result)), " in ", describe(out.type)),
             "Give out= an array of the result's dtype.");
  return deliver(e, result, out);
}

ir::Value stretched_stride(Emitter& e, ir::Value extent, ir::Value stride, ir::Value target) {
  return extent == target ? stride : e.select(e.eq(extent, target), stride, e.i64(0));
}

} // namespace jitney::frontend
