#include "codegen/line_table.h"

#include "codegen/codegen.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

namespace jitney::codegen {

using runtime::no_location;

LineTable::LineTable(const runtime::SiteTable& sites, llvm::Module& target) : sites_(sites), builder_(target) {
  target.addModuleFlag(llvm::Module::Warning, "Debug Info Version", llvm::DEBUG_METADATA_VERSION);
  target.addModuleFlag(llvm::Module::Max, "Dwarf Version", 4);
}

uint32_t LineTable::location_of(const ir::Instruction& instruction) const {
  return instruction.site == ir::no_site ? no_location : sites_.sites[instruction.site].location;
}

llvm::DISubprogram* LineTable::new_scope(const runtime::Location& start) {
  llvm::DIFile* file = builder_.createFile(start.function->filename, "");
  if (!unit_) unit_ = builder_.createCompileUnit(llvm::dwarf::DW_LANG_C, file, "Jitney", true, "", 0);
  const unsigned line = std::max(start.position.line, 0);
  return builder_.createFunction(
      file, start.function->name, "", file, line, builder_.createSubroutineType(builder_.getOrCreateTypeArray({})),
      line, llvm::DINode::FlagZero, llvm::DISubprogram::SPFlagDefinition | llvm::DISubprogram::SPFlagOptimized);
}

llvm::DILocation* LineTable::describe(const ir::Function& function, llvm::Function& target) {
  uint32_t first = no_location;
  for (const ir::Block& block : function.blocks)
    for (ir::InstructionId id : block.instructions) first = std::min(first, location_of(function.instruction(id)));
  while (first != no_location && sites_.locations[first].caller != no_location) first = sites_.locations[first].caller;
  current_ = new_scope(first != no_location ? sites_.locations[first]
                                            : runtime::Location{std::make_shared<runtime::SourceFunction>(
                                                  runtime::SourceFunction{"<jitney>", function.name})});
  target.setSubprogram(current_);
  target.setUWTableKind(llvm::UWTableKind::Async);
  target.addFnAttr("frame-pointer", "all");
  return llvm::DILocation::get(target.getContext(), current_->getLine(), 0, current_);
}

llvm::DILocation* LineTable::translate(uint32_t location) {
  const auto& [function, position, caller] = sites_.locations[location];
  llvm::DISubprogram*& scope = caller == no_location ? current_ : inlined_[function.get()];
  if (!scope) scope = new_scope(sites_.locations[location]);
  return llvm::DILocation::get(scope->getContext(), std::max(position.line, 0), 0, scope,
                               caller == no_location ? nullptr : translate(caller));
}

llvm::DILocation* LineTable::place_of(const ir::Instruction& instruction) {
  const uint32_t location = location_of(instruction);
  return location == no_location ? nullptr : translate(location);
}

void LineTable::finish(llvm::Function& entry, const ir::Function& function) {
  builder_.finalize();
  const bool is_wrapped = !entry.hasName();
  entry.setName("python." + function.name);
  if (is_wrapped) return;
  llvm::Function* jump =
      llvm::Function::Create(entry.getFunctionType(), llvm::Function::ExternalLinkage, entry_symbol, entry.getParent());
  jump->setAttributes(entry.getAttributes().removeFnAttribute(entry.getContext(), "frame-pointer"));
  entry.setLinkage(llvm::Function::InternalLinkage);
  llvm::IRBuilder<> builder(llvm::BasicBlock::Create(entry.getContext(), "", jump));
  llvm::CallInst* call = builder.CreateCall(&entry, jump->getArg(0));
  call->addRetAttr(llvm::Attribute::ZExt);
  call->setTailCall();
  builder.CreateRet(call);
}

} // namespace jitney::codegen
