#include "python/errors.h"

#include "frontend/limits.h"

#include <frameobject.h>

namespace jitney::python {
namespace {

/// Python itself shows only the first few of the frames that repeat.
constexpr uint32_t most_repeats_shown = 8;
constexpr size_t most_frames_shown = 1000;

/// Gives the pending Python exception a frame that only has a place.
void add_frame(const runtime::Location& place) {
  nb::object frame;
  {
    const nb::error_scope pending;
    const nb::object code = nb::steal(reinterpret_cast<PyObject*>(
        PyCode_NewEmpty(place.function->filename.c_str(), place.function->name.c_str(), place.position.line)));
    if (code)
      frame = nb::steal(reinterpret_cast<PyObject*>(
          PyFrame_New(PyThreadState_Get(), reinterpret_cast<PyCodeObject*>(code.ptr()), nb::dict().ptr(), nullptr)));
  }
  if (frame) PyTraceBack_Here(reinterpret_cast<PyFrameObject*>(frame.ptr()));
}

/// Moves the error's frames to its exception, and raises that.
void raise_with_traceback(runtime::Error& error) {
  const nb::object exception = exception_of(error);
  // PyErr_SetObject gives it the context of the Python code that made the call.
  if (exception.attr("__context__").is_none())
    PyErr_SetObject(exception.type().ptr(), exception.ptr());
  else
    PyErr_Restore(exception.type().inc_ref().ptr(), exception.inc_ref().ptr(),
                  PyException_GetTraceback(exception.ptr()));
  size_t shown = 0;
  for (const runtime::Error::Frame& frame : std::exchange(error.traceback, {}))
    for (uint32_t k = 0; k < std::min(frame.repeats, most_repeats_shown) && shown++ < most_frames_shown; ++k)
      for (uint32_t at = frame.location; at != runtime::no_location; at = frame.table->locations[at].caller)
        add_frame(frame.table->locations[at]);
}

void raise_typing_error(const frontend::CompileError& error) {
  nb::list places;
  for (const runtime::Location& place : error.details().places)
    places.append(nb::make_tuple(string_of(place.function->filename), string_of(place.function->name),
                                 place.position.line, place.position.end_line, place.position.column,
                                 place.position.end_column));
  const nb::object exception = import_name("jitney.core.errors.compile_error")(
      string_of(error.what()), string_of(error.details().advice), places);
  PyErr_SetObject(exception.type().ptr(), exception.ptr());
}

void translate_current_exception() {
  try {
    throw;
  } catch (const frontend::CompileError& error) {
    raise_typing_error(error);
  } catch (const frontend::LimitExceeded& error) {
    raise_typing_error({error.what(), *error.details});
  } catch (const nb::builtin_exception& error) {
    PyErr_SetString(error.type() == nb::exception_type::value_error ? PyExc_ValueError : PyExc_TypeError, error.what());
  } catch (const nb::python_error&) {
    throw;
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetObject(import_name("jitney.core.errors.InternalError").ptr(), string_of(error.what()).ptr());
  }
}

} // namespace

nb::object exception_class_of(const runtime::Failure& failure) {
  if (failure.exception_class) return nb::borrow(handle_of(failure.exception_class));
  return import_name(failure.name.find('.') == std::string::npos ? "builtins." + failure.name : failure.name);
}

nb::object exception_of(runtime::Error& error) {
  if (!error.exception) {
    const nb::object made = exception_class_of(error.failure);
    error.exception = hold(error.failure.message.empty() ? made() : made(string_of(error.failure.message)));
  }
  nb::object exception = nb::borrow(handle_of(error.exception));
  if (error.while_handling && exception.attr("__context__").is_none())
    exception.attr("__context__") = exception_of(*error.while_handling);
  return exception;
}

void raise_pending_error() {
  const runtime::Ref<runtime::Error> error = runtime::take_error();
  for (runtime::Error* earlier = error->while_handling.get(); earlier; earlier = earlier->while_handling.get()) {
    raise_with_traceback(*earlier);
    const nb::python_error raised;
    if (const nb::object traceback = raised.traceback())
      PyException_SetTraceback(raised.value().ptr(), traceback.ptr());
  }
  raise_with_traceback(*error);
}

void raise_current_exception() {
  try {
    translate_current_exception();
  } catch (nb::python_error& error) {
    error.restore();
  }
}

void set_error_from_current_exception() {
  raise_current_exception();
  const nb::python_error raised;
  runtime::Ref<runtime::Error> error(new runtime::Error);
  error->exception = hold(raised.value());
  runtime::set_error(std::move(error));
}

} // namespace jitney::python
