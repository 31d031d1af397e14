#pragma once

#include "frontend/arrays/array.h"

namespace jitney::frontend {

/// What is written between the brackets, split at the commas.
std::vector<Value> index_parts(const Value& index);
bool is_integer_index(const Value& value);
bool is_ellipsis(const Value& value);

/// The view that integers, slices, None and `...` select. Nothing if the index has anything else in it.
std::optional<Array> view_by_index(Emitter& e, const Array& array, std::span<const Value> index);

/// The layout of a view whose strides may have become those of a contiguous array.
Layout layout_by_strides(const Emitter& e, const Array& view, Layout otherwise);

} // namespace jitney::frontend
