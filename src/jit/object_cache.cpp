#include "jit/object_cache.h"

#include "codegen/codegen.h"
#include "ir/text.h"
#include "jit/backend.h"
#include "support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/raw_ostream.h>

#include <algorithm>
#include <cmath>
#include <dlfcn.h>
#include <unistd.h>

namespace jitney::jit {
namespace {

namespace fs = llvm::sys::fs;

constexpr size_t digest_length = 32;
constexpr llvm::StringLiteral suffix = ".jitney";
/// On average, the cache is trimmed this often while as many bytes are written as it may hold.
constexpr uint64_t trims_per_filling = 32;

struct Settings {
  std::string folder;
  uint64_t most_bytes = 0;
};

Settings& settings() {
  static Settings& current = *new Settings;
  return current;
}

std::string digest_of(llvm::StringRef text) {
  return llvm::toHex(llvm::BLAKE3::hash<digest_length / 2>(llvm::arrayRefFromStringRef(text)), true);
}

/// Taken at import, as the file may be replaced by another build later.
const std::string this_build = [] {
  Dl_info library{};
  fs::file_status file;
  dladdr(reinterpret_cast<void*>(&configure_cache), &library);
  if (fs::status(library.dli_fname, file)) return std::string();
  return cat(file.getSize(), " ", file.getLastModificationTime().time_since_epoch().count());
}();

/// Printed IR shows all NaNs alike.
std::string nan_bits(const ir::Function& function) {
  std::string text;
  for (uint32_t id = 0; id < function.value_count(); ++id)
    if (std::isnan(function.as_real({id}).value_or(0))) text += cat(function[{id}].bits, " ");
  return text;
}

/// Removes the oldest entries, and whatever interrupted writers left among them, until half the room is free.
void trim() {
  std::vector<std::pair<fs::basic_file_status, std::string>> files;
  uint64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator file(settings().folder, error), end; file != end && !error; file.increment(error))
    if (const auto status = file->status(); status && llvm::StringRef(file->path()).ends_with(suffix))
      total += files.emplace_back(*status, file->path()).first.getSize();
  if (total <= settings().most_bytes) return;
  std::ranges::sort(files, {}, [](const auto& file) { return file.first.getLastModificationTime(); });
  for (auto file = files.begin(); file != files.end() && total > settings().most_bytes / 2; ++file)
    if (!fs::remove(file->second)) total -= file->first.getSize();
}

} // namespace

void configure_cache(std::string folder, uint64_t most_bytes) {
  settings() = {this_build.empty() ? "" : std::move(folder), most_bytes};
}

CachedObject::CachedObject(const ir::Module& module, uint32_t root, std::string_view target) {
  if (settings().folder.empty()) return;
  std::string content =
      cat(this_build, "\n", target.empty() ? processor_description() : target, "\n", module.has_c_entry, "\n");
  for (uint32_t index : codegen::compiled_together(module, root))
    content += cat(index, " ", print(module.functions[index]), nan_bits(module.functions[index]));
  key_ = digest_of(content);
}

// A file holds a digest of the key and the object, and then the object.
std::optional<std::string> CachedObject::read() const {
  const std::string path = cat(settings().folder, "/", key_, suffix.data());
  fs::file_status status;
  if (key_.empty() || fs::status(path, status) || status.getUser() != geteuid() || !fs::is_regular_file(status))
    return std::nullopt;
  const auto file = llvm::MemoryBuffer::getFile(path, false, false, true);
  if (!file) return std::nullopt;
  std::string object = (*file)->getBuffer().substr(digest_length).str();
  return (*file)->getBuffer().starts_with(digest_of(key_ + object)) ? std::optional(std::move(object)) : std::nullopt;
}

void CachedObject::write(const std::string& object) const {
  int descriptor = -1;
  llvm::SmallString<128> unfinished;
  const std::string path = cat(settings().folder, "/", key_, suffix.data());
  const std::string pattern = cat(settings().folder, "/%%%%%%%%%%%%", suffix.data());
  if (key_.empty() || fs::create_directories(settings().folder, true, fs::owner_all) ||
      fs::createUniqueFile(pattern, descriptor, unfinished, fs::OF_None, fs::owner_read | fs::owner_write))
    return;
  llvm::raw_fd_ostream file(descriptor, true);
  file << digest_of(key_ + object) << object;
  file.close();
  if (file.has_error() || fs::rename(unfinished, path)) unlink(unfinished.c_str());
  file.clear_error();
  // The key serves as a random number, so that processes need not share a count.
  if (std::hash<std::string>{}(key_) % (1 + (settings().most_bytes / trims_per_filling)) < object.size()) trim();
}

} // namespace jitney::jit
