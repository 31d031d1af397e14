#include "frontend/strings/string.h"
#include "python/boxer.h"
#include "python/strings/string_slots.h"
#include "runtime/errors.h"
#include "runtime/natives.h"

#include <cstring>

namespace jitney::python {
namespace {

using runtime::Managed;
using runtime::String;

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
    const runtime::Text text(PyUnicode_DATA(raw), size, PyUnicode_KIND(raw));
    slots[0] = slot_of(size >= shortest_borrowed && PyUnicode_CheckExact(raw) && PyUnicode_IS_COMPACT(raw)
                           ? borrow_string(object, text, runtime::Flavour::str, PyUnicode_MAX_CHAR_VALUE(raw))
                           : make_string(text));
  }

  [[nodiscard]] nb::object box(const Type& /*type*/, const uint64_t* slots) const override {
    const String& string = string_in(slots[0]);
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

String* borrow_string(nb::handle object, runtime::Text text, runtime::Flavour flavour, char32_t bound) {
  auto* string = new String(
      [](Managed* self) {
        release_anywhere(static_cast<PyObject*>(self->context));
        delete static_cast<String*>(self);
      },
      flavour, bound);
  string->context = object.inc_ref().ptr();
  string->data = const_cast<void*>(text.data);
  string->size = text.size;
  return string;
}

uint64_t slot_of(String* string) {
  if (string) return reinterpret_cast<uint64_t>(static_cast<Managed*>(string));
  runtime::take_error();
  throw std::bad_alloc();
}

} // namespace jitney::python
