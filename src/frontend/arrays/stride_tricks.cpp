// Views whose strides are made up: diagonals, sliding windows and `as_strided`.

#include "frontend/arrays/axes.h"
#include "frontend/arrays/copying.h"
#include "frontend/arrays/creation.h"
#include "frontend/conversion.h"
#include "frontend/displays.h"
#include "support/text.h"

#include <array>

namespace jitney::frontend {
namespace {

bool constant_truth(Emitter& e, const Value& flag, bool otherwise) {
  if (flag && !e.known_integer(flag)) e.refuse("writeable= must be a constant");
  return flag ? e.known_integer(flag) != 0 : otherwise;
}

Value diagonal(Emitter& e, Args args) {
  const Array array(args[0]);
  if (array.rank() < 2) e.refuse("a diagonal needs an array of at least two dimensions");
  const ir::Value offset = args[1] ? as_index(e, args[1], "the offset") : e.i64(0);
  const ir::Value rows = args[2] ? axis_position(e, args[2], array.rank()) : e.i64(0);
  const ir::Value columns = args[3] ? axis_position(e, args[3], array.rank()) : e.i64(1);
  e.check(e.ne(rows, columns), "ValueError", "axis1 and axis2 cannot be the same");
  const ir::Value height = entry_at(e, array.shape, rows);
  const ir::Value width = entry_at(e, array.shape, columns);
  const ir::Value first_row = e.sub(e.i64(0), e.max(e.min(offset, e.i64(0)), e.sub(e.i64(0), height)));
  const ir::Value first_column = e.min(e.max(offset, e.i64(0)), width);
  Array view = without_axis(e, without_axis(e, array, e.max(rows, columns)), e.min(rows, columns));
  view.data = e.offset(e.offset(array.data, first_row, entry_at(e, array.strides, rows)), first_column,
                       entry_at(e, array.strides, columns));
  view.shape.push_back(known_extent(e, e.min(e.sub(height, first_row), e.sub(width, first_column))));
  view.strides.push_back(e.add(entry_at(e, array.strides, rows), entry_at(e, array.strides, columns)));
  view.layout = Layout::any;
  view.is_writable = false;
  return view.value();
}

Value sliding_window_view(Emitter& e, Args args) {
  Array view(to_array(e, args[0]));
  const size_t rank = view.rank();
  const Shape window = as_shape(e, args[1]);
  std::vector<ir::Value> axes;
  if (args[2].is_given())
    for (const Value& axis : static_items(args[2]).value_or(std::vector{args[2]}))
      axes.push_back(axis_position(e, axis, rank));
  else
    while (axes.size() < rank) axes.push_back(e.i64(std::ssize(axes)));
  if (axes.size() != window.size()) e.refuse("window_shape needs one length for each axis");
  if (rank + window.size() > max_rank) e.refuse(cat("an array may have at most ", max_rank, " dimensions"));
  for (size_t k = 0; k < window.size(); ++k) {
    const ir::Value extent = entry_at(e, view.shape, axes[k]);
    e.check(e.at_most(window[k], extent), "ValueError", "window shape cannot be larger than input array shape");
    view.shape = with_entry(e, view.shape, axes[k], as_extent(e, e.add(e.sub(extent, window[k]), e.i64(1))));
    view.shape.push_back(window[k]);
    view.strides.push_back(entry_at(e, view.strides, axes[k]));
  }
  require_countable(e, view.shape);
  view.layout = Layout::any;
  view.is_writable &= constant_truth(e, args[3], false);
  return view.value();
}

/// Tests of overlap rely on every view staying inside its owner's bytes, so this checks that.
Value as_strided(Emitter& e, Args args) {
  Array view(to_array(e, args[0]));
  const bool was_packed = view.layout == Layout::c;
  if (args[1].is_given()) view.shape = as_shape(e, args[1]);
  if (args[2].is_given()) {
    view.strides.clear();
    for (const Value& stride : spread_items(e, args[2])) view.strides.push_back(as_index(e, stride, "a stride"));
  } else if (was_packed) {
    view.strides = contiguous_strides(e, view.dtype, view.shape, Layout::c);
  }
  if (view.strides.size() != view.rank()) e.refuse("as_strided() needs one stride for each dimension");
  require_countable(e, view.shape);
  std::vector<ir::Value> axes;
  for (size_t k = 0; k < view.rank(); ++k) axes.insert(axes.end(), {view.shape[k], view.strides[k]});
  e.check_limit(e.call_native("owner_holds_view", ir::Rep::i1,
                              {view.owner, view.data, stack_table(e, axes), e.i64(std::ssize(view.shape)),
                               e.i64(item_size(view.dtype))},
                              ir::reads),
                "ValueError", "as_strided() reaches outside the memory of the array that compiled code was given");
  view.layout = Layout::any;
  view.is_writable &= constant_truth(e, args[3], true);
  return view.value();
}

const LibraryPart stride_tricks([](Library& library) {
  add_array_method(library, "diagonal", "a, offset=, axis1=, axis2=", diagonal);
  library.add("numpy.lib.stride_tricks.as_strided", "x, shape=, strides=, *, writeable=", as_strided);
  library.add("numpy.lib.stride_tricks.sliding_window_view",
              "x, window_shape, axis=, *, writeable=", sliding_window_view);
});

} // namespace
} // namespace jitney::frontend
