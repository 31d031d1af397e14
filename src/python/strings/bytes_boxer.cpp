#include "frontend/strings/string.h"
#include "python/boxer.h"
#include "python/exclusion.h"
#include "python/strings/string_slots.h"

#include <cstring>
#include <map>
#include <thread>

namespace jitney::python {
namespace {

using runtime::Flavour;
using runtime::Managed;
using runtime::String;

/// A bytearray of Python's. Compiled code works on its bytes in place, and on a copy once it changes their number;
/// the copy goes back when compiled code hands the object over or is done with it.
class SharedBytearray : public runtime::Bytearray {
public:
  /// An object that is passed twice stays one object.
  static String* of(PyObject* object) {
    const Exclusive exclusive{};
    const auto found = in_use().find({object, std::this_thread::get_id()});
    return found == in_use().end() ? new SharedBytearray(object) : runtime::Ref<String>::share(found->second).take();
  }

  SharedBytearray(const SharedBytearray&) = delete;
  SharedBytearray& operator=(const SharedBytearray&) = delete;

  /// False with a Python exception set.
  bool write_back() {
    if (!block) return true;
    PyBuffer_Release(&view_);
    if (PyByteArray_Resize(key_.first, size) < 0) return false;
    std::memcpy(PyByteArray_AS_STRING(key_.first), data, size);
    std::free(std::exchange(block, nullptr));
    take_view();
    return true;
  }

private:
  using Key = std::pair<PyObject*, std::thread::id>;

  /// It takes Exclusive.
  static std::map<Key, SharedBytearray*>& in_use() {
    static auto& arrays = *new std::map<Key, SharedBytearray*>;
    return arrays;
  }

  explicit SharedBytearray(PyObject* object) : Bytearray(destroy_shared), key_(object, std::this_thread::get_id()) {
    context = Py_NewRef(object);
    is_pinned = reinterpret_cast<PyByteArrayObject*>(object)->ob_exports > 0;
    take_view();
    in_use()[key_] = this;
  }
  ~SharedBytearray() = default;

  /// While it lasts, nobody else can move the bytes.
  void take_view() {
    PyByteArray_Type.tp_as_buffer->bf_getbuffer(key_.first, &view_, PyBUF_WRITABLE);
    data = view_.buf;
    size = view_.len;
    capacity = 0;
  }

  static void destroy_shared(Managed* managed) {
    if (!Py_IsInitialized()) return;
    auto* self = static_cast<SharedBytearray*>(managed);
    const Gil gil;
    const Exclusive exclusive{};
    const nb::error_scope pending;
    in_use().erase(self->key_);
    if (!self->write_back()) PyErr_WriteUnraisable(self->key_.first);
    PyBuffer_Release(&self->view_);
    Py_DECREF(self->key_.first);
    delete self;
  }

  Key key_;
  Py_buffer view_{};
};

class BytesBoxer final : public Boxer {
public:
  BytesBoxer() noexcept : Boxer(frontend::bytes_family()) {}

  [[nodiscard]] Type type_of(nb::handle object, Role /*role*/) const override {
    return PyBytes_Check(object.ptr()) ? frontend::bytes_type() : Type{};
  }

  void unbox(nb::handle object, const Type& /*type*/, uint64_t* slots, Role /*role*/) const override {
    const runtime::Text text(PyBytes_AS_STRING(object.ptr()), PyBytes_GET_SIZE(object.ptr()), 1);
    slots[0] = slot_of(text.size >= shortest_borrowed && PyBytes_CheckExact(object.ptr())
                           ? borrow_string(object, text, Flavour::bytes, 0xFF)
                           : make_string(text, Flavour::bytes));
  }

  [[nodiscard]] nb::object box(const Type& /*type*/, const uint64_t* slots) const override {
    const String& bytes = string_in(slots[0]);
    if (bytes.context) return nb::borrow(static_cast<PyObject*>(bytes.context));
    return own(PyBytes_FromStringAndSize(static_cast<const char*>(bytes.data), bytes.size));
  }

  [[nodiscard]] nb::object class_of(const Type& /*type*/) const override { return import_name("builtins.bytes"); }
};

class BytearrayBoxer final : public Boxer {
public:
  BytearrayBoxer() noexcept : Boxer(frontend::bytearray_family()) {}

  [[nodiscard]] Type type_of(nb::handle object, Role role) const override {
    if (!PyByteArray_Check(object.ptr())) return {};
    return role == Role::argument ? frontend::bytearray_type() : family.make();
  }

  void unbox(nb::handle object, const Type& /*type*/, uint64_t* slots, Role role) const override {
    PyObject* raw = object.ptr();
    slots[0] = slot_of(role == Role::argument ? SharedBytearray::of(raw)
                                              : make_string({PyByteArray_AS_STRING(raw), PyByteArray_GET_SIZE(raw), 1},
                                                            Flavour::bytearray));
  }

  [[nodiscard]] nb::object box(const Type& /*type*/, const uint64_t* slots) const override {
    String& array = string_in(slots[0]);
    if (!array.context) return own(PyByteArray_FromStringAndSize(static_cast<const char*>(array.data), array.size));
    if (!static_cast<SharedBytearray&>(array).write_back()) throw nb::python_error();
    return nb::borrow(static_cast<PyObject*>(array.context));
  }

  [[nodiscard]] nb::object class_of(const Type& /*type*/) const override { return import_name("builtins.bytearray"); }
};

const BytesBoxer bytes_boxer;
const BytearrayBoxer bytearray_boxer;

} // namespace
} // namespace jitney::python
