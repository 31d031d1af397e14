// Matrices whose items depend on their side of a diagonal. They are expressions, and so fuse.

#include "frontend/arrays/creation.h"
#include "frontend/arrays/expression.h"
#include "frontend/conversion.h"

namespace jitney::frontend {
namespace {

ir::Value diagonal_number(Emitter& e, const Value& k) { return k ? as_index(e, k, "k") : e.i64(0); }

/// Which diagonal the item lies on, in the last two dimensions.
ir::Value diagonal_of(Emitter& e, Indexes indexes) {
  return e.emit(ir::Op::sub, {indexes.back(), indexes[indexes.size() - 2]}, ir::exact);
}

Value tri(Emitter& e, Args args) {
  auto extent = [&](const Value& length) { return as_extent(e, e.max(as_index(e, length, "a dimension"), e.i64(0))); };
  const Shape shape{extent(args[0]), extent(args[1].is_given() ? args[1] : args[0])};
  require_countable(e, shape);
  const Type dtype = as_dtype(e, args[3]);
  if (!is_number(dtype)) return {};
  return map(e, dtype, shape, {}, [dtype, k = diagonal_number(e, args[2])](Emitter& e, Indexes indexes) {
    return cast_number(e, bool_value(e.at_most(diagonal_of(e, indexes), k)), dtype);
  });
}

Value triangle(Emitter& e, Args args, bool is_lower) {
  const Reader given(e, args[0]);
  if (given.shape.empty() || !is_number(given.dtype)) return {};
  const Reader reader = given.shape.size() > 1 ? given : given.broadcast_to(e, {given.shape[0], given.shape[0]});
  return map(e, reader.dtype, reader.shape, {&reader, 1},
             [reader, is_lower, k = diagonal_number(e, args[1])](Emitter& e, Indexes indexes) {
               const ir::Value own = diagonal_of(e, indexes);
               return select_value(e, is_lower ? e.at_most(own, k) : e.at_most(k, own), reader(e, indexes),
                                   e.placeholder(reader.dtype));
             });
}

const LibraryPart triangles([](Library& library) {
  library.add("numpy.tri", "N, M=, k=, dtype=", tri);
  add_array_function(library, "tril", "m, k=", [](Emitter& e, Args args) { return triangle(e, args, true); });
  add_array_function(library, "triu", "m, k=", [](Emitter& e, Args args) { return triangle(e, args, false); });
});

} // namespace
} // namespace jitney::frontend
