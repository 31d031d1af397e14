#pragma once

#include "frontend/emitter.h"

namespace jitney::frontend {

using Shape = std::vector<ir::Value>;
using Indexes = std::span<const ir::Value>;

/// An array value, taken apart.
struct Array {
  Array() = default;
  explicit Array(const Value& value);

  Type dtype;
  Layout layout = Layout::any;
  bool is_writable = true;
  ir::Value owner;
  ir::Value data;
  Shape shape;
  /// In bytes.
  std::vector<ir::Value> strides;

  [[nodiscard]] Value value() const;
  [[nodiscard]] size_t rank() const { return shape.size(); }
  /// Nothing is checked.
  [[nodiscard]] ir::Value address(Emitter& e, Indexes indexes) const;
  [[nodiscard]] Value load(Emitter& e, Indexes indexes) const;
  /// `item` has the array's dtype.
  void store(Emitter& e, Indexes indexes, const Value& item) const;
  /// Raises ValueError for an array that is read-only.
  void require_writable(Emitter& e) const;
};

Value load_item(Emitter& e, const Type& dtype, ir::Value address, ir::Value owner);
void store_item(Emitter& e, const Value& item, ir::Value address, ir::Value owner);

/// How many items an array of this shape has.
ir::Value size_of(Emitter& e, Indexes shape);
std::vector<ir::Value> contiguous_strides(Emitter& e, const Type& dtype, Indexes shape, Layout layout);

/// An i64 as a dimension. Raises ValueError if it is negative or too large.
ir::Value as_extent(Emitter& e, ir::Value length);
/// Notes that a computed value cannot be other than a valid dimension. Only for new values.
ir::Value known_extent(Emitter& e, ir::Value length);
/// The dimensions that an integer, a tuple or a list display gives, checked.
Shape as_shape(Emitter& e, const Value& shape);
/// The item type that a `dtype=` argument means; no type if it means none.
Type find_dtype(Emitter& e, const Value& dtype);
/// As `find_dtype`, but refuses. Gives `otherwise` for None or an absent argument.
Type as_dtype(Emitter& e, const Value& dtype, const Type& otherwise = types::float64());
/// The layout that an `order=` argument asks for. `like` answers for 'A' and 'K'.
Layout as_layout(Emitter& e, const Value& order, Layout otherwise, Layout like = Layout::c);

/// The dimensions are valid extents. Layout::any gives C order.
Array allocate_array(Emitter& e, const Type& dtype, Shape shape, Layout layout = Layout::c, bool zeroed = false);

/// Nested loops over all indexes, in the order that suits the layout. `flags` are for the innermost loop.
void for_each_index(Emitter& e, Indexes shape, Layout layout, FunctionRef<void(Indexes)> body, uint16_t flags = 0);

} // namespace jitney::frontend
