// Finds the inner loops of NumPy's generalised ufuncs, and runs them without the GIL.

#include "python/errors.h"
#include "python/numpy_api.h"
#include "python/submodules.h"
#include "runtime/gufunc.h"
#include "runtime/natives.h"

#define NO_IMPORT_UFUNC
#include <nanobind/stl/string.h>
#include <numpy/ufuncobject.h>

#include <cerrno>

namespace jitney::python {
namespace {

/// The addresses of the loop for exactly these dtypes, and of its context.
nb::tuple find_loop(const std::string& name, const nb::args& dtypes) {
  const nb::object object = import_name(name);
  if (nb::isinstance(object, import_name("numpy.ufunc"))) {
    const auto* ufunc = reinterpret_cast<const PyUFuncObject*>(object.ptr());
    const char* types = ufunc->types;
    for (int loop = 0; loop < ufunc->ntypes; ++loop, types += ufunc->nargs) {
      bool matches = std::cmp_equal(ufunc->nargs, dtypes.size()) && ufunc->functions[loop];
      for (int k = 0; matches && k < ufunc->nargs; ++k) matches = types[k] == nb::cast<int>(dtypes[k].attr("num"));
      if (matches)
        return nb::make_tuple(reinterpret_cast<intptr_t>(ufunc->functions[loop]),
                              reinterpret_cast<intptr_t>(ufunc->data ? ufunc->data[loop] : nullptr));
    }
  }
  throw nb::type_error((name + " has no inner loop for these dtypes in this version of NumPy").c_str());
}

const LazySubmodule submodule("gufunc_loops", [](nb::module_& module) { module.def("find", find_loop); });

/// Only this thread writes the field, so it can be read without the GIL.
bool has_exception(const PyThreadState& thread) {
#if PY_VERSION_HEX >= 0x030C0000
  return thread.current_exception != nullptr;
#else
  return thread.curexc_type != nullptr;
#endif
}

/// A loop that runs out of memory, or whose LAPACK routine objects, takes the GIL and sets a Python exception.
bool run_gufunc(const runtime::Gufunc* gufunc, const int64_t* frame) {
  errno = 0;
  const bool succeeded = gufunc->run(frame);
  const PyThreadState* thread = PyGILState_GetThisThreadState();
  // On a thread that Python does not know, that exception is gone by now.
  if (!thread && errno == ENOMEM) {
    runtime::set_error("MemoryError", "Unable to allocate a work array");
    return false;
  }
  if (!thread || !has_exception(*thread)) return succeeded;
  const Gil gil;
  try {
    throw nb::python_error();
  } catch (...) {
    set_error_from_current_exception();
  }
  return false;
}
JITNEY_NATIVE(run_gufunc);

} // namespace
} // namespace jitney::python
