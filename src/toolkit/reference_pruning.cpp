#include "toolkit/reference_pruning.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

#include <atomic>

// An incref and a later decref cancel only if the object stays alive without them. Any other decref in between might
// drop its last reference, through an alias or a container, so it blocks the pair unless nothing runs after it.

namespace jitney::toolkit {
namespace {

using Calls = llvm::SmallVector<llvm::Instruction*, 8>;
using Blocks = llvm::SmallSetVector<llvm::BasicBlock*, 16>;

std::array<std::atomic<uint64_t>, 4> removed_calls;

/// The object that the instruction passes to `callee`, or null if it is no such call.
const llvm::Value* argument_of(const llvm::Instruction& instruction, llvm::StringRef callee) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (!call || call->arg_size() != 1 || !call->use_empty()) return nullptr;
  return call->getCalledOperand()->getName() == callee ? call->getArgOperand(0)->stripPointerCasts() : nullptr;
}

const llvm::Value* retained(const llvm::Instruction& instruction) { return argument_of(instruction, "NRT_incref"); }
const llvm::Value* released(const llvm::Instruction& instruction) { return argument_of(instruction, "NRT_decref"); }

bool raises(const llvm::BasicBlock& block) {
  return llvm::any_of(block, [](const llvm::Instruction& instruction) {
    return llvm::isa<llvm::StoreInst>(instruction) && instruction.getMetadata("numba_exception_output");
  });
}

bool remove(const Calls& calls, Pruning kind) {
  for (llvm::Instruction* call : calls) call->eraseFromParent();
  removed_calls[static_cast<size_t>(kind)] += calls.size();
  return !calls.empty();
}

Calls cancelling_in(llvm::BasicBlock& block) {
  Calls cancelling;
  llvm::DenseMap<const llvm::Value*, Calls> increfs, decrefs;
  bool endangered = false;
  for (llvm::Instruction& instruction : block) {
    const llvm::Value* gained = retained(instruction);
    const llvm::Value* object = gained ? gained : released(instruction);
    if (endangered && (gained || !object)) {
      increfs.clear();
      endangered = false;
    }
    if (!object) continue;
    // A decref and a later incref always cancel: without them the object only has more references.
    if (Calls& partners = (gained ? decrefs : increfs)[object]; !partners.empty()) {
      cancelling.append({partners.pop_back_val(), &instruction});
    } else if (llvm::isa<llvm::ConstantPointerNull>(object)) {
      cancelling.push_back(&instruction);
    } else {
      (gained ? increfs : decrefs)[object].push_back(&instruction);
      endangered |= !gained;
    }
  }
  return cancelling;
}

/// Whether no decref can run from the start of a block onwards.
bool never_releases(llvm::BasicBlock& start, size_t block_limit) {
  Blocks reached;
  reached.insert(&start);
  for (size_t next = 0; next < reached.size(); ++next) {
    if (next == block_limit || llvm::any_of(*reached[next], released)) return false;
    reached.insert_range(llvm::successors(reached[next]));
  }
  return true;
}

/// The incref and the decrefs that end each path from it, or nothing if they do not cancel.
Calls cancelling_from(llvm::Instruction& incref, Pruning kind, size_t block_limit) {
  llvm::BasicBlock* head = incref.getParent();
  if (llvm::succ_empty(head) || std::any_of(incref.getIterator(), head->end(), released)) return {};
  const llvm::Value* object = retained(incref);
  Calls cancelling{&incref};
  // `holding` are the blocks that end with the reference still held; `closed` must be entered only from those.
  Blocks reached, holding, closed;
  holding.insert(head);
  reached.insert_range(llvm::successors(head));
  for (size_t next = 0; next < reached.size(); ++next) {
    llvm::BasicBlock* block = reached[next];
    if (next == block_limit || block == head) return {};
    if (auto decref = llvm::find_if(*block, released); decref != block->end()) {
      while (released(*decref) && released(*decref) != object) ++decref;
      if (!released(*decref)) return {};
      cancelling.push_back(&*decref);
    } else if (kind == Pruning::FanoutRaise && raises(*block) && never_releases(*block, block_limit)) {
      continue;
    } else {
      if (llvm::succ_empty(block)) return {};
      holding.insert(block);
      reached.insert_range(llvm::successors(block));
    }
    closed.insert(block);
  }
  if (cancelling.size() == 1 || (kind == Pruning::Diamond && cancelling.size() > 2)) return {};
  for (llvm::BasicBlock* block : closed)
    for (llvm::BasicBlock* before : llvm::predecessors(block))
      if (!holding.contains(before)) return {};
  return cancelling;
}

bool prune(llvm::Function& function, Pruning kind, size_t block_limit) {
  bool changed = false;
  for (llvm::BasicBlock& block : function) {
    if (kind == Pruning::Block) {
      changed |= remove(cancelling_in(block), kind);
      continue;
    }
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(block))
      if (retained(instruction)) changed |= remove(cancelling_from(instruction, kind, block_limit), kind);
  }
  return changed;
}

} // namespace

bool prune_references(llvm::Function& function, unsigned subpasses, size_t block_limit) {
  for (bool changed = false;; changed = true) {
    bool progress = false;
    for (const Pruning kind : {Pruning::Block, Pruning::Diamond, Pruning::Fanout, Pruning::FanoutRaise})
      if (subpasses >> static_cast<unsigned>(kind) & 1) progress |= prune(function, kind, block_limit);
    if (!progress) return changed;
  }
}

std::array<uint64_t, 4> pruned_calls() {
  return {removed_calls[0], removed_calls[1], removed_calls[2], removed_calls[3]};
}

} // namespace jitney::toolkit
