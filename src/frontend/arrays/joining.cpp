// `concatenate`, and the functions that give the blocks new axes first.

#include "frontend/arrays/axes.h"
#include "frontend/arrays/copying.h"
#include "frontend/arrays/creation.h"
#include "frontend/arrays/items.h"
#include "frontend/arrays/reshaping.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "frontend/iterators.h"
#include "frontend/operations.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

/// The arrays to be joined: written out, so that they may differ in type and be expressions, or in a sequence.
class Blocks {
public:
  Blocks(Emitter& e, const Value& sequence, bool flattened = false) : sequence_(sequence), flattened_(flattened) {
    const std::optional<std::vector<Value>> items = static_items(sequence);
    if (items && items->empty()) e.refuse("need at least one array to join");
    is_written_out_ = items.has_value();
    if (!items)
      e.check(truth(e, call_library(e, "builtins.len", {{sequence}})), "ValueError", "need at least one array to join");
    for (const Value& item : items ? *items : std::vector{get_item(e, sequence, int_value(e.i64(0)))}) {
      const Type& own = known_.emplace_back(prepared(e, item)).type->items[0];
      dtype = dtype ? common_item_type(e, dtype, own) : own;
    }
  }

  [[nodiscard]] Array first() const { return Array(known_[0]); }

  void for_each_block(Emitter& e, FunctionRef<void(const Value&)> body) const {
    if (!is_written_out_) return for_each(e, sequence_, [&](const Value& item) { body(prepared(e, item)); });
    for (const Value& block : known_) body(block);
  }

  Type dtype;

private:
  Value prepared(Emitter& e, const Value& item) const {
    return flattened_ ? raveled(e, to_array(e, item)) : to_array(e, item);
  }

  Value sequence_;
  bool flattened_;
  bool is_written_out_ = false;
  std::vector<Value> known_;
};

/// Gives the axes of length 1 to add to a block of some rank. They are taken from the result's view of the block
/// instead, so that a block that is an expression needs no buffer.
using NewAxes = FunctionRef<std::vector<ir::Value>(size_t rank)>;

Value join(Emitter& e, const Blocks& blocks, ir::Value axis, NewAxes new_axes, const Value& dtype,
           const Value& casting = {}) {
  auto shape_of = [&](Shape shape) {
    for (ir::Value added : new_axes(shape.size())) shape = with_new_entry(e, shape, added, e.i64(1));
    return shape;
  };
  const Shape first = shape_of(blocks.first().shape);
  if (first.empty()) e.refuse("zero-dimensional arrays cannot be concatenated");
  if (first.size() > max_rank) e.refuse(cat("an array may have at most ", max_rank, " dimensions"));
  const Shape across = without_entry(e, first, axis);
  Variable end(e, int_value(e.i64(0)));
  Layout layout = Layout::fortran;
  blocks.for_each_block(e, [&](const Value& block) {
    const Shape shape = shape_of(Array(block).shape);
    if (block.type->layout != Layout::fortran || block.type->rank != shape.size()) layout = Layout::c;
    if (shape.size() != first.size()) e.refuse("all the input arrays must have same number of dimensions");
    for (size_t k = 0; ir::Value extent : without_entry(e, shape, axis)) {
      e.check(e.eq(extent, across[k]), "ValueError",
              "all input arrays must have the same shape, except along the joined axis: got {0} and {1}",
              {across[k], extent});
      ++k;
    }
    end.set(checked(e, ir::Op::add_checked, {end.leaf(), entry_at(e, shape, axis)}));
  });
  const Array result =
      allocate_array(e, as_dtype(e, dtype, blocks.dtype), with_entry(e, first, axis, as_extent(e, end.leaf())), layout);
  if (!casting && is_number(result.dtype) && is_number(blocks.dtype) && result.dtype->kind < blocks.dtype->kind)
    e.refuse(cat("cannot cast ", describe(blocks.dtype), " to ", describe(result.dtype), " by the rule 'same_kind'"));
  end.set(e.i64(0));
  blocks.for_each_block(e, [&](const Value& block) {
    require_cast(e, block.type->items[0], result.dtype, casting);
    const ir::Value length = entry_at(e, shape_of(Array(block).shape), axis);
    Array part = section(e, result, axis, end.leaf(), length);
    const std::vector<ir::Value> added = new_axes(block.type->rank);
    for (size_t k = added.size(); k-- > 0;) part = without_axis(e, part, added[k]);
    copy_into(e, part, block);
    end.set(e.add(end.leaf(), length));
  });
  return result.value();
}

/// The arguments are arrays, axis, out, dtype and casting.
void refuse_casting_into(Emitter& e, Args args) {
  if (args[2].is_given() && args[4]) e.refuse("compiled code joins arrays with either out= or casting=, not both");
}

Value concatenate(Emitter& e, Args args) {
  refuse_casting_into(e, args);
  const Blocks blocks(e, args[0], args[1].is(Kind::none));
  const size_t rank = blocks.first().rank();
  const ir::Value axis = args[1].is_given() && rank > 0 ? axis_position(e, args[1], rank) : e.i64(0);
  return into(e, args[2], join(e, blocks, axis, [](size_t) { return std::vector<ir::Value>{}; }, args[3], args[4]));
}

Value stack(Emitter& e, Args args) {
  refuse_casting_into(e, args);
  const Blocks blocks(e, args[0]);
  const ir::Value axis = args[1] ? axis_position(e, args[1], blocks.first().rank() + 1) : e.i64(0);
  return into(e, args[2], join(e, blocks, axis, [&](size_t) { return std::vector{axis}; }, args[3], args[4]));
}

Value join_at_least(Emitter& e, const Blocks& blocks, size_t wanted, int64_t axis, const Value& dtype,
                    const Value& casting = {}) {
  return join(e, blocks, e.i64(axis), [&](size_t rank) { return axes_to_reach(e, rank, wanted); }, dtype, casting);
}

const LibraryPart joining([](Library& library) {
  library.add("numpy.concatenate", "arrays, axis=, out=, *, dtype=, casting=", concatenate);
  library.add("numpy.stack", "arrays, axis=, out=, *, dtype=, casting=", stack);
  library.add("numpy.hstack", "tup, *, dtype=, casting=", [](Emitter& e, Args args) {
    const Blocks blocks(e, args[0]);
    return join_at_least(e, blocks, 1, blocks.first().rank() > 1 ? 1 : 0, args[1], args[2]);
  });
  library.add("numpy.vstack", "tup, *, dtype=, casting=", [](Emitter& e, Args args) {
    return join_at_least(e, Blocks(e, args[0]), 2, 0, args[1], args[2]);
  });
  library.add("numpy.dstack", "tup",
              [](Emitter& e, Args args) { return join_at_least(e, Blocks(e, args[0]), 3, 2, {}); });
  library.add("numpy.column_stack", "tup", [](Emitter& e, Args args) {
    return join(e, Blocks(e, args[0]), e.i64(1),
                [&](size_t rank) { return rank == 1 ? std::vector{e.i64(1)} : axes_to_reach(e, rank, 2); }, {});
  });
});

} // namespace
} // namespace jitney::frontend
