#pragma once

// The loops of every reduction and running total. They read their input through a Reader, so an expression fuses into
// them, and they walk it in the order of its layout.

#include "frontend/arrays/expression.h"
#include "frontend/reductions/axes.h"

namespace jitney::frontend {

using Accumulators = std::vector<Value>;

/// How many items become one. Its functions may be called later and several times, so they capture by value and never
/// raise.
struct Fold {
  struct Item {
    Value value;
    /// False for an item that `where` leaves out.
    ir::Value is_included;
    /// Among the items that are folded together, in C order.
    ir::Value position;
  };

  /// Of the result.
  Type dtype;
  Accumulators start;
  std::function<Accumulators(Emitter&, const Accumulators&, const Item&)> step;
  /// Null if the only accumulator is the result. `count` is of all items, included or not.
  std::function<Value(Emitter&, const Accumulators&, ir::Value count)> finish;
  /// The items must come in C order.
  bool is_ordered = false;
  /// The accumulators are sums from zero. Long runs are summed in blocks, which keeps rounding errors small.
  bool sums_in_blocks = false;
  /// If there is one: whether no further item can change the result. It is asked between blocks.
  std::function<ir::Value(Emitter&, const Accumulators&)> is_settled;
  /// If there is one: the index of the only item in a row that can change the accumulators. The items are then stored
  /// a block at a time, by a loop that vectorises, and only that one takes a step. None may be left out.
  std::function<ir::Value(Emitter&, const Array& row)> find_decisive;
  /// If there is one: the text of the ValueError for having no items.
  std::string empty_error;
  /// If there is one: an equivalent that is faster where the accumulators are kept in memory.
  std::shared_ptr<const Fold> in_memory;
};

struct Reduction {
  /// An array or a number.
  Value operand;
  Axes axes;
  bool keeps_dimensions = false;
  /// Booleans that broadcast to the operand; absent for all items.
  Value where;
};

/// Gives a scalar if the result has no dimensions.
Value reduce(Emitter& e, const Reduction& reduction, const Fold& fold);

using Combine = FunctionRef<Value(const Value& so_far, const Value& item)>;

/// The running totals along an axis, or along all items in C order if `axis` is None or absent. Items are cast to
/// `dtype`. Each run begins with its first item, or with `identity` if there is one, which makes a faster loop.
Value scan(Emitter& e, const Value& operand, const Value& axis, const Type& dtype, const Value& identity,
           Combine combine);

/// An array or a number as it is; an array of anything else that NumPy takes for one.
Value as_operand(Emitter& e, const Value& value);

/// A 1-d view if the operand is contiguous in memory, so that one long loop walks it; otherwise the operand itself.
Value flatten_if_contiguous(Emitter& e, const Value& operand, bool needs_c_order);

/// The result; or, if `out` is given, that array with the result in it. Their shapes must be the same.
Value deliver(Emitter& e, const Value& result, const Value& out);

} // namespace jitney::frontend
