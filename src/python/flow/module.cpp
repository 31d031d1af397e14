#include "bytecode/print.h"
#include "bytecode/verify.h"
#include "python/code_object.h"
#include "python/submodules.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

namespace jitney::python {
namespace {

void fill(nb::module_& module) {
  module.def("verify", [](nb::handle object) {
    const bytecode::Code code = read_code(object);
    bytecode::verify(bytecode::analyse_flow(code), code);
  });
}

const LazySubmodule submodule("flow", fill);

} // namespace
} // namespace jitney::python
