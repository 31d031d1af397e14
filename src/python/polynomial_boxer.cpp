#include "frontend/linalg/polynomial.h"
#include "python/boxer.h"

namespace jitney::python {
namespace {

nb::object polynomial_class() { return import_name("numpy.polynomial.Polynomial"); }

nb::tuple parts_of(nb::handle polynomial) {
  nb::list parts;
  for (const char* name : frontend::polynomial_parts) parts.append(polynomial.attr(name));
  return nb::tuple(parts);
}

class PolynomialBoxer final : public Boxer {
public:
  PolynomialBoxer() noexcept : Boxer(frontend::polynomial_family()) {}

  [[nodiscard]] Type type_of(nb::handle object, Role role) const override {
    // The name comes first, so that other objects do not cause the import.
    if (std::string_view(Py_TYPE(object.ptr())->tp_name) != "Polynomial" || !object.type().is(polynomial_class()))
      return {};
    return family.make(
        {.items = python::type_of(parts_of(object), role)->items, .text = text_of(object.attr("symbol"))});
  }

  void unbox(nb::handle object, const Type& type, uint64_t* slots, Role role) const override {
    python::unbox(parts_of(object), frontend::types::tuple(type->items), slots, role);
  }

  [[nodiscard]] nb::object box(const Type& type, const uint64_t* slots) const override {
    return polynomial_class()(*python::box(frontend::types::tuple(type->items), slots), string_of(type->text));
  }

  [[nodiscard]] nb::object class_of(const Type& /*type*/) const override { return polynomial_class(); }
};

const PolynomialBoxer boxer;

} // namespace
} // namespace jitney::python
