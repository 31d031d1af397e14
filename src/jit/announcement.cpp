#include "jit/announcement.h"

#include "jit/backend.h"
#include "jit/perf.h"

#include <llvm/ExecutionEngine/JITEventListener.h>

namespace jitney::jit {
namespace {

constinit bool is_profiling = false;

} // namespace

void enable_profiling() { is_profiling = true; }

Announcement::Announcement(const llvm::object::ObjectFile& object, const llvm::RuntimeDyld::LoadedObjectInfo& loaded) {
  const auto key = reinterpret_cast<uintptr_t>(this);
  llvm::JITEventListener::createGDBRegistrationListener()->notifyObjectLoaded(key, object, loaded);
  if (is_profiling) tell_perf(object, loaded);
}

Announcement::~Announcement() {
  llvm::JITEventListener::createGDBRegistrationListener()->notifyFreeingObject(reinterpret_cast<uintptr_t>(this));
}

} // namespace jitney::jit
