#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace llvm {
class Type;
}

namespace jitney::toolkit {

/// A valid data layout. It keeps only the text: LLVM's own class caches by the address of a type, and so cannot outlive
/// a context. The caller holds the lock of a type's context.
class DataLayout {
public:
  explicit DataLayout(std::string_view text);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] uint64_t abi_size(llvm::Type& type) const;
  [[nodiscard]] uint64_t abi_alignment(llvm::Type& type) const;
  [[nodiscard]] uint64_t element_offset(llvm::Type& type, int64_t position) const;

private:
  std::string text_;
};

} // namespace jitney::toolkit
