#include "python/submodules.h"

#include <nanobind/stl/string.h>

namespace nb = nanobind;

NB_MODULE(_core, module) {
  nb::set_leak_warnings(false);
  module.def("__getattr__", [core = nb::handle(module)](const std::string& name) {
    return jitney::python::LazySubmodule::load(nb::borrow<nb::module_>(core), name);
  });
}
