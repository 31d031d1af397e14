// Functions with C's calling convention, and the constructors of C's types.

#include "frontend/compiler.h"
#include "frontend/foreign/foreign.h"
#include "jit/program.h"
#include "python/arrays.h"
#include "python/claims.h"
#include "python/errors.h"
#include "python/python_host.h"
#include "python/submodules.h"
#include "runtime/natives.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace jitney::python {
namespace {

/// C has no way to pass the pending error on.
void report_unraisable(const char* function_name) {
  const Gil gil;
  const nb::error_scope earlier;
  try {
    const nb::object place = string_of(function_name);
    raise_pending_error();
    PyErr_WriteUnraisable(place.ptr());
  } catch (...) {
    raise_current_exception();
    PyErr_WriteUnraisable(nullptr);
  }
}
JITNEY_NATIVE(report_unraisable);

/// A decorated function, compiled to be called from C.
class CEntry {
public:
  CEntry(nb::handle dispatcher, const std::vector<Type>& parameters) try {
    load_numpy();
    PythonHost host;
    frontend::Compiler compiler(host);
    const frontend::HostFunction& function = host.function(hold(dispatcher));
    result = compiler.specialize(function, *function.options, parameters).result;
    compiler.module().has_c_entry = true;
    program_ = std::make_unique<jit::Program>(std::move(compiler.module()), true, compiler.marks_lines);
  } catch (...) {
    raise_current_exception();
    throw nb::python_error();
  }

  Type result;

  /// Makes the machine code. Nothing tells when C code has dropped the address, so from now on it is never freed.
  uintptr_t address() {
    if (!published_) published_ = program_.release();
    const nb::gil_scoped_release released;
    return reinterpret_cast<uintptr_t>(published_->entry());
  }

  std::string llvm() { return (published_ ? *published_ : *program_).show(jit::Output::llvm); }

private:
  std::unique_ptr<jit::Program> program_;
  jit::Program* published_ = nullptr;
};

void fill(nb::module_& module) {
  nb::class_<CEntry>(module, "CEntry")
      .def(nb::init<nb::handle, std::vector<Type>>())
      .def_ro("result", &CEntry::result)
      .def("address", &CEntry::address)
      .def("llvm", &CEntry::llvm);
  module.def("pointer_type",
             [](std::vector<Type> pointee) { return frontend::pointer_family().make({.items = std::move(pointee)}); });
  module.def("function_type", [](std::vector<Type> result_and_parameters) {
    return frontend::c_function_family().make({.items = std::move(result_and_parameters)});
  });
  module.def("with_gil", [](const Type& function) {
    return frontend::c_function_family().make({.items = function->items, .parameter = 1});
  });
  module.def("ffi_type", [] { return frontend::ffi_family().make(); });
}

const LazySubmodule submodule("foreign", fill);

} // namespace
} // namespace jitney::python
