#pragma once

#include "ir/module.h"

#include <optional>
#include <string>

namespace jitney::jit {

/// The disk cache's entry for one function and its callees.
///
/// Its name is a hash of their optimised IR, the processor and this build of Jitney. The IR has every global and callee
/// resolved and holds no addresses, so an entry cannot be stale. No failure here costs more than a compilation.
class CachedObject {
public:
  /// For code that is not this processor's, `target` holds all that it depends on besides the IR.
  CachedObject(const ir::Module& module, uint32_t root, std::string_view target = {});

  [[nodiscard]] std::optional<std::string> read() const;
  void write(const std::string& object) const;

private:
  std::string key_;
};

/// Before the first compilation. With an empty folder there is no cache.
void configure_cache(std::string folder, uint64_t most_bytes);

} // namespace jitney::jit
