#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace llvm {
class MemoryBuffer;
namespace object {
class ObjectFile;
}
} // namespace llvm

namespace jitney::toolkit {

/// Its views last as long as the file does.
struct Section {
  std::string_view name, data;
  uint64_t address, size;
  bool is_text;
};

/// A parsed copy of an object file. It never changes, so threads may share it.
class ObjectFile {
public:
  explicit ObjectFile(std::string_view bytes);
  ~ObjectFile();

  [[nodiscard]] const llvm::object::ObjectFile& get() const { return *file_; }
  [[nodiscard]] std::vector<Section> sections() const;
  /// Throws `Error` unless a linker can load the file into this process.
  void check_loadable() const;

private:
  std::unique_ptr<llvm::MemoryBuffer> bytes_;
  std::unique_ptr<llvm::object::ObjectFile> file_;
};

} // namespace jitney::toolkit
