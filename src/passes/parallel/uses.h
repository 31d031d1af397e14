#pragma once

#include "passes/parallel/body.h"

namespace jitney::passes {

/// A place in a loop that reads or writes memory which its iterations have in common.
struct SharedUse {
  enum class Kind : uint8_t {
    /// A load or a store at the address.
    item,
    /// A call that may reach all of a view, which starts at the address. With no address, all of the owner.
    view,
    /// A call of foreign code or of an intrinsic, whose author answers for what it does.
    foreign,
  };

  Kind kind;
  bool writes;
  ir::Value owner;
  ir::Value address;
  const ir::Instruction* instruction;
};

struct SharedUses {
  std::vector<SharedUse> uses;
  /// Null unless the loop does something that no analysis of the uses could allow.
  const char* obstacle = nullptr;
};

SharedUses find_shared_uses(const ir::Module& module, const Body& body);

} // namespace jitney::passes
