// What compiled code asks of the interpreter while it runs.

#include "frontend/host.h"
#include "python/arrays.h"
#include "python/classes/declared.h"
#include "python/errors.h"
#include "python/values.h"
#include "runtime/natives.h"
#include "support/text.h"

#include <unordered_map>

extern "C" const void* jitney_signal_flag();

namespace jitney::python {
namespace {

const runtime::Native signal_flag("signal_flag", jitney_signal_flag());

/// Runs with the GIL. False, with the error pending, if it throws.
template <class Work>
bool in_python(const Work& work) {
  const Gil gil;
  try {
    work();
    return true;
  } catch (...) {
    set_error_from_current_exception();
    return false;
  }
}

/// Called when a signal is waiting or the stack has reached its limit, which is null outside recursion.
bool attend_to_interrupt(const char* stack_limit) {
  if (static_cast<const char*>(__builtin_frame_address(0)) <= stack_limit) {
    runtime::set_error("RecursionError", "maximum recursion depth exceeded");
    return false;
  }
  return in_python([] {
    // Only the main thread runs handlers, so another one must let it have the GIL.
    {
      const nb::gil_scoped_release pause;
    }
    if (Py_MakePendingCalls() < 0) throw nb::python_error();
  });
}
JITNEY_NATIVE(attend_to_interrupt);

int64_t enter_python_api() { return PyGILState_Ensure(); }
JITNEY_NATIVE(enter_python_api);

/// Passes on the exception that the C function has set, if any.
bool leave_python_api(int64_t state) {
  const bool succeeded = in_python([] {
    if (PyErr_Occurred()) throw nb::python_error();
  });
  PyGILState_Release(static_cast<PyGILState_STATE>(state));
  return succeeded;
}
JITNEY_NATIVE(leave_python_api);

/// Without a callee, gives the only argument.
nb::object call_with_leaves(const frontend::HostCall& call, const uint64_t* slots) {
  const auto positional = static_cast<Py_ssize_t>(call.arguments.size() - call.keywords.size());
  if (!call.callee) return box(call.arguments[0], slots);
  const nb::object arguments = own(PyTuple_New(positional));
  const nb::object keywords = call.keywords.empty() ? nb::object() : nb::dict();
  for (Py_ssize_t k = 0; k < std::ssize(call.arguments); slots += call.arguments[k++]->leaves.size()) {
    if (k < positional)
      PyTuple_SET_ITEM(arguments.ptr(), k, box(call.arguments[k], slots).release().ptr());
    else
      keywords[string_of(call.keywords[k - positional])] = box(call.arguments[k], slots);
  }
  return own(PyObject_Call(handle_of(call.callee).ptr(), arguments.ptr(), keywords.ptr()));
}

/// Names the first part of the result that does not fit.
[[noreturn]] void reject(nb::handle result, const Type& expected) {
  if (expected->kind == frontend::Kind::error) throw nb::type_error("exceptions must derive from BaseException");
  if (expected->kind == frontend::Kind::tuple && PyTuple_Check(result.ptr()))
    for (size_t k = 0; k < std::min(nb::len(result), expected->items.size()); ++k)
      if (!converts_to(nb::object(result[k]), expected->items[k])) reject(nb::object(result[k]), expected->items[k]);
  const std::string given =
      is_array(result) ? describe(type_of(result, Role::argument)) : text_of(result.type().attr("__name__"));
  throw nb::type_error(cat("compiled code expected ", describe(expected), " from Python, but got ", given).c_str());
}

bool call_host(const frontend::HostCall* call, uint64_t* slots) {
  return in_python([&] {
    const nb::object result = call_with_leaves(*call, slots);
    if (call->result->kind == frontend::Kind::none) return;
    if (!converts_to(result, call->result)) reject(result, call->result);
    unbox(result, call->result, slots);
  });
}
JITNEY_NATIVE(call_host);

/// Needs the GIL only the first time that a thread meets the name of a built-in exception.
bool error_matches(const runtime::Error* error, PyTypeObject* handled_class) {
  auto derives = [&](nb::handle raised) {
    return raised && PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(raised.ptr()), handled_class) != 0;
  };
  if (error->exception) return derives(handle_of(error->exception).type());
  if (error->failure.exception_class) return derives(handle_of(error->failure.exception_class));
  thread_local std::unordered_map<std::string, nb::handle> classes;
  nb::handle& known = classes[error->failure.name];
  if (!known && !in_python([&] { known = exception_class_of(error->failure).release(); })) runtime::take_error();
  return derives(known);
}
JITNEY_NATIVE(error_matches);

} // namespace
} // namespace jitney::python
