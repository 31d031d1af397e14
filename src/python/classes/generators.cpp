// Generator objects as Python steps them.

#include "frontend/functions/generators.h"
#include "jit/generator.h"
#include "python/boxer.h"
#include "python/errors.h"
#include "python/exclusion.h"

#include <alloca.h>

namespace jitney::python {
namespace {

struct Generator {
  PyObject base;
  jit::Generator* native;
  Type type;
};

Generator& as_generator(PyObject* self) { return *reinterpret_cast<Generator*>(self); }

PyObject* step(PyObject* self) try {
  const Exclusive exclusive{};
  const Type& item = as_generator(self).type->items[0];
  const Type& returned = as_generator(self).type->items[1];
  auto* slots = static_cast<uint64_t*>(alloca(sizeof(uint64_t) * (1 + item->leaves.size() + returned->leaves.size())));
  if (!as_generator(self).native->step(slots)) {
    raise_pending_error();
    if (!PyErr_ExceptionMatches(PyExc_StopIteration)) return nullptr;
    nb::python_error escaped;
    nb::raise_from(escaped, PyExc_RuntimeError, "generator raised StopIteration");
  }
  const bool has_item = (slots[0] & 1) != 0;
  const Type& type = has_item ? item : returned;
  const uint64_t* leaves = slots + 1 + (has_item ? 0 : item->leaves.size());
  auto release = [&](const uint64_t* owned) { release_leaves(type, owned); };
  const std::unique_ptr<const uint64_t, decltype(release)> owner(leaves, release);
  nb::object value = box(type, leaves);
  if (has_item) return value.release().ptr();
  if (!value.is_none()) PyErr_SetObject(PyExc_StopIteration, nb::handle(PyExc_StopIteration)(value).ptr());
  return nullptr;
} catch (...) {
  raise_current_exception();
  return nullptr;
}

PyObject* close(PyObject* self, PyObject* /*unused*/) try {
  const Exclusive exclusive{};
  if (as_generator(self).native->close()) return Py_NewRef(Py_None);
  raise_pending_error();
  return nullptr;
} catch (...) {
  raise_current_exception();
  return nullptr;
}

void destroy(PyObject* self) {
  // Its `finally` blocks may call into Python while an exception is on its way.
  const nb::error_scope passing;
  PyTypeObject* python_class = Py_TYPE(self);
  runtime::release(as_generator(self).native);
  as_generator(self).type.~Type();
  python_class->tp_free(self);
  Py_DECREF(python_class);
}

class GeneratorBoxer final : public Boxer {
public:
  GeneratorBoxer() noexcept : Boxer(frontend::generator_object_family()) {}

  [[nodiscard]] Type type_of(nb::handle object, Role /*role*/) const override {
    return Py_TYPE(object.ptr())->tp_iternext == step ? as_generator(object.ptr()).type : Type{};
  }

  void unbox(nb::handle object, const Type& /*type*/, uint64_t* slots, Role /*role*/) const override {
    slots[0] = reinterpret_cast<uint64_t>(runtime::Ref<>::share(as_generator(object.ptr()).native).take());
  }

  [[nodiscard]] nb::object box(const Type& type, const uint64_t* slots) const override {
    nb::object self = own(PyType_GenericAlloc(reinterpret_cast<PyTypeObject*>(class_of(type).ptr()), 0));
    Generator& generator = as_generator(self.ptr());
    generator.native = runtime::Ref<jit::Generator>::share(reinterpret_cast<jit::Generator*>(slots[0])).take();
    new (&generator.type) Type(type);
    return self;
  }

  [[nodiscard]] nb::object class_of(const Type& /*type*/) const override {
    const Exclusive exclusive{};
    static PyMethodDef methods[] = {{"close", close, METH_NOARGS, "Run its `finally` blocks, and end it."}, {}};
    static PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(destroy)},
                                  {Py_tp_iter, reinterpret_cast<void*>(PyObject_SelfIter)},
                                  {Py_tp_iternext, reinterpret_cast<void*>(step)},
                                  {Py_tp_methods, methods},
                                  {}};
    static PyType_Spec spec{"jitney.generator", sizeof(Generator), 0,
                            Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    static const nb::handle made = own(PyType_FromSpec(&spec)).release();
    return nb::borrow(made);
  }
};

const GeneratorBoxer boxer;

} // namespace
} // namespace jitney::python
