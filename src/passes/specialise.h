#pragma once

#include "ir/module.h"

namespace jitney::passes {

/// An i64 parameter of the first function, and the value that it is expected to have.
struct KnownArgument {
  size_t index;
  int64_t value;
};

/// Makes those parameters constants, before any other pass. A call with other values goes to a deferred copy.
void specialise(ir::Module& module, std::span<const KnownArgument> known);

} // namespace jitney::passes
