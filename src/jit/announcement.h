#pragma once

#include <llvm/ExecutionEngine/RuntimeDyld.h>

namespace jitney::jit {

/// Makes code that has been linked known to gdb for this object's lifetime, and to perf if that is wanted.
class Announcement {
public:
  Announcement(const llvm::object::ObjectFile& object, const llvm::RuntimeDyld::LoadedObjectInfo& loaded);
  Announcement(const Announcement&) = delete;
  Announcement& operator=(const Announcement&) = delete;
  ~Announcement();
};

} // namespace jitney::jit
