// A call costs a loop more than the draw does, as the loop's floats must leave their registers for it.

#include "codegen/draws.h"

#include "runtime/random/twister.h"

#include <llvm/IR/MDBuilder.h>

namespace jitney::codegen {
namespace {

using runtime::Twister;

/// One run of a function stays on one thread, so it looks that thread's state up once.
llvm::Value* look_up_on_entry(llvm::CallInst* call) {
  llvm::BasicBlock& entry = call->getFunction()->getEntryBlock();
  for (llvm::Instruction& instruction : entry)
    if (auto* earlier = llvm::dyn_cast<llvm::CallInst>(&instruction);
        earlier && earlier->getCalledOperand() == call->getCalledOperand()) {
      call->eraseFromParent();
      return earlier;
    }
  call->moveBefore(entry.begin());
  return call;
}

/// The path that takes words from a Twister::Output. Where it gives up, nothing is taken, and the call runs instead.
class Shortcut {
public:
  Shortcut(llvm::IRBuilderBase& builder, llvm::CallInst* call, uint32_t words)
      : b_(builder), call_(call), words_(words), instead_(block_after(nullptr)) {
    call->moveBefore(*instead_, instead_->end());
    output_ = b_.CreatePtrAdd(call->getArgOperand(0), b_.getInt64(Twister::output_offset()));
    unused_ = b_.CreateLoad(b_.getInt32Ty(), output_);
    require(b_.CreateICmpUGE(unused_, b_.getInt32(words)));
  }

  void require(llvm::Value* condition) {
    llvm::BasicBlock* onward = block_after(b_.GetInsertBlock());
    b_.CreateCondBr(condition, onward, instead_, llvm::MDBuilder(b_.getContext()).createLikelyBranchWeights());
    b_.SetInsertPoint(onward);
  }

  /// As an i64.
  llvm::Value* word(uint32_t k) {
    const uint64_t past_last = (offsetof(Twister::Output, words) / sizeof(uint32_t)) + Twister::size;
    llvm::Value* index = b_.CreateSub(b_.getInt64(past_last + k), b_.CreateZExt(unused_, b_.getInt64Ty()));
    return b_.CreateZExt(b_.CreateLoad(b_.getInt32Ty(), b_.CreateGEP(b_.getInt32Ty(), output_, index)),
                         b_.getInt64Ty());
  }

  llvm::Value* finish(llvm::Value* result) {
    b_.CreateStore(b_.CreateSub(unused_, b_.getInt32(words_)), output_);
    llvm::BasicBlock* direct = b_.GetInsertBlock();
    llvm::BasicBlock* after = block_after(direct);
    b_.CreateBr(after);
    llvm::IRBuilder<>(instead_).CreateBr(after);
    b_.SetInsertPoint(after);
    llvm::PHINode* merged = b_.CreatePHI(result->getType(), 2);
    merged->addIncoming(result, direct);
    merged->addIncoming(call_, instead_);
    return merged;
  }

private:
  /// At the end of the function for null.
  llvm::BasicBlock* block_after(llvm::BasicBlock* before) {
    return llvm::BasicBlock::Create(b_.getContext(), "", b_.GetInsertBlock()->getParent(),
                                    before ? before->getNextNode() : nullptr);
  }

  llvm::IRBuilderBase& b_;
  llvm::CallInst* call_;
  uint32_t words_;
  llvm::BasicBlock* instead_;
  llvm::Value* output_ = nullptr;
  llvm::Value* unused_ = nullptr;
};

/// As Twister::unit.
llvm::Value* draw_unit(llvm::IRBuilderBase& b, llvm::CallInst* call) {
  Shortcut path(b, call, 2);
  llvm::Value* high = b.CreateShl(b.CreateLShr(path.word(0), 5), 26);
  llvm::Value* bits = b.CreateOr(high, b.CreateLShr(path.word(1), 6));
  return path.finish(
      b.CreateFMul(b.CreateSIToFP(bits, b.getDoubleTy()), llvm::ConstantFP::get(b.getDoubleTy(), 0x1p-53)));
}

/// The first try of a draw by rejection. NumPy takes a word's low bits, as many as the last choice has, and nothing if
/// that is 0. CPython takes its high bits, as many as the number of choices has.
llvm::Value* draw_up_to(llvm::IRBuilderBase& b, llvm::CallInst* call, bool is_numpy) {
  Shortcut path(b, call, 1);
  llvm::Value* last = call->getArgOperand(1);
  llvm::Value* sized = is_numpy ? last : b.CreateAdd(last, b.getInt64(1));
  path.require(b.CreateICmpULT(b.CreateSub(sized, b.getInt64(1)), b.getInt64(UINT32_MAX)));
  llvm::Value* zeros = b.CreateBinaryIntrinsic(llvm::Intrinsic::ctlz, sized, b.getTrue());
  llvm::Value* drawn = is_numpy ? b.CreateAnd(path.word(0), b.CreateLShr(b.getInt64(UINT64_MAX), zeros))
                                : b.CreateLShr(path.word(0), b.CreateSub(zeros, b.getInt64(32)));
  path.require(b.CreateICmpULE(drawn, last));
  return path.finish(drawn);
}

} // namespace

llvm::Value* inline_draw(llvm::IRBuilderBase& builder, llvm::CallInst* call) {
  const llvm::StringRef name = call->getCalledFunction() ? call->getCalledFunction()->getName() : "";
  if (name == "numpy_twister" || name == "python_twister") return look_up_on_entry(call);
  if (name == "legacy_random" || name == "python_random") return draw_unit(builder, call);
  if (name == "legacy_up_to" || name == "python_up_to") return draw_up_to(builder, call, name == "legacy_up_to");
  return call;
}

} // namespace jitney::codegen
