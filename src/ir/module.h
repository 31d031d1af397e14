#pragma once

#include "ir/function.h"
#include "runtime/errors.h"

#include <memory>

namespace jitney::ir {

/// One compilation: a function and all that it calls. Instructions hold no addresses, only indexes into these tables.
struct Module {
  /// The first is the one that Python calls.
  std::deque<Function> functions;
  /// Frozen data and Python objects. The linker gives compiled code their addresses.
  std::vector<std::shared_ptr<const void>> constants;
  std::shared_ptr<runtime::SiteTable> sites = std::make_shared<runtime::SiteTable>();
  /// C calls the first function, not Python. See codegen::entry_symbol.
  bool has_c_entry = false;
};

} // namespace jitney::ir
