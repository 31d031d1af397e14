#pragma once

#include "frontend/arrays/expression.h"

namespace jitney::frontend {

/// As `broadcast_shapes`, but raises IndexError.
Shape broadcast_indexes(Emitter& e, const Shape& first, const Shape& second);

/// Raises IndexError if any of the integers is not an index into the extent, unless the condition holds or the user
/// has turned checks off. `axis` names the axis in the message.
void check_positions(Emitter& e, const Reader& positions, ir::Value extent, const std::string& axis, ir::Value unless);

/// As `map`, for items that lie at checked positions. If each item has positions of its own and the result gets a
/// buffer, the loop that fills it calls `check_item`. Otherwise `check_all` comes first, as an expression cannot raise.
Value map_checked(Emitter& e, const Type& dtype, const Shape& shape, std::span<const Reader> inputs, Element element,
                  bool has_own_positions, FunctionRef<void(Indexes)> check_item, FunctionRef<void()> check_all,
                  unsigned cost = cheap);
/// The same check as `check_positions`, for one of them.
void check_position(Emitter& e, const Value& index, ir::Value extent, const std::string& axis);

/// The position that a checked index means.
ir::Value wrapped_position(Emitter& e, const Value& index, ir::Value extent);

/// A 1-d array of the items at the indexes where the mask is true, in C order. It has no branch, so `item` is emitted
/// for all indexes.
Value compress(Emitter& e, const Reader& mask, const Type& dtype, FunctionRef<Value(Indexes)> item);

/// Replaces each item that the index selects, once for each time that it is selected. `update` gets the item and, if
/// there are `values`, the one that broadcasts to it.
void update_items(Emitter& e, const Array& array, const Value& index, const Value& values,
                  FunctionRef<Value(std::span<const Value>)> update);

/// As `safe_from`, for the "indexes" or the "values" of `target[indexes] = values`. Where they overlap the target, it
/// raises if the installed NumPy is one whose result then depends on the order of its stores.
Value scatter_operand(Emitter& e, const Value& operand, const Array& target, const char* role);

} // namespace jitney::frontend
