#pragma once

#include <llvm/ExecutionEngine/RuntimeDyld.h>

namespace jitney::jit {

/// Adds the functions of an object that has been linked to the two files that perf reads: the map, which has their
/// names, and the dump, from which `perf inject --jit` takes their code and lines. A failure only leaves them out.
void tell_perf(const llvm::object::ObjectFile& object, const llvm::RuntimeDyld::LoadedObjectInfo& loaded);

} // namespace jitney::jit
