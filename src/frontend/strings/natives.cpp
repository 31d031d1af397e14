#include "frontend/strings/natives.h"

#include "frontend/conversion.h"

#include <algorithm>

namespace jitney::frontend {
namespace {

using ir::Rep;

constexpr int64_t largest_folded_count = 4096;

/// Compiled code hands NumPy's scalars to Python as Python's own, which print differently.
bool looks_the_same_in_python(const Type& type) {
  if (is_number(type)) return type->origin == Origin::python;
  return (type->kind != Kind::tuple && type->kind != Kind::optional) ||
         std::ranges::all_of(type->items, looks_the_same_in_python);
}

} // namespace

const Type& result_type(const Type& self) {
  return is_string(self) ? string_type() : bytes_family().has(self) ? bytes_type() : bytearray_type();
}

Value call_for_reference(Emitter& e, const char* name, const Type& type, std::vector<ir::Value> arguments,
                         std::span<const ir::Value> kept) {
  const ir::Value made = e.call_native(name, Rep::ref, std::move(arguments), ir::reads | ir::allocates, kept);
  e.check_native(e.ne(made, e.zero(Rep::ref)));
  return {type, {made}};
}

ir::Value reference_or_null(Emitter& e, const Value& string) {
  if (!string.is_given()) return e.zero(Rep::ref);
  if (!string.is(Kind::optional)) return string_reference(e, string);
  return e.select(string.leaf(), string_reference(e, string.items()[0]), e.zero(Rep::ref));
}

ir::Value index_or(Emitter& e, const Value& integer, int64_t otherwise) {
  if (!integer.is_given()) return e.i64(otherwise);
  if (!integer.is(Kind::optional)) return as_index(e, integer, "this argument");
  return e.select(integer.leaf(), index_or(e, integer.items()[0], otherwise), e.i64(otherwise));
}

ir::Value as_byte(Emitter& e, const Value& integer) {
  const ir::Value byte = as_index(e, integer, "a byte");
  e.check(e.emit(ir::Op::ult, {byte, e.i64(256)}), "ValueError", "byte must be in range(0, 256)");
  return byte;
}

Value fold(Emitter& e, const std::string& function, Args arguments) {
  while (!arguments.empty() && !arguments.back()) arguments = arguments.first(arguments.size() - 1);
  std::vector<Frozen> frozen;
  for (const Value& argument : arguments) {
    std::optional<Frozen> known =
        argument && looks_the_same_in_python(argument.type) ? e.known(argument) : std::nullopt;
    if (!known || e.known_integer(argument) > largest_folded_count) return {};
    frozen.push_back(std::move(*known));
  }
  const HostRef callee = function.starts_with("str.")
                             ? e.host.attribute(e.host.import("builtins.str"), function.substr(4))
                             : e.host.import(function);
  try {
    return e.constant(e.host.evaluate(callee, frozen));
  } catch (const HostError&) {
    return {};
  }
}

} // namespace jitney::frontend
