#pragma once

// What stands in for the GIL in a free-threaded CPython. In any other, all of it comes to nothing.

#include <Python.h>

namespace jitney::python {

#ifdef Py_GIL_DISABLED
inline constexpr bool is_free_threaded = true;

/// For a scope, keeps out every other thread that asks for the same. It needs an attached thread, and nests. Like the
/// GIL, it is given up whenever the thread detaches or blocks, so it cannot deadlock.
class Exclusive {
public:
  Exclusive() { PyCriticalSection_BeginMutex(&section_, &mutex); }
  Exclusive(const Exclusive&) = delete;
  Exclusive& operator=(const Exclusive&) = delete;
  ~Exclusive() { PyCriticalSection_End(&section_); }

private:
  static inline PyMutex mutex{};
  PyCriticalSection section_{};
};

/// Gives a pointer to the object that does not keep it alive. Its destructor must clear that, under Exclusive.
inline void* point_weakly_at(PyObject* object) {
  PyUnstable_EnableTryIncRef(object);
  return object;
}

/// Under Exclusive: a new reference, or null if there is no object or it is on its way out.
inline PyObject* follow_weak_pointer(void* pointer) {
  auto* object = static_cast<PyObject*>(pointer);
  return object && PyUnstable_TryIncRef(object) ? object : nullptr;
}
#else
inline constexpr bool is_free_threaded = false;

class [[maybe_unused]] Exclusive {};

inline void* point_weakly_at(PyObject* object) { return object; }

inline PyObject* follow_weak_pointer(void* pointer) {
  auto* object = static_cast<PyObject*>(pointer);
  return object && Py_REFCNT(object) > 0 ? Py_NewRef(object) : nullptr;
}
#endif

} // namespace jitney::python
