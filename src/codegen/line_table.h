#pragma once

#include "ir/module.h"

#include <llvm/IR/DIBuilder.h>

#include <map>

namespace jitney::codegen {

/// The DWARF that tells debuggers and profilers which Python function and line machine code comes from, with a frame
/// for each inlined call.
class LineTable {
public:
  LineTable(const runtime::SiteTable& sites, llvm::Module& target);

  /// Begins a function, and gives the place of its first instructions.
  llvm::DILocation* describe(const ir::Function& function, llvm::Function& target);
  /// Within that function. Null if the instruction does not know its place.
  llvm::DILocation* place_of(const ir::Instruction& instruction);
  /// Gives the entry its Python name, as tools go by symbols, and leaves a jump to it under the old one.
  void finish(llvm::Function& entry, const ir::Function& function);

private:
  [[nodiscard]] uint32_t location_of(const ir::Instruction& instruction) const;
  llvm::DISubprogram* new_scope(const runtime::Location& start);
  llvm::DILocation* translate(uint32_t location);

  const runtime::SiteTable& sites_;
  llvm::DIBuilder builder_;
  llvm::DICompileUnit* unit_ = nullptr;
  llvm::DISubprogram* current_ = nullptr;
  std::map<const runtime::SourceFunction*, llvm::DISubprogram*> inlined_;
};

} // namespace jitney::codegen
