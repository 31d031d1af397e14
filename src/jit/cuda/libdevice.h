#pragma once

#include <string>

namespace llvm {
class Module;
}

namespace jitney::jit::cuda {

/// Copies in the functions of libdevice that the module calls, if it calls any. Throws MissingLibdevice.
void link_libdevice(llvm::Module& module, const std::string& path, int capability);

} // namespace jitney::jit::cuda
