#include "python/submodules.h"

#include <mutex>
#include <utility>

namespace jitney::python {
namespace {
constinit const LazySubmodule* last_declared = nullptr;
}

LazySubmodule::LazySubmodule(const char* name, Fill fill) noexcept
    : name_(name), fill_(fill), next_(std::exchange(last_declared, this)) {}

/// Other threads see the submodule only when it is whole.
nanobind::module_ LazySubmodule::fill_once(const nanobind::module_& parent) const {
  namespace nb = nanobind;
  static std::recursive_mutex filling;
  const auto lock = (nb::gil_scoped_release(), std::unique_lock(filling));
  const nb::dict members = parent.attr("__dict__");
  if (!members.contains(name_)) {
    const nb::str full_name = nb::str("{}.{}").format(parent.attr("__name__"), name_);
    auto submodule = nb::borrow<nb::module_>(nb::handle(&PyModule_Type)(full_name));
    fill_(submodule);
    nb::borrow<nb::dict>(PyImport_GetModuleDict())[full_name] = submodule;
    members[name_] = submodule;
  }
  return nb::borrow<nb::module_>(nb::object(members[name_]));
}

nanobind::module_ LazySubmodule::load(const nanobind::module_& parent, const std::string& name) {
  for (const LazySubmodule* entry = last_declared; entry; entry = entry->next_) {
    if (name != entry->name_) continue;
    return entry->fill_once(parent);
  }
  throw nanobind::attribute_error(name.c_str());
}

} // namespace jitney::python
