// LLVM has a listener for this, but it shifts each line by 64 bytes, which the perf of today does not undo.
// The dump's format is in Linux's tools/perf/Documentation/jitdump-specification.txt.

#include "jit/perf.h"

#include "support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/DebugInfo/DWARF/DWARFContext.h>
#include <llvm/Object/ELFObjectFile.h>

#include <algorithm>
#include <chrono>
#include <fcntl.h>
#include <mutex>
#include <sys/mman.h>
#include <unistd.h>

namespace jitney::jit {
namespace {

enum class Record : uint32_t { code = 0, lines = 2 };

template <class... Fields>
std::string packed(const Fields&... fields) {
  return cat(std::string_view(reinterpret_cast<const char*>(&fields), sizeof(fields))...);
}

/// By the clock that `perf record -k 1` uses.
uint64_t now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

std::string record(Record kind, const std::string& body) {
  return packed(kind, static_cast<uint32_t>(16 + body.size()), now()) + body;
}

void append(int file, const std::string& bytes) { std::ignore = write(file, bytes.data(), bytes.size()); }

struct Files {
  pid_t process = 0;
  int map = -1;
  int dump = -1;
  uint64_t functions = 0;
};

Files open_files(uint32_t architecture) {
  constexpr uint32_t magic = 0x4A695444;
  constexpr uint32_t version = 1;
  constexpr uint32_t header_size = 40;
  constexpr int flags = O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC;
  const char* folder = std::getenv("JITDUMPDIR");
  const pid_t process = getpid();
  // Python's own support for perf adds to the same map.
  const Files files{process, open(cat("/tmp/perf-", process, ".map").c_str(), flags, 0600),
                    open(cat(folder ? folder : "/tmp", "/jit-", process, ".dump").c_str(), flags | O_TRUNC, 0600)};
  append(files.dump, packed(magic, version, header_size, architecture, uint32_t{0}, process, now(), uint64_t{0}));
  // This mapping is how perf learns of the dump.
  std::ignore = mmap(nullptr, header_size, PROT_READ | PROT_EXEC, MAP_PRIVATE, files.dump, 0);
  return files;
}

/// Empty if it has none.
std::string lines_of(llvm::DWARFContext& dwarf, llvm::object::SectionedAddress start, uint64_t size, uint64_t address) {
  llvm::DILineInfoTable rows =
      dwarf.getLineInfoForAddressRange(start, size, {llvm::DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath});
  // Code that LLVM made up or merged has no line. It counts for the one before.
  llvm::erase_if(rows, [](const auto& row) { return row.second.Line == 0; });
  if (rows.empty()) return {};
  rows.emplace_back(start.Address + size, llvm::DILineInfo(rows.back().second));
  std::string body = packed(address, uint64_t{rows.size()});
  for (const auto& [at, place] : rows)
    body += cat(packed(address + (at - start.Address), place.Line, uint32_t{0}), place.FileName, '\0');
  return record(Record::lines, body);
}

} // namespace

void tell_perf(const llvm::object::ObjectFile& object, const llvm::RuntimeDyld::LoadedObjectInfo& loaded) {
  static std::mutex mutex;
  static Files files;
  const std::scoped_lock lock(mutex);
  if (files.process != getpid()) files = open_files(llvm::cast<llvm::object::ELFObjectFileBase>(object).getEMachine());
  const std::unique_ptr<llvm::DWARFContext> dwarf = llvm::DWARFContext::create(object);
  for (const llvm::object::ELFSymbolRef symbol : object.symbols()) {
    const uint64_t size = symbol.getSize();
    if (symbol.getELFType() != llvm::ELF::STT_FUNC || size == 0) continue;
    std::string name(llvm::cantFail(symbol.getName()));
    std::ranges::replace(name, '\n', ' ');
    const llvm::object::SectionRef section = *llvm::cantFail(symbol.getSection());
    const uint64_t offset = llvm::cantFail(symbol.getValue());
    const uint64_t address = loaded.getSectionLoadAddress(section) + offset;
    append(files.map, cat(llvm::utohexstr(address), " ", llvm::utohexstr(size), " ", name, "\n"));
    append(files.dump, lines_of(*dwarf, {offset, section.getIndex()}, size, address));
    append(files.dump,
           record(Record::code, cat(packed(files.process, gettid(), address, address, size, files.functions++), name,
                                    '\0', std::string_view(reinterpret_cast<const char*>(address), size))));
  }
}

} // namespace jitney::jit
