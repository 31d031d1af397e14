#include "frontend/strings/literals.h"

#include "frontend/library.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

constexpr std::string_view not_literal = "literally() needs a constant, or an int, bool or str argument, not ";

class LiteralFamily final : public Family {
public:
  LiteralFamily() noexcept : Family("literal") {}

  [[nodiscard]] std::vector<ir::Rep> leaves(const TypeInfo& /*type*/) const override { return {}; }
  [[nodiscard]] std::string describe(const Type& type) const override { return cat("Literal(", type->text, ")"); }
};

const LiteralFamily family;

const LibraryPart literals([](Library& library) {
  library.add_keeping_optionals("jitney.literally", "value", [](Emitter& e, Args args) {
    if (!e.known(args[0])) e.refuse(cat(not_literal, "this ", describe(args[0].type)));
    return args[0];
  });
});

} // namespace

const Family& literal_family() { return family; }

bool asks_for_literal(const CompileError& error) { return std::string_view(error.what()).starts_with(not_literal); }

} // namespace jitney::frontend
