// What the LLVM IR of users' extensions calls, and the way between their types and Python objects.

#include "frontend/compiler.h"
#include "frontend/extensions/extensions.h"
#include "jit/program.h"
#include "python/arrays.h"
#include "python/boxer.h"
#include "python/classes/declared.h"
#include "python/errors.h"
#include "python/python_host.h"
#include "python/submodules.h"
#include "runtime/natives.h"
#include "support/text.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

namespace jitney::python {
namespace {

/// A decorated function, compiled to be called from a snippet.
class Callee {
public:
  Callee(nb::handle dispatcher, const std::vector<Type>& parameters) try {
    PythonHost host;
    frontend::Compiler compiler(host);
    const frontend::HostFunction& function = host.function(hold(dispatcher));
    result = compiler.specialize(function, *function.options, parameters).result;
    program_ = std::make_unique<jit::Program>(std::move(compiler.module()), true, compiler.marks_lines);
    const nb::gil_scoped_release released;
    entry = program_->entry();
  } catch (...) {
    raise_current_exception();
    throw nb::python_error();
  }

  Type result;
  jit::Program::Entry entry = nullptr;

private:
  std::unique_ptr<jit::Program> program_;
};

// These two need no GIL: the list no longer changes, and it keeps its items alive.

PyObject* snippet_object(PyObject* objects, int64_t index) { return PyList_GET_ITEM(objects, index); }
JITNEY_NATIVE(snippet_object);

bool snippet_call(PyObject* callee, uint64_t* slots) { return nb::inst_ptr<Callee>(callee)->entry(slots); }
JITNEY_NATIVE(snippet_call);

/// Makes what `make_exception` returns the pending error of compiled code; without one, the error that Python has.
void snippet_raise(PyObject* make_exception) {
  const Gil gil;
  try {
    if (make_exception) {
      const nb::object exception = nb::handle(make_exception)();
      PyErr_SetObject(exception.type().ptr(), exception.ptr());
    }
    if (!PyErr_Occurred()) throw nb::type_error("an extension failed without setting an exception");
    throw nb::python_error();
  } catch (...) {
    set_error_from_current_exception();
  }
}
JITNEY_NATIVE(snippet_raise);

// These two follow the C API: they need the GIL, and a failure sets Python's error.

PyObject* snippet_box(PyObject* type, const uint64_t* slots) try {
  return box(nb::inst_ptr<TypeObject>(type)->type, slots).release().ptr();
} catch (...) {
  raise_current_exception();
  return nullptr;
}
JITNEY_NATIVE(snippet_box);

bool snippet_unbox(PyObject* type, PyObject* object, uint64_t* slots) {
  const Type& expected = nb::inst_ptr<TypeObject>(type)->type;
  try {
    if (!object) return false;
    if (!converts_to(object, expected)) {
      const std::string given = is_array(object) ? "this array" : Py_TYPE(object)->tp_name;
      throw nb::type_error(cat("cannot unbox ", given, " as ", describe(expected)).c_str());
    }
    unbox(object, expected, slots);
    return true;
  } catch (...) {
    std::fill_n(slots, expected->leaves.size(), 0);
    raise_current_exception();
    return false;
  }
}
JITNEY_NATIVE(snippet_unbox);

/// Borrowed from the reference, which may be null.
PyObject* snippet_held(runtime::Managed* reference) {
  if (!reference) return nullptr;
  const Gil gil;
  const auto slot = reinterpret_cast<uint64_t>(reference);
  return box(frontend::types::object(), &slot).ptr();
}
JITNEY_NATIVE(snippet_held);

uint64_t snippet_hold(PyObject* object) {
  const Gil gil;
  uint64_t slot = 0;
  unbox(object ? object : Py_None, frontend::types::object(), &slot);
  return slot;
}
JITNEY_NATIVE(snippet_hold);

/// Its types are one counted reference, which only extensions look into.
const frontend::Family meminfos("meminfo");

/// Until a class is registered with `typeof_impl`, no object is worth a call into Python.
constinit bool has_user_types = false;

nb::object user_types(const char* function) { return import_name(cat("jitney.core.user_types.", function)); }

class ExtensionBoxer final : public Boxer {
public:
  using Boxer::Boxer;

  [[nodiscard]] Type type_of(nb::handle object, Role role) const override {
    if (!has_user_types) return {};
    const nb::object found = user_types("native_type")(object, role == Role::constant);
    return found.is_none() ? Type{} : nb::cast<Type>(found);
  }

  void unbox(nb::handle object, const Type& type, uint64_t* slots, Role role) const override {
    user_types("unbox_into")(handle_of(type->object), object, reinterpret_cast<intptr_t>(slots),
                             role == Role::constant);
  }

  [[nodiscard]] nb::object box(const Type& type, const uint64_t* slots) const override {
    const nb::object address = user_types("box_from")(handle_of(type->object), reinterpret_cast<intptr_t>(slots));
    return nb::steal(reinterpret_cast<PyObject*>(nb::cast<intptr_t>(address)));
  }

  [[nodiscard]] nb::object class_of(const Type& type) const override {
    throw frontend::HostError(describe(type) + " has no one class in Python");
  }
};

const ExtensionBoxer boxer(frontend::extension_family());

void fill(nb::module_& module) {
  load_numpy();
  nb::class_<Callee>(module, "Callee").def(nb::init<nb::handle, std::vector<Type>>()).def_ro("result", &Callee::result);
  module.def("leaves", [](const Type& type) {
    std::vector<std::string> names;
    for (ir::Rep rep : type->leaves)
      names.push_back(rep == ir::Rep::ref   ? "ref"
                      : rep == ir::Rep::ptr ? "ptr"
                                            : cat(is_float(rep) ? "f" : "i", bit_width(rep)));
    return names;
  });
  module.def("user_type", [](nb::handle type, std::vector<Type> members) {
    return frontend::extension_family().make(
        {.items = std::move(members), .object = hold(type), .text = text_of(nb::str(type))});
  });
  module.def("meminfo_type", [] { return meminfos.make(); });
  module.def("expect_user_types", [] { has_user_types = true; });
  module.def("is_native", [](const std::string& name) { return runtime::Native::find(name) != nullptr; });
}

const LazySubmodule submodule("extensions", fill);

} // namespace
} // namespace jitney::python
