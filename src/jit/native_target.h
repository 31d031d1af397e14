#pragma once

namespace jitney::jit {

/// Registers the host's back end with LLVM. Any thread may call it, any number of times.
void initialize_native_target();

} // namespace jitney::jit
