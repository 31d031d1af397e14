#pragma once

// How passes tell `explain` what they did. Nobody listens to an ordinary compilation, and then each call returns at
// once. In one that is being explained, every instruction that the front end made has a site.

#include "passes/loops.h"
#include "support/remark.h"

#include <string_view>

namespace jitney::passes {

/// Gathers the remarks of the passes that this thread runs during its lifetime.
class Listener {
public:
  explicit Listener(std::vector<Remark>& remarks);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();
};

void remark(uint32_t site, std::string_view outcome, std::string_view detail = {});
/// About a loop. Make it before changing the loop.
void remark(const LoopAnalysis& loops, uint32_t loop, std::string_view outcome, std::string_view detail = {});

/// Remarks on each check, allocation and call that is still there, and on why it is.
void remark_on_what_remains(const ir::Module& module, const ir::Function& function);

} // namespace jitney::passes
