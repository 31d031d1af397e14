// The pointers and functions of ctypes and cffi. jitney/core/foreign.py reads their types and addresses.

#include "frontend/foreign/foreign.h"
#include "python/boxer.h"
#include "runtime/foreign.h"

namespace jitney::python {
namespace {

using runtime::Managed;

/// Keeps alive the Python object that an address came from.
struct Holder : runtime::ManagedObject<Holder> {
  explicit Holder(nb::handle held) : object(hold(held)) { runtime::span_all_memory(*this); }

  HostRef object;
};

bool has_name(PyTypeObject* type, std::string_view prefix) {
  return std::string_view(type->tp_name).starts_with(prefix);
}

/// A quick test that spares all other objects the call into Python.
bool may_be_foreign(nb::handle object) {
  PyObject* raw = object.ptr();
  if (PyCFunction_Check(raw) && PyCFunction_GET_SELF(raw))
    return has_name(Py_TYPE(PyCFunction_GET_SELF(raw)), "_cffi_backend.Lib");
  for (PyTypeObject* type = Py_TYPE(raw); type; type = type->tp_base)
    for (const char* prefix : {"_ctypes._CData", "_cffi_backend.", "FFI", "CFunc", "WrapperAddressProtocol"})
      if (has_name(type, prefix)) return true;
  return false;
}

class ForeignBoxer final : public Boxer {
public:
  using Boxer::Boxer;

  [[nodiscard]] Type type_of(nb::handle object, Role /*role*/) const override {
    if (!may_be_foreign(object)) return {};
    const nb::object found = import_name("jitney.core.foreign.native_type")(object);
    if (nb::isinstance<nb::str>(found)) throw UnsupportedValue(text_of(found));
    return !found.is_none() && family.has(nb::cast<Type>(found)) ? nb::cast<Type>(found) : Type{};
  }

  void unbox(nb::handle object, const Type& type, uint64_t* slots, Role /*role*/) const override {
    if (type->leaves.empty()) return;
    slots[1] = nb::cast<uint64_t>(import_name("jitney.core.foreign.address_of")(object));
    slots[0] = reinterpret_cast<uint64_t>(static_cast<Managed*>(new Holder(object)));
  }

  /// A function is the object that it came from. A pointer is its address.
  [[nodiscard]] nb::object box(const Type& type, const uint64_t* slots) const override {
    if (frontend::pointer_family().has(type)) return nb::int_(slots[1]);
    if (frontend::ffi_family().has(type)) return import_name("cffi.FFI")();
    return nb::borrow(handle_of(static_cast<Holder*>(reinterpret_cast<Managed*>(slots[0]))->object));
  }

  [[nodiscard]] nb::object class_of(const Type& type) const override {
    throw frontend::HostError(describe(type) + " has no one class in Python");
  }
};

const ForeignBoxer pointers(frontend::pointer_family());
const ForeignBoxer functions(frontend::c_function_family());
const ForeignBoxer ffis(frontend::ffi_family());

} // namespace
} // namespace jitney::python
