#include "frontend/strings/string.h"
#include "python/boxer.h"
#include "runtime/errors.h"
#include "runtime/natives.h"
#include "runtime/strings/string.h"

#include <cstring>

namespace jitney::python {
namespace {

using runtime::Managed;
using runtime::String;

/// A shorter string is copied, so that releasing it never needs the GIL.
constexpr int64_t shortest_borrowed = 128;

String* borrow(PyObject* object) {
  auto* string = new String(
      [](Managed* self) {
        release_anywhere(static_cast<PyObject*>(self->context));
        delete static_cast<String*>(self);
      },
      runtime::Flavour::str, PyUnicode_MAX_CHAR_VALUE(object));
  string->context = Py_NewRef(object);
  string->data = PyUnicode_DATA(object);
  string->size = PyUnicode_GET_LENGTH(object);
  return string;
}

class StringBoxer final : public Boxer {
public:
  StringBoxer() noexcept : Boxer(frontend::string_family()) {}

  [[nodiscard]] Type type_of(nb::handle object, Role role) const override {
    // The members of a StrEnum are enums. A constant keeps its text in its type.
    return role == Role::argument && has_type(object, {}) ? frontend::string_type() : Type{};
  }

  [[nodiscard]] bool has_type(nb::handle object, const Type& /*type*/) const override {
    return PyUnicode_CheckExact(object.ptr()) ||
           (PyUnicode_Check(object.ptr()) && !nb::hasattr(object.type(), "__members__"));
  }

  void unbox(nb::handle object, const Type& /*type*/, uint64_t* slots, Role /*role*/) const override {
    PyObject* raw = object.ptr();
    // Before 3.12, this also brings a string into its final form.
    const Py_ssize_t size = PyUnicode_GetLength(raw);
    if (size < 0) throw nb::python_error();
    String* string = size >= shortest_borrowed && PyUnicode_CheckExact(raw) && PyUnicode_IS_COMPACT(raw)
                         ? borrow(raw)
                         : runtime::make_string({PyUnicode_DATA(raw), size, static_cast<int>(PyUnicode_KIND(raw))});
    if (!string) {
      runtime::take_error();
      throw std::bad_alloc();
    }
    slots[0] = reinterpret_cast<uint64_t>(static_cast<Managed*>(string));
  }

  [[nodiscard]] nb::object box(const Type& /*type*/, const uint64_t* slots) const override {
    const auto& string = *static_cast<String*>(reinterpret_cast<Managed*>(slots[0]));
    if (string.context) return nb::borrow(static_cast<PyObject*>(string.context));
    if (string.size == 1) return own(PyUnicode_FromOrdinal(static_cast<int>(string.text()[0])));
    nb::object made = own(PyUnicode_New(string.size, string.bound()));
    std::memcpy(PyUnicode_DATA(made.ptr()), string.data, string.text().bytes().size());
    return made;
  }

  [[nodiscard]] nb::object class_of(const Type& /*type*/) const override {
    return nb::borrow(reinterpret_cast<PyObject*>(&PyUnicode_Type));
  }
};

const StringBoxer boxer;

/// CPython's hash function only reads its key and the process's seed, so it needs no GIL.
int64_t string_python_hash(const String* string) {
  const std::string_view bytes = string->text().bytes();
  const Py_hash_t hash = bytes.empty() ? 0 : PyHash_GetFuncDef()->hash(bytes.data(), std::ssize(bytes));
  return hash == -1 ? -2 : hash;
}
JITNEY_NATIVE(string_python_hash);

} // namespace
} // namespace jitney::python
