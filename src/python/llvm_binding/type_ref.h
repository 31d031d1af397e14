#pragma once

#include "python/llvm_binding/object_ref.h"
#include "toolkit/module.h"

namespace jitney::python::binding {

/// Its resource is the native module that it was found in, which keeps the context, and so the type, alive.
struct TypeRef : ObjectRef {
  llvm::Type* target;

  static PyTypeObject* type;

  /// Gives `read(type)`, worked out under the context's lock.
  template <class Read>
  auto read(const Read& read) const {
    if (!target || !resource) throw_closed();
    const nb::object owner = nb::borrow(resource);
    const std::lock_guard lock(nb::inst_ptr<toolkit::Module>(owner)->context());
    return read(*target);
  }
};

nb::object make_type_ref(nb::handle native_module, llvm::Type* type);
nb::list make_type_refs(nb::handle native_module, const std::vector<llvm::Type*>& types);

} // namespace jitney::python::binding
