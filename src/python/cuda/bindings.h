#pragma once

// The parts of `jitney._core.cuda`.

#include "python/objects.h"

namespace jitney::python::cuda {

void bind_devices(nb::module_& module);
void bind_arrays(nb::module_& module);
void bind_dlpack(nb::module_& module);
void bind_kernels(nb::module_& module);

} // namespace jitney::python::cuda
