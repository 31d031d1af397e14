// What compiled code asks of the interpreter while it runs.

#include "frontend/host.h"
#include "python/errors.h"
#include "python/values.h"
#include "runtime/natives.h"
#include "support/text.h"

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

bool call_host(const frontend::HostCall* call, uint64_t* slots) {
  return in_python([&] {
    nb::list positional;
    nb::dict keywords;
    const size_t first_keyword = call->arguments.size() - call->keywords.size();
    const uint64_t* next = slots;
    for (size_t k = 0; k < call->arguments.size(); next += call->arguments[k++]->leaves.size()) {
      if (k < first_keyword)
        positional.append(box(call->arguments[k], next));
      else
        keywords[string_of(call->keywords[k - first_keyword])] = box(call->arguments[k], next);
    }
    const nb::object result = handle_of(call->callee)(*positional, **keywords);
    if (call->result->kind == frontend::Kind::none) return;
    if (const Type given =
            call->result->kind == frontend::Kind::object ? call->result : type_of(result, Role::argument);
        !conversion_cost(given, call->result))
      throw nb::type_error(
          cat("compiled code expected ", describe(call->result), " from Python, but got ", describe(given)).c_str());
    unbox(result, call->result, slots);
  });
}
JITNEY_NATIVE(call_host);

bool error_matches(runtime::Error* error, PyObject* handled_class) {
  const Gil gil;
  PyObject* raised = handle_of(error->exception ? error->exception : error->failure.exception_class).ptr();
  if (!raised && !in_python([&] { raised = exception_of(*error).ptr(); })) runtime::take_error();
  return PyErr_GivenExceptionMatches(raised, handled_class) != 0;
}
JITNEY_NATIVE(error_matches);

} // namespace
} // namespace jitney::python
