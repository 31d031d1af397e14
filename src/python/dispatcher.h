#pragma once

#include "python/objects.h"

#include <vector>

namespace jitney::python {

/// Adds the class `Dispatcher`, which jitney.core.dispatcher derives from, and the functions that look inside one.
void bind_dispatcher(nb::module_& module);

bool is_dispatcher(nb::handle object);

/// For each named parameter of a Python function; null where there is none.
std::vector<nb::object> default_values(nb::handle function);

} // namespace jitney::python
