#include "frontend/linalg/polynomial.h"

#include "frontend/displays.h"
#include "frontend/library.h"
#include "frontend/operations.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

class PolynomialFamily final : public Family {
public:
  PolynomialFamily() noexcept : Family("Polynomial") {}

  [[nodiscard]] std::vector<ir::Rep> leaves(const TypeInfo& type) const override {
    return types::tuple(type.items)->leaves;
  }
};

const PolynomialFamily polynomials;

Value construct(Emitter& e, Args args) {
  if (args[3] && !args[3].is(Kind::text)) e.refuse("the symbol of a Polynomial must be a constant string");
  auto or_none = [](const Value& value) { return value ? value : none_value(); };
  Value parts =
      call_library(e, "jitney.lib.polynomials.polynomial_parts", {{args[0], or_none(args[1]), or_none(args[2])}});
  if (parts.is(Kind::never)) return parts;
  return {polynomials.make({.items = parts.type->items, .text = args[3] ? args[3].type->text : "x"}), parts.leaves};
}

const LibraryPart part([](Library& library) {
  library.add_keeping_optionals("numpy.polynomial.polynomial.Polynomial", "coef, domain=, window=, symbol=", construct);
  library.add("numpy.polynomial.polyutils.as_series", "alist, trim=", [](Emitter& e, Args args) {
    const auto* list = args[0].payload<ListDisplay>();
    const Value trim = args[1] ? args[1] : bool_value(e.i1(true));
    return list ? call_library(e, "numpy.polynomial.polyutils.as_series", {{tuple_value(list->items), trim}}) : Value{};
  });
  for (size_t k = 0; k < std::size(polynomial_parts); ++k)
    library.add_attribute(cat("Polynomial.", polynomial_parts[k]), [k](Emitter& e, const Value& self) {
      return e.adopt(types::tuple(self.type->items), self.leaves, UINT32_MAX).items()[k];
    });
});

} // namespace

const Family& polynomial_family() { return polynomials; }

} // namespace jitney::frontend
