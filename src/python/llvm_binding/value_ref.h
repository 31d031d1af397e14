#pragma once

#include "python/llvm_binding/object_ref.h"
#include "toolkit/module.h"
#include "toolkit/values.h"

namespace jitney::python::binding {

/// Its resource is the `ModuleRef`. It is closed with that, and when a pass or the linker deletes its value.
struct ValueRef : ObjectRef {
  /// The native module, which holds the list that `tracked` is in; kept after closing.
  PyObject* owner;
  toolkit::Module* module;
  /// The handle that this one was reached from, or null.
  PyObject* parent;
  toolkit::TrackedValue tracked;
  /// Where it was found, which decides what it may be asked: an instruction found as an operand is only an operand.
  toolkit::values::Sequence role;

  static PyTypeObject* type;

  /// Throws unless this handle and its `ModuleRef` are open.
  void check_open() const {
    if (!module || !resource) throw_closed();
    if (const auto& module_ref = as<ObjectRef>(resource); !module_ref.resource) module_ref.throw_closed();
  }

  /// Gives `use(value)`, worked out under the context's lock.
  template <class Use>
  auto use(const Use& use) const {
    check_open();
    const std::lock_guard lock(module->context());
    if (!tracked.value) throw_deleted();
    return use(*tracked.value);
  }

  /// As `use`, for a change that may make the module malformed.
  template <class Change>
  void change(const Change& change) const {
    use([&](llvm::Value& value) {
      change(value);
      module->distrust();
    });
  }

  [[noreturn]] static void throw_deleted();
};

} // namespace jitney::python::binding
