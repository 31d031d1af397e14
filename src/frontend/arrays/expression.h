#pragma once

// Array expressions, and their fusion.
//
// `map` emits no loop. It gives an array whose buffer is `unbuilt`, and remembers how to compute each item. A Reader
// of that array computes the items where they are wanted. Any other use of the array reaches the unbuilt buffer, which
// the compiler notices at the end: it then tries again, and this time `map` fills a real buffer at that place.

#include "frontend/arrays/array.h"

#include <functional>

namespace jitney::frontend {

/// Emits the item at the indexes. It may be called later and several times, so it captures by value and never raises.
using Element = std::function<Value(Emitter&, Indexes)>;

/// About how many simple instructions an item takes. What is dear is never computed twice.
enum Cost : unsigned { free_cost = 0, cheap = 1, dear = 32 };

/// Memory that an expression reads.
struct Source {
  Array view;
  /// Each item of the expression reads only the view's item at the same indexes.
  bool is_pointwise = true;
};

/// Reads the items of an array, or repeats a number as if it were a 0-d array. Make it outside the loops that use it,
/// and write nothing that it may read in between.
class Reader {
public:
  Reader(Emitter& e, const Value& operand);

  /// Reads as if stretched to the shape, which it is known to broadcast to.
  [[nodiscard]] Reader broadcast_to(Emitter& e, const Shape& target) const;
  /// Says that items will be read more than once, so that an expression that is dear gets a buffer.
  void expect_rereading(Emitter& e) const;

  Value operator()(Emitter& e, Indexes indexes) const { return (*element_)(e, indexes); }

  Type dtype;
  Shape shape;
  Layout layout = Layout::any;
  unsigned cost = free_cost;
  std::vector<Source> sources;

private:
  std::shared_ptr<const Element> element_;
  /// Of the expression that it computes, if it does.
  std::optional<uint64_t> key_;
};

struct MapOptions {
  Layout layout = Layout::c;
  /// Of `element` itself, without its inputs.
  unsigned cost = cheap;
  /// It reads its inputs only at its own indexes.
  bool is_pointwise = true;
};

/// A new array with the items that `element` gives. `inputs` are the readers that it uses.
Value map(Emitter& e, const Type& dtype, const Shape& shape, std::span<const Reader> inputs, Element element,
          MapOptions options = {});

/// The shape that the two broadcast to; raises ValueError if they do not.
Shape broadcast_shapes(Emitter& e, const Shape& a, const Shape& b);

using Kernel = std::function<Value(Emitter&, std::span<const Value> items)>;

/// Applies the kernel to the broadcast operands. Gives a number if none of them has a dimension.
Value elementwise(Emitter& e, const Type& dtype, std::span<const Value> operands, Kernel kernel, unsigned cost = cheap);

/// A new array with the same items, in a buffer of its own.
Array copy_array(Emitter& e, const Value& array, Layout layout);

/// `target[...] = source`: broadcasts, converts, and reads all of the source as it was before.
void assign(Emitter& e, const Array& target, const Value& source);

} // namespace jitney::frontend
