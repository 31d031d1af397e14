#include "python/classes/declared.h"

#include "frontend/promotion.h"

namespace jitney::python {

using frontend::Kind;

bool converts_to(nb::handle object, const Type& declared) {
  PyObject* raw = object.ptr();
  switch (declared->kind) {
  case Kind::object: return true;
  case Kind::error: return PyExceptionInstance_Check(raw);
  case Kind::text: return PyUnicode_Check(raw) && text_of(object) == declared->text;
  case Kind::optional: return object.is_none() || converts_to(object, declared->items[0]);
  case Kind::tuple: {
    bool fits = PyTuple_Check(raw) && PyTuple_GET_SIZE(raw) == std::ssize(declared->items);
    for (Py_ssize_t k = 0; fits && k < PyTuple_GET_SIZE(raw); ++k)
      fits = converts_to(PyTuple_GET_ITEM(raw, k), declared->items[k]);
    return fits;
  }
  default: break;
  }
  if (has_type(raw, declared)) return true;
  try {
    const Type given = type_of(object, Role::argument);
    if (is_number(declared) && (!is_number(given) || given->kind > declared->kind)) return false;
    if (declared == frontend::types::python_int() && is_uint64(given)) return nb::int_(object) <= nb::int_(INT64_MAX);
    return conversion_cost(given, declared).has_value();
  } catch (const UnsupportedValue&) {
    return false;
  }
}

} // namespace jitney::python
