#include "ir/opcodes.h"

#include <iterator>

namespace jitney::ir {
namespace {

/// Drops the underscore that keeps a name from being a C++ keyword.
constexpr std::string_view spelling(std::string_view name) { return name.substr(0, name.size() - name.ends_with('_')); }

constexpr OpInfo table[] = {
#define X(name, operands, result, effects) {spelling(#name), operands, result, effects},
    JITNEY_OPCODES(X)
#undef X
};

} // namespace

const OpInfo& info(Op op) { return table[static_cast<size_t>(op)]; }

std::optional<Op> op_named(std::string_view name) {
  for (size_t k = 0; k < std::size(table); ++k)
    if (table[k].name == name) return static_cast<Op>(k);
  return std::nullopt;
}

} // namespace jitney::ir
