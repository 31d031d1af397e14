#include "frontend/containers/container_types.h"
#include "python/boxer.h"
#include "runtime/containers/list.h"

namespace jitney::python {
namespace {

class ListBoxer final : public Boxer {
public:
  using Boxer::Boxer;

  [[nodiscard]] Type type_of(nb::handle /*object*/, Role /*role*/) const override { return {}; }
  void unbox(nb::handle /*object*/, const Type& /*type*/, uint64_t* /*slots*/, Role /*role*/) const override {
    throw nb::type_error("a list cannot be passed to compiled code");
  }
  [[nodiscard]] nb::object box(const Type& type, const uint64_t* slots) const override {
    const auto* list = reinterpret_cast<runtime::List*>(slots[0]);
    nb::list boxed;
    for (int64_t k = 0; k < list->length; ++k) boxed.append(python::box(type->items[0], list->at(k)));
    return boxed;
  }
  [[nodiscard]] nb::object class_of(const Type& /*type*/) const override { return import_name("builtins.list"); }
};

const ListBoxer list_boxer(frontend::list_family);

} // namespace
} // namespace jitney::python
