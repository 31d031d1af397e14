#include "python/submodules.h"

#include <utility>

namespace jitney::python {
namespace {
constinit const LazySubmodule* last_declared = nullptr;
}

LazySubmodule::LazySubmodule(const char* name, Fill fill) noexcept
    : name_(name), fill_(fill), next_(std::exchange(last_declared, this)) {}

nanobind::module_ LazySubmodule::load(nanobind::module_ parent, const std::string& name) {
  for (const LazySubmodule* entry = last_declared; entry; entry = entry->next_) {
    if (name != entry->name_) continue;
    nanobind::module_ submodule = parent.def_submodule(entry->name_);
    entry->fill_(submodule);
    return submodule;
  }
  throw nanobind::attribute_error(name.c_str());
}

} // namespace jitney::python
