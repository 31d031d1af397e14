#include "codegen/cuda/natives.h"

#include "codegen/codegen.h"
#include "runtime/cuda/failure_record.h"
#include "support/internal_error.h"
#include "support/text.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/NVPTXAddrSpace.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

namespace jitney::codegen::cuda {
namespace {

namespace space = llvm::NVPTXAS;
using runtime::cuda::FailureRecord;

constexpr auto relaxed = llvm::AtomicOrdering::Monotonic;
constexpr size_t constant_memory_bytes = size_t{64} << 10;
constexpr uint64_t array_alignment = 16;

class Expander {
public:
  Expander(const Unit& unit, llvm::Function& function)
      : unit_(unit), function_(function), module_(*function.getParent()), builder_(function.getContext()),
        device_scope_(function.getContext().getOrInsertSyncScopeID("device")) {}

  void run() {
    llvm::SmallVector<llvm::CallInst*> failures;
    for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function_))) {
      auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
      if (!call) continue;
      // Only a user's @intrinsic can bring these, and LLVM would end the process over them.
      const llvm::Function* callee = call->getCalledFunction();
      if (!callee || (callee->isTargetIntrinsic() && !callee->getName().starts_with("llvm.nvvm.")))
        throw std::invalid_argument("an @intrinsic in this kernel has code that only the CPU can run");
      if (callee->isIntrinsic()) continue;
      if (callee->getName() == "fail_at_site")
        failures.push_back(call);
      else
        expand(*call);
    }
    for (llvm::CallInst* call : failures) report_and_exit(*call);
    define_constants();
    for (llvm::Function& other : llvm::make_early_inc_range(module_))
      if (other.isDeclaration() && other.use_empty()) other.eraseFromParent();
  }

private:
  void expand(llvm::CallInst& call) {
    llvm::StringRef name = call.getCalledOperand()->getName();
    builder_.SetInsertPoint(&call);
    llvm::Value* result = nullptr;
    if (name == "cuda.owner") {
      result = llvm::Constant::getNullValue(call.getType());
    } else if (name == "cuda.shared") {
      result = shared_array(call);
    } else if (name.consume_front("cuda.atomic.")) {
      result = atomic(name.split('.').first, call);
    } else if (name != "retain" && name != "release") {
      // What is left is `vprintf`, libdevice's, or of C's math.h, which libdevice has under its own names.
      const std::string own =
          name.consume_front("cuda.") || name.starts_with("__nv_") ? name.str() : cat("__nv_", name.str());
      call.setCalledFunction(module_.getOrInsertFunction(own, call.getFunctionType()));
      return;
    }
    if (result) call.replaceAllUsesWith(result);
    call.eraseFromParent();
  }

  llvm::GlobalVariable* add_global(const std::string& name, llvm::Type* type, llvm::Constant* content, unsigned where) {
    auto* global =
        new llvm::GlobalVariable(module_, type, where != space::ADDRESS_SPACE_SHARED,
                                 content ? llvm::GlobalValue::InternalLinkage : llvm::GlobalValue::ExternalLinkage,
                                 content, name, nullptr, llvm::GlobalValue::NotThreadLocal, where);
    global->setAlignment(llvm::Align(array_alignment));
    return global;
  }

  /// The memory that a launch asks for has no number and no size.
  llvm::Value* shared_array(const llvm::CallInst& call) {
    auto operand = [&](unsigned k) { return llvm::cast<llvm::ConstantInt>(call.getArgOperand(k))->getSExtValue(); };
    const bool is_dynamic = operand(0) < 0;
    const std::string name = is_dynamic ? "shared_dynamic" : cat("shared_", operand(0));
    llvm::GlobalVariable* global = module_.getNamedGlobal(name);
    llvm::Type* type = llvm::ArrayType::get(builder_.getInt8Ty(), is_dynamic ? 0 : std::max<int64_t>(operand(1), 1));
    if (!global)
      global = add_global(name, type, is_dynamic ? nullptr : llvm::UndefValue::get(type), space::ADDRESS_SPACE_SHARED);
    return llvm::ConstantExpr::getAddrSpaceCast(global, builder_.getPtrTy());
  }

  llvm::Value* swap_if_equal(llvm::Value* address, llvm::Value* expected, llvm::Value* value) {
    return builder_.CreateExtractValue(
        builder_.CreateAtomicCmpXchg(address, expected, value, {}, relaxed, relaxed, device_scope_), 0);
  }

  llvm::Value* atomic(llvm::StringRef name, const llvm::CallInst& call) {
    using Update = llvm::AtomicRMWInst;
    if (name == "cas") return swap_if_equal(call.getArgOperand(0), call.getArgOperand(1), call.getArgOperand(2));
    for (unsigned code = Update::FIRST_BINOP; code <= Update::LAST_BINOP; ++code)
      if (const auto operation = static_cast<Update::BinOp>(code); Update::getOperationName(operation) == name)
        return builder_.CreateAtomicRMW(operation, call.getArgOperand(0), call.getArgOperand(1), {}, relaxed,
                                        device_scope_);
    throw InternalError("an atomic operation has no lowering");
  }

  /// A trap would ruin the context. And the thread must leave by `exit`, at once: barriers and shuffles stop waiting
  /// for a thread that has, but not for one that is waiting to join its warp at the end of the function.
  void report_and_exit(llvm::CallInst& call) {
    builder_.SetInsertPoint(&call);
    if (unit_.is_kernel) {
      report(call);
      builder_.SetInsertPoint(&call);
    }
    builder_.CreateIntrinsic(unit_.is_kernel ? llvm::Intrinsic::ID{llvm::Intrinsic::nvvm_exit} : llvm::Intrinsic::trap,
                             {});
    llvm::changeToUnreachable(&call);
  }

  /// Looking before claiming spares a million failing threads a million atomic operations across the bus. Each way to
  /// the call looks for itself, which keeps the moves of its site and its values out of the code that passes the check.
  llvm::Value* look_at(llvm::Value* record, llvm::CallInst& call) {
    auto look = [&] {
      llvm::LoadInst* load = builder_.CreateLoad(builder_.getInt64Ty(), record);
      load->setAtomic(relaxed);
      return load;
    };
    llvm::BasicBlock* block = call.getParent();
    if (block->getFirstNonPHIIt() != call.getIterator() || !block->hasNPredecessorsOrMore(2)) return look();
    llvm::SmallVector<llvm::Instruction*> looks;
    for (llvm::BasicBlock* check : llvm::SmallSetVector<llvm::BasicBlock*, 16>(pred_begin(block), pred_end(block))) {
      builder_.SetInsertPoint(llvm::SplitBlockPredecessors(block, check, "")->getTerminator());
      looks.push_back(look());
    }
    builder_.SetInsertPoint(&call);
    llvm::PHINode* seen = builder_.CreatePHI(builder_.getInt64Ty(), looks.size());
    for (llvm::Instruction* load : looks) seen->addIncoming(load, load->getParent());
    return seen;
  }

  void report(llvm::CallInst& call) {
    llvm::Value* record = function_.getArg(function_.arg_size() - 2);
    llvm::Value* sites = function_.getArg(function_.arg_size() - 1);
    auto only_if_zero = [&](llvm::Value* value) {
      builder_.SetInsertPoint(
          llvm::SplitBlockAndInsertIfThen(builder_.CreateIsNull(value), builder_.GetInsertPoint(), false));
    };
    auto write = [&](size_t offset, llvm::Value* value) {
      builder_.CreateStore(value, builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), record, offset), true);
    };
    only_if_zero(look_at(record, call));
    only_if_zero(swap_if_equal(record, builder_.getInt64(0), sites));
    for (unsigned k = 0; k < 3; ++k) {
      namespace id = llvm::Intrinsic;
      constexpr id::ID block[] = {id::nvvm_read_ptx_sreg_ctaid_x, id::nvvm_read_ptx_sreg_ctaid_y,
                                  id::nvvm_read_ptx_sreg_ctaid_z};
      constexpr id::ID thread[] = {id::nvvm_read_ptx_sreg_tid_x, id::nvvm_read_ptx_sreg_tid_y,
                                   id::nvvm_read_ptx_sreg_tid_z};
      write(offsetof(FailureRecord, site) + (k * sizeof(int64_t)), call.getArgOperand(k + 1));
      write(offsetof(FailureRecord, block) + (k * sizeof(uint32_t)), builder_.CreateIntrinsic(block[k], {}));
      write(offsetof(FailureRecord, thread) + (k * sizeof(uint32_t)), builder_.CreateIntrinsic(thread[k], {}));
    }
    builder_.CreateIntrinsic(llvm::Intrinsic::nvvm_membar_sys, {});
    write(offsetof(FailureRecord, is_complete), builder_.getInt64(1));
  }

  void define_constants() {
    size_t room = constant_memory_bytes;
    for (const auto& [index, data] : unit_.constants) {
      llvm::GlobalVariable* symbol = module_.getNamedGlobal(cat(constant_prefix, index));
      if (!symbol) continue;
      llvm::Constant* address = llvm::Constant::getNullValue(builder_.getPtrTy());
      if (!data.bytes.empty()) {
        const size_t size = llvm::alignTo(data.bytes.size(), array_alignment);
        const bool fits = !data.is_text && size <= room;
        if (fits) room -= size;
        llvm::Constant* content = llvm::ConstantDataArray::getString(builder_.getContext(), data.bytes, false);
        llvm::Constant* start = llvm::ConstantExpr::getAddrSpaceCast(
            add_global(cat("constant_", index), content->getType(), content,
                       fits ? space::ADDRESS_SPACE_CONST : space::ADDRESS_SPACE_GLOBAL),
            builder_.getPtrTy());
        address = llvm::ConstantExpr::getGetElementPtr(builder_.getInt8Ty(), start, builder_.getInt64(data.offset));
      }
      symbol->replaceAllUsesWith(address);
      symbol->eraseFromParent();
    }
  }

  const Unit& unit_;
  llvm::Function& function_;
  llvm::Module& module_;
  llvm::IRBuilder<> builder_;
  llvm::SyncScope::ID device_scope_;
};

} // namespace

void expand_natives(const Unit& unit, llvm::Function& function) { Expander(unit, function).run(); }

} // namespace jitney::codegen::cuda
