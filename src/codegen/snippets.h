#pragma once

namespace llvm {
class Module;
}

namespace jitney::codegen {

/// Puts the LLVM IR of users' extensions in place of the calls to it. Such a callee's name is "snippet:" and then, in
/// Base64, a verified module that defines `jitney.snippet`. So whatever identifies our IR covers theirs too.
void splice_snippets(llvm::Module& target);

} // namespace jitney::codegen
