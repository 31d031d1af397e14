#include "python/strings/literals.h"

#include "frontend/strings/literals.h"
#include "frontend/strings/string.h"
#include "python/boxer.h"

#include <algorithm>

namespace jitney::python {
namespace {

using frontend::CompileError;
using frontend::Kind;

class LiteralBoxer final : public Boxer {
public:
  LiteralBoxer() noexcept : Boxer(frontend::literal_family()) {}

  [[nodiscard]] Type type_of(nb::handle /*object*/, Role /*role*/) const override { return {}; }
  [[nodiscard]] bool has_type(nb::handle object, const Type& type) const override {
    return object.is(handle_of(type->object)) ||
           (python::has_type(object.ptr(), type->items[0]) && object.equal(handle_of(type->object)));
  }
  void unbox(nb::handle /*object*/, const Type& /*type*/, uint64_t* /*slots*/, Role /*role*/) const override {}
  [[nodiscard]] nb::object box(const Type& type, const uint64_t* /*slots*/) const override {
    return nb::borrow(handle_of(type->object));
  }
  [[nodiscard]] nb::object class_of(const Type& type) const override { return python::class_of(type->items[0]); }
};

const LiteralBoxer boxer;

/// Whether values of the type are immutable, and compile alike if they are equal.
bool can_be_literal(const Type& type) {
  if (type->kind == Kind::tuple || type->kind == Kind::slice) return std::ranges::all_of(type->items, can_be_literal);
  return is_integral(type) || frontend::is_string(type) || type->leaves.empty();
}

bool holds_string(const Type& type) {
  return frontend::is_string(type) || (type->kind == Kind::tuple && std::ranges::any_of(type->items, holds_string));
}

} // namespace

std::vector<Type> find_literal_parameters(std::span<PyObject* const> arguments, const std::vector<Type>& types,
                                          FunctionRef<void(const std::vector<Type>&)> compile) {
  std::vector<Type> chosen = types;
  for (std::exception_ptr failure = std::current_exception(); failure;) try {
      std::rethrow_exception(std::exchange(failure, nullptr));
    } catch (const CompileError& error) {
      const std::vector<Type> tried = chosen;
      for (size_t k = 0; k < types.size(); ++k)
        if (!chosen[k]->leaves.empty() && can_be_literal(types[k]) &&
            (holds_string(types[k]) || asks_for_literal(error)))
          chosen[k] = boxer.family.make(
              {.items = {types[k]}, .object = hold(arguments[k]), .text = text_of(nb::repr(arguments[k]))});
      if (chosen == tried) throw;
      try {
        compile(chosen);
      } catch (const CompileError&) {
        failure = std::current_exception();
      }
    }
  for (size_t k = 0; k < types.size(); ++k) {
    std::vector<Type> fewer = chosen;
    fewer[k] = types[k];
    if (fewer == chosen || fewer == types) continue;
    try {
      compile(fewer);
      chosen = std::move(fewer);
    } catch (const CompileError&) {
      continue;
    }
  }
  return chosen;
}

} // namespace jitney::python
