#include "codegen/line_table.h"
#include "codegen/lowering.h"
#include "codegen/snippets.h"

#include <algorithm>

namespace jitney::codegen {
namespace {

template <class Visit>
void for_each_instruction(const ir::Function& function, const Visit& visit) {
  for (const ir::Block& block : function.blocks)
    for (ir::InstructionId id : block.instructions) visit(function.instruction(id));
}

llvm::Function* declare(llvm::Module& target, const ir::Function& function, bool takes_stack_limit) {
  llvm::LLVMContext& context = target.getContext();
  llvm::SmallVector<llvm::Type*, 16> parameters;
  llvm::SmallVector<llvm::Type*, 8> results{type_of(context, ir::Rep::i1)};
  for (ir::Value parameter : function.blocks[0].parameters)
    parameters.push_back(type_of(context, function.rep(parameter)));
  if (takes_stack_limit) parameters.push_back(type_of(context, ir::Rep::ptr));
  for (ir::Rep rep : function.results) results.push_back(type_of(context, rep));
  // The prefix keeps a user's function from taking the name of one in the runtime.
  llvm::Function* declared =
      llvm::Function::Create(llvm::FunctionType::get(llvm::StructType::get(context, results), parameters, false),
                             llvm::Function::InternalLinkage, "python." + function.name, target);
  declared->setCallingConv(llvm::CallingConv::Fast);
  declared->setDoesNotThrow();
  return declared;
}

/// A function that does nothing but call the given one.
ir::Function forwarder(const ir::Function& callee, uint32_t index) {
  ir::Function function;
  function.name = callee.name;
  function.add_block();
  for (ir::Value parameter : callee.blocks[0].parameters) function.add_parameter(0, callee.rep(parameter));
  const ir::InstructionId call = function.create({.op = ir::Op::call,
                                                  .operands = function.blocks[0].parameters,
                                                  .immediate = index,
                                                  .site = ir::silent_site,
                                                  .block = 0},
                                                 callee.results);
  function.blocks[0].instructions = {
      call, function.create({.op = ir::Op::return_, .operands = function.instruction(call).results, .block = 0}, {})};
  return function;
}

} // namespace

std::vector<uint32_t> compiled_together(const ir::Module& module, uint32_t root) {
  std::vector<uint32_t> found{root};
  for (size_t next = 0; next < found.size(); ++next)
    for_each_instruction(module.functions[found[next]], [&](const ir::Instruction& instruction) {
      if (instruction.op == ir::Op::call && !module.functions[instruction.immediate].is_deferred &&
          std::ranges::count(found, instruction.immediate) == 0)
        found.push_back(instruction.immediate);
    });
  return found;
}

void generate(const ir::Module& module, uint32_t root, llvm::Module& target, unsigned vector_bytes, bool has_lines) {
  const std::unique_ptr<LineTable> lines = has_lines ? std::make_unique<LineTable>(*module.sites, target) : nullptr;
  Callees callees{.vector_bytes = vector_bytes, .lines = lines.get()};
  for (uint32_t index : compiled_together(module, root))
    for_each_instruction(module.functions[index], [&](const ir::Instruction& instruction) {
      callees.pass_stack_limit |= instruction.op == ir::Op::check_stack;
      if (instruction.op == ir::Op::call && !module.functions[instruction.immediate].is_deferred)
        callees.functions[instruction.immediate] = nullptr;
    });

  llvm::LLVMContext& context = target.getContext();
  llvm::Function* entry = llvm::Function::Create(
      llvm::FunctionType::get(type_of(context, ir::Rep::i1), {type_of(context, ir::Rep::ptr)}, false),
      llvm::Function::ExternalLinkage, entry_symbol, target);
  entry->addRetAttr(llvm::Attribute::ZExt);
  entry->addParamAttr(0, llvm::Attribute::NoAlias);
  entry->setDoesNotThrow();
  for (auto& [index, declared] : callees.functions)
    declared = declare(target, module.functions[index], callees.pass_stack_limit);
  for (const auto& [index, declared] : callees.functions)
    Lowering(module, module.functions[index], callees, *declared, false).run();
  if (callees.functions.contains(root))
    Lowering(module, forwarder(module.functions[root], root), callees, *entry, true).run();
  else
    Lowering(module, module.functions[root], callees, *entry, true).run();
  splice_snippets(target);
  if (module.has_c_entry && root == 0) wrap_entry_for_c(module.functions[root], *entry);
  if (lines) lines->finish(*entry, module.functions[root]);
}

} // namespace jitney::codegen
