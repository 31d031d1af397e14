// Calls through C function pointers.

#include "frontend/conversion.h"
#include "frontend/foreign/foreign.h"
#include "frontend/library.h"
#include "support/text.h"

namespace jitney::frontend {
namespace {

using ir::Rep;

class FunctionFamily final : public Family {
public:
  FunctionFamily() noexcept : Family("C function") {}

  [[nodiscard]] std::vector<Rep> leaves(const TypeInfo& /*type*/) const override { return {Rep::ref, Rep::ptr}; }

  [[nodiscard]] std::string describe(const Type& type) const override {
    return cat(frontend::describe(type->items[0]), " (*)(",
               join(std::span(type->items).subspan(1), ", ", [](const Type& each) { return frontend::describe(each); }),
               type->parameter != 0 ? ") with the GIL" : ")");
  }
};

const FunctionFamily functions;

/// Adds to `kept` the owner of any memory that the argument lets the callee reach.
ir::Value pass(Emitter& e, const Value& given, const Type& parameter, std::vector<ir::Value>& kept) {
  if (is_number(given.type) && is_number(parameter) && given.kind() > std::max(parameter->kind, Kind::integer))
    e.refuse(cat("cannot pass ", describe(given.type), " to a C function as ", describe(parameter)),
             "Convert it first.");
  const Value argument = convert_to_declared(e, given, parameter);
  if (!is_number(parameter)) {
    kept.push_back(argument.leaves[0]);
    return argument.leaves[1];
  }
  if (!is_integral(parameter)) return argument.leaf();
  if (const ir::Value owner = owner_behind(e, argument.leaf())) kept.push_back(owner);
  // A callee may rely on a narrow integer having been extended.
  return parameter->bits < 32 ? cast_number(e, argument, types::integer(32, true)).leaf() : argument.leaf();
}

Value call_through(Emitter& e, Args args) {
  const Value& callee = args[0];
  const std::vector<Value> given = args[1].items();
  const Type& result = callee.type->items[0];
  const std::span<const Type> parameters = std::span(callee.type->items).subspan(1);
  if (given.size() != parameters.size())
    e.refuse(cat(describe(callee.type), " takes ", parameters.size(), " argument(s), but got ", given.size()));
  std::vector<ir::Value> operands{callee.leaves[1]};
  std::vector<ir::Value> kept{callee.leaves[0]};
  for (size_t k = 0; k < given.size(); ++k) operands.push_back(pass(e, given[k], parameters[k], kept));
  const std::optional<Rep> returned = result->leaves.empty() ? std::nullopt : std::optional(result->leaves.back());
  const ir::Value gil = callee.type->parameter != 0 ? e.call_native("enter_python_api", Rep::i64, {}) : ir::Value{};
  const ir::Value leaf = e.call_native("", returned, std::move(operands), ir::reads | ir::writes, kept);
  if (gil) e.check_native(e.call_native("leave_python_api", Rep::i1, {gil}));
  // It may write through a pointer that it was given earlier.
  e.writes.emplace_back();
  if (!returned) return none_value();
  return is_number(result) ? Value{result, {leaf}} : Value{result, {unknown_owner(e), leaf}};
}

const LibraryPart part([](Library& library) {
  library.add_keeping_optionals("C function.__call__", "self, *args", call_through);
  library.add_attribute("C function.address", [](Emitter& e, const Value& self) {
    return int_value(e.convert(ir::Op::bitcast, self.leaves[1], Rep::i64));
  });
});

} // namespace

const Family& c_function_family() { return functions; }

} // namespace jitney::frontend
