#pragma once

#include "codegen/codegen.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <map>

namespace jitney::codegen {

class LineTable;

llvm::Type* type_of(llvm::LLVMContext& context, ir::Rep rep);

/// Lowers an operation that has one result and no effects on memory or control. Operands may be scalars or vectors.
llvm::Value* lower_arithmetic(llvm::IRBuilderBase& builder, const ir::Instruction& instruction,
                              llvm::ArrayRef<llvm::Value*> operands, llvm::Type* result);

/// The same lanes, of 32 or 64 bits, behind a fence that costs nothing and that LLVM does not look through.
llvm::Value* fenced(llvm::IRBuilderBase& builder, llvm::Value* lanes);

struct Checked {
  llvm::Value* result;
  llvm::Value* succeeded;
};

/// The same for the operations that may raise, and only compute. `result` is null for a plain check.
Checked lower_check(llvm::IRBuilderBase& builder, const ir::Instruction& instruction,
                    llvm::ArrayRef<llvm::Value*> operands);

/// The LLVM functions of a module's IR functions, by index.
struct Callees {
  std::map<uint32_t, llvm::Function*> functions;
  /// Whether they take the stack's limit as a last argument, which they do if any of them is recursive.
  bool pass_stack_limit = false;
  unsigned vector_bytes = 0;
  /// Null unless debug information is wanted.
  LineTable* lines = nullptr;
};

/// Lowers one function. control.cpp has its blocks, errors and calls; usual_cases.cpp its short cuts; memory.cpp its
/// memory and references; vectors.cpp its vectors, vector_memory.cpp their loads and stores, and masks.cpp their masks.
class Lowering {
public:
  /// An entry takes and gives its values in slots. Other functions take them as arguments, and return a struct of a
  /// success flag and the results.
  Lowering(const ir::Module& module, const ir::Function& function, const Callees& callees, llvm::Function& target,
           bool is_entry);

  void run();

private:
  struct ErrorExit {
    llvm::BasicBlock* block;
    /// The site, then the two values for its message.
    std::array<llvm::PHINode*, 3> inputs;
  };

  llvm::Value* get(ir::Value value);
  /// Repeats a scalar across the lanes.
  llvm::Value* get(ir::Value value, unsigned lanes);
  [[nodiscard]] llvm::Type* type_of_value(ir::Value value) const;
  llvm::Type* type(ir::Rep rep) const { return type_of(context_, rep); }
  llvm::BasicBlock* new_block();
  llvm::Value* symbol(llvm::StringRef name);
  /// With no name, the first argument is the address of the function.
  llvm::CallInst* call_runtime(llvm::StringRef name, llvm::Type* result, llvm::ArrayRef<llvm::Value*> arguments);
  llvm::Value* slot(llvm::Value* slots, size_t index);
  llvm::Value* allocate_in_frame(uint64_t bytes);

  void receive_arguments();
  void lower(const ir::Instruction& instruction);
  void weigh_records(llvm::BranchInst& branch, const ir::Instruction& instruction);
  void lower_terminator(const ir::Instruction& instruction);
  void lower_return(const ir::Instruction& instruction);
  void lower_call(const ir::Instruction& instruction);
  void lower_native_call(const ir::Instruction& instruction);
  void lower_poll(const ir::Instruction& instruction);
  bool lower_wrap_with_check(const ir::Instruction& wrap);
  bool lower_check_with_excuse(const ir::Instruction& check);
  bool lower_division_by_signs(const ir::Instruction& division);
  /// Adds the edge's arguments to its target's phis, as coming from the current block.
  llvm::BasicBlock* take_edge(const ir::Edge& edge);
  llvm::BranchInst* branch_likely(llvm::Value* condition, llvm::BasicBlock* likely, llvm::BasicBlock* unlikely);
  void raise_unless(llvm::Value* succeeded, const ir::Instruction& instruction,
                    llvm::ArrayRef<llvm::Value*> values = {});
  ErrorExit& error_exit(const ir::Instruction& instruction);

  /// False if it is not an operation on memory or references.
  bool lower_memory(const ir::Instruction& instruction);
  llvm::Value* load(ir::Rep rep, llvm::Value* address);
  llvm::Instruction* store(llvm::Value* value, llvm::Value* address);
  void count(const char* change, llvm::Value* reference);
  void note_aliasing(llvm::Value* access, const ir::Instruction& instruction);

  /// False if it is not an operation that only vectors have.
  bool lower_lanes(const ir::Instruction& instruction);
  llvm::Value* lower_vector_access(const ir::Instruction& instruction);
  llvm::Value* load_narrow_items(llvm::FixedVectorType* items, llvm::Value* address, llvm::Value* mask);
  void move_under_mask(llvm::Value* target, llvm::Value* source, llvm::Value* mask, unsigned size);
  void lower_optional_access(const ir::Instruction& instruction);
  llvm::Value* call_vector_math(const ir::Instruction& instruction, llvm::ArrayRef<llvm::Value*> operands);
  [[nodiscard]] bool may_spill_vectors() const;
  bool lower_wide_conversion(const ir::Instruction& instruction);

  [[nodiscard]] bool is_bare_mask(ir::Value value) const;
  [[nodiscard]] llvm::Type* type_of_parameter(ir::Value parameter) const;
  llvm::Value* wide_mask(ir::Value mask, llvm::Type* wide);
  /// As a vector of i1.
  llvm::Value* narrow_mask(ir::Value mask);
  bool lower_mask_logic(const ir::Instruction& instruction);

  const ir::Module& module_;
  const ir::Function& function_;
  const Callees& callees_;
  llvm::Function& target_;
  llvm::LLVMContext& context_;
  llvm::IRBuilder<> builder_;
  bool is_entry_;
  const DominatorTree tree_;
  const LoopForest loops_;
  llvm::Value* stack_limit_ = nullptr;
  std::vector<llvm::Value*> values_;
  std::vector<llvm::BasicBlock*> blocks_;
  /// The LLVM block in which each block that has been lowered ends.
  std::vector<llvm::BasicBlock*> block_ends_;
  ir::BlockId current_ = 0;
  /// By value, lanes and loop.
  std::map<std::array<uint32_t, 3>, llvm::Value*> splats_;
  std::map<llvm::Value*, llvm::Value*> wide_masks_;
  /// Of the rows that are being stored.
  llvm::SmallVector<llvm::Value*, 4> fields_;
  /// For each loop whose owners are disjoint: LLVM's alias scope of each owner.
  std::map<uint32_t, std::map<uint32_t, llvm::Metadata*>> scopes_;
  /// By the references that they release.
  std::map<std::vector<uint32_t>, ErrorExit> error_exits_;
  /// A check that was lowered together with the instruction before it.
  const ir::Instruction* already_lowered_ = nullptr;
};

/// Replaces the entry by a function that takes and returns the leaves themselves. Owners do not cross to or from C, and
/// an error is reported as unraisable.
void wrap_entry_for_c(const ir::Function& function, llvm::Function& entry);

} // namespace jitney::codegen
