#pragma once

#include <nanobind/nanobind.h>

namespace jitney::python {

/// Binds `Dominance(successors, entry)`: the dominators, post-dominators, frontiers and loops of a numbered graph.
void bind_dominance(nanobind::module_& module);

} // namespace jitney::python
