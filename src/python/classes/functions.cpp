// Functions as run-time values.

#include "frontend/functions/function_values.h"
#include "python/boxer.h"
#include "python/dispatcher.h"
#include "python/specialization.h"
#include "python/submodules.h"
#include "runtime/natives.h"

#include <nanobind/stl/vector.h>

#include <algorithm>

namespace jitney::python {
namespace {

namespace types = frontend::types;

class ChoiceBoxer final : public Boxer {
public:
  ChoiceBoxer() noexcept : Boxer(frontend::function_choice_family()) {}

  [[nodiscard]] Type type_of(nb::handle /*object*/, Role /*role*/) const override { return {}; }

  void unbox(nb::handle object, const Type& type, uint64_t* slots, Role /*role*/) const override {
    const auto found =
        std::ranges::find_if(type->items, [&](const Type& each) { return object.is(handle_of(each->object)); });
    if (found == type->items.end()) throw nb::type_error(("expected one of " + describe(type)).c_str());
    slots[0] = found - type->items.begin();
  }

  [[nodiscard]] nb::object box(const Type& type, const uint64_t* slots) const override {
    return python::box(type->items[slots[0]], nullptr);
  }

  [[nodiscard]] nb::object class_of(const Type& type) const override { return python::class_of(type->items[0]); }
};

/// A function, compiled for a declared signature.
struct Compiled {
  std::shared_ptr<Specialization> specialization;
  jit::Program::Entry entry;
};

struct FunctionPointer : runtime::ManagedObject<FunctionPointer> {
  FunctionPointer(nb::handle function, Compiled compiled) : function(hold(function)), compiled(std::move(compiled)) {}

  HostRef function;
  Compiled compiled;
};

bool call_function_pointer(const FunctionPointer* pointer, uint64_t* slots) { return pointer->compiled.entry(slots); }
JITNEY_NATIVE(call_function_pointer);

class PointerBoxer final : public Boxer {
public:
  PointerBoxer() noexcept : Boxer(frontend::function_pointer_family()) {}

  [[nodiscard]] Type type_of(nb::handle /*object*/, Role /*role*/) const override { return {}; }

  /// So a function that declares the type is compiled once, whatever is passed to it.
  [[nodiscard]] bool has_type(nb::handle object, const Type& /*type*/) const override { return is_dispatcher(object); }

  void unbox(nb::handle object, const Type& type, uint64_t* slots, Role /*role*/) const override {
    const nb::object adapter = import_name("jitney.core.adapters.with_signature")(object, type);
    std::shared_ptr<Specialization> made =
        specialize(adapter, {types::tuple({type->items.begin() + 1, type->items.end()})});
    const jit::Program::Entry entry = (nb::gil_scoped_release(), made->program->entry());
    slots[0] = reinterpret_cast<uint64_t>(new FunctionPointer(object, {std::move(made), entry}));
  }

  [[nodiscard]] nb::object box(const Type& /*type*/, const uint64_t* slots) const override {
    return nb::borrow(handle_of(reinterpret_cast<const FunctionPointer*>(slots[0])->function));
  }

  [[nodiscard]] nb::object class_of(const Type& /*type*/) const override {
    return import_name("jitney.core.dispatcher.Dispatcher");
  }
};

const ChoiceBoxer choice_boxer;
const PointerBoxer pointer_boxer;

const LazySubmodule functions("functions", [](nb::module_& module) {
  module.def("pointer_type", [](const Type& result, std::vector<Type> parameters) {
    parameters.insert(parameters.begin(), result);
    return frontend::function_pointer_family().make({.items = std::move(parameters)});
  });
  module.def("object_type", [] { return types::object(); });
});

} // namespace
} // namespace jitney::python
