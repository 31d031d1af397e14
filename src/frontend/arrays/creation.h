#pragma once

#include "frontend/arrays/array.h"
#include "frontend/library.h"

namespace jitney::frontend {

/// Whether NumPy would make an array of it: an array, an item of one, or a sequence.
bool is_array_like(const Value& value);
/// `np.asarray(value)`, but with a choice of dtype for `[]`.
Value to_array(Emitter& e, const Value& value, const Type& dtype_if_empty = types::float64());

/// Adds "numpy.NAME". The implementation gets its first argument as an array.
void add_array_function(Library& library, const std::string& name, const char* parameters,
                        const Implementation& implementation);
/// The same, and also "ndarray.NAME".
void add_array_method(Library& library, const std::string& name, const char* parameters,
                      const Implementation& implementation);

/// For a view that may have more items than memory could hold. Raises ValueError if they are too many to count.
void require_countable(Emitter& e, Indexes shape);

} // namespace jitney::frontend
