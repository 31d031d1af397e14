#pragma once

#include "python/values.h"
#include "support/function_ref.h"

#include <span>

namespace jitney::python {

/// For a function that did not compile for the types of these arguments. Looks for the fewest arguments whose values
/// it needs as constants, and gives its parameters with those made literal. Strings are always candidates, and
/// integers if `literally` asks.
///
/// Call it while handling the CompileError; `compile` throws one too. If no choice compiles, the last error goes on.
std::vector<Type> find_literal_parameters(std::span<PyObject* const> arguments, const std::vector<Type>& types,
                                          FunctionRef<void(const std::vector<Type>&)> compile);

} // namespace jitney::python
