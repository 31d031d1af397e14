// CPython has no public way to ask whether a signal is waiting that is cheap enough for a loop, so compiled code reads
// the flag that CPython's own handler sets. The internal headers give its place, and they need C.

#define Py_BUILD_CORE_MODULE 1
#include <Python.h>
#include <internal/pycore_runtime.h>

const void* jitney_signal_flag(void) {
#if PY_VERSION_HEX >= 0x030C0000
  return &_PyRuntime.signals.is_tripped;
#else
  return &_PyRuntime.ceval.signals_pending;
#endif
}
