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
  /// For each loop that asked for threads: its site, and why it does not get them, if it does not.
  std::vector<std::pair<uint32_t, std::string>> parallel_notes;
  std::shared_ptr<runtime::SiteTable> sites = std::make_shared<runtime::SiteTable>();
  /// C calls the first function, not Python. See codegen::entry_symbol.
  bool has_c_entry = false;
};

} // namespace jitney::ir
