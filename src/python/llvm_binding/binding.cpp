#include "python/llvm_binding/binding.h"

#include "python/submodules.h"
#include "toolkit/context.h"
#include "toolkit/errors.h"

namespace jitney::python::binding {
namespace {

thread_local bool gil_released = false;
PyObject* closed_handle_error = nullptr;

/// Throws the exception again unless it is the toolkit's.
void translate(const std::exception_ptr& exception, void*) {
  try {
    std::rethrow_exception(exception);
  } catch (const toolkit::ClosedError& error) {
    PyErr_SetString(closed_handle_error, error.what());
  } catch (const toolkit::Error& error) {
    PyErr_SetObject(PyExc_RuntimeError, to_str(error.what()).ptr());
  }
}

void fill(nb::module_& module) {
  toolkit::Context::wait_for = [](std::recursive_mutex& mutex) { without_gil([&] { mutex.lock(); }); };

  // Programs written for llvmlite catch the error that ctypes gives for a closed handle.
  const nb::tuple bases =
      nb::make_tuple(nb::module_::import_("ctypes").attr("ArgumentError"), nb::handle(PyExc_RuntimeError));
  closed_handle_error =
      PyErr_NewExceptionWithDoc("jitney.llvm.binding.ClosedHandleError",
                                "A handle was used after it or its target was closed.", bases.ptr(), nullptr);
  module.attr("ClosedHandleError") = nb::handle(closed_handle_error);
  nb::register_exception_translator(translate);

  add_object_ref(module);
  add_type_ref(module);
  add_value_ref(module);
  add_modules(module);
  add_targets(module);
  add_execution(module);
}

const LazySubmodule submodule("llvm_binding", fill);

} // namespace

WithoutGil::WithoutGil() : thread_(std::exchange(gil_released, true) ? nullptr : PyEval_SaveThread()) {}

WithoutGil::~WithoutGil() {
  if (!thread_) return;
  PyEval_RestoreThread(thread_);
  gil_released = false;
}

PyObject* raise_current_exception() noexcept {
  try {
    translate(std::current_exception(), nullptr);
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::invalid_argument& error) {
    PyErr_SetString(PyExc_ValueError, error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

} // namespace jitney::python::binding
