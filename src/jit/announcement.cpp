#include "jit/announcement.h"

#include "jit/backend.h"
#include "support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ExecutionEngine/JITEventListener.h>
#include <llvm/Object/ELFObjectFile.h>

#include <algorithm>
#include <fcntl.h>
#include <unistd.h>

namespace jitney::jit {
namespace {

constinit bool is_profiling = false;

/// perf takes names from this file. For lines, it needs the dump that LLVM's listener writes.
void add_to_perf_map(const llvm::object::ObjectFile& object, const llvm::RuntimeDyld::LoadedObjectInfo& loaded) {
  std::string lines;
  for (const llvm::object::ELFSymbolRef symbol : object.symbols()) {
    if (symbol.getELFType() != llvm::ELF::STT_FUNC || symbol.getSize() == 0) continue;
    std::string name(llvm::cantFail(symbol.getName()));
    std::ranges::replace(name, '\n', ' ');
    const uint64_t start =
        loaded.getSectionLoadAddress(*llvm::cantFail(symbol.getSection())) + llvm::cantFail(symbol.getValue());
    lines += cat(llvm::utohexstr(start), " ", llvm::utohexstr(symbol.getSize()), " ", name, "\n");
  }
  const int file =
      open(cat("/tmp/perf-", getpid(), ".map").c_str(), O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (file < 0) return;
  std::ignore = write(file, lines.data(), lines.size());
  close(file);
}

} // namespace

void enable_profiling() { is_profiling = true; }

Announcement::Announcement(const llvm::object::ObjectFile& object, const llvm::RuntimeDyld::LoadedObjectInfo& loaded) {
  const auto key = reinterpret_cast<uintptr_t>(this);
  llvm::JITEventListener::createGDBRegistrationListener()->notifyObjectLoaded(key, object, loaded);
  if (!is_profiling) return;
  add_to_perf_map(object, loaded);
  // Null if LLVM was built without it.
  if (llvm::JITEventListener* perf = llvm::JITEventListener::createPerfJITEventListener())
    perf->notifyObjectLoaded(key, object, loaded);
}

Announcement::~Announcement() {
  llvm::JITEventListener::createGDBRegistrationListener()->notifyFreeingObject(reinterpret_cast<uintptr_t>(this));
}

} // namespace jitney::jit
