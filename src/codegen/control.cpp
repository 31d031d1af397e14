#include "codegen/draws.h"
#include "codegen/line_table.h"
#include "codegen/lowering.h"

#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/MDBuilder.h>

#include <algorithm>

namespace jitney::codegen {

using ir::Op;
using ir::Rep;

llvm::Type* type_of(llvm::LLVMContext& context, Rep rep) {
  if (is_integer(rep)) return llvm::Type::getIntNTy(context, bit_width(rep));
  if (is_float(rep)) return rep == Rep::f32 ? llvm::Type::getFloatTy(context) : llvm::Type::getDoubleTy(context);
  return llvm::PointerType::getUnqual(context);
}

Lowering::Lowering(const ir::Module& module, const ir::Function& function, const Callees& callees,
                   llvm::Function& target, bool is_entry)
    : module_(module), function_(function), callees_(callees), target_(target), context_(target.getContext()),
      builder_(context_), is_entry_(is_entry), tree_(function.successors(), 0), loops_(tree_),
      values_(function.value_count()), blocks_(function.blocks.size()) {}

void Lowering::run() {
  if (callees_.lines) builder_.SetCurrentDebugLocation(callees_.lines->describe(function_, target_));
  // Only with a frame pointer does LLVM align the vectors that it spills.
  if (may_spill_vectors()) target_.addFnAttr("frame-pointer", "all");
  block_ends_.resize(blocks_.size());
  for (ir::BlockId block : tree_.order()) {
    builder_.SetInsertPoint(blocks_[block] = llvm::BasicBlock::Create(context_, "", &target_));
    if (block == 0)
      receive_arguments();
    else
      for (ir::Value parameter : function_.blocks[block].parameters)
        values_[parameter.id] = builder_.CreatePHI(type_of_parameter(parameter), 2);
  }
  for (ir::BlockId block : tree_.order()) {
    builder_.SetInsertPoint(blocks_[current_ = block]);
    for (ir::InstructionId id : function_.blocks[block].instructions) {
      block_ends_[block] = builder_.GetInsertBlock();
      if (llvm::DILocation* place = callees_.lines ? callees_.lines->place_of(function_.instruction(id)) : nullptr)
        builder_.SetCurrentDebugLocation(place);
      lower(function_.instruction(id));
    }
  }
}

llvm::Value* Lowering::get(ir::Value value) {
  if (!function_.is_constant(value)) return is_bare_mask(value) ? narrow_mask(value) : values_[value.id];
  const Rep rep = function_.rep(value);
  if (is_float(rep)) return llvm::ConstantFP::get(type(rep), *function_.as_real(value));
  return is_integer(rep) ? llvm::ConstantInt::get(type(rep), function_[value].bits, rep != Rep::i1)
                         : llvm::Constant::getNullValue(type(rep));
}

llvm::Type* Lowering::type_of_value(ir::Value value) const {
  llvm::Type* item = type(function_.rep(value));
  return function_[value].lanes == 1 ? item : llvm::FixedVectorType::get(item, function_[value].lanes);
}

llvm::BasicBlock* Lowering::new_block() {
  return llvm::BasicBlock::Create(context_, "", &target_, builder_.GetInsertBlock()->getNextNode());
}

llvm::Value* Lowering::symbol(llvm::StringRef name) {
  return target_.getParent()->getOrInsertGlobal(name, llvm::ArrayType::get(builder_.getInt8Ty(), 0));
}

llvm::CallInst* Lowering::call_runtime(llvm::StringRef name, llvm::Type* result,
                                       llvm::ArrayRef<llvm::Value*> arguments) {
  llvm::Value* address = name.empty() ? arguments.consume_front() : nullptr;
  llvm::SmallVector<llvm::Type*, 8> parameters;
  for (llvm::Value* argument : arguments) parameters.push_back(argument->getType());
  llvm::FunctionType* signature = llvm::FunctionType::get(result, parameters, false);
  llvm::FunctionCallee callee =
      address ? llvm::FunctionCallee(signature, address) : target_.getParent()->getOrInsertFunction(name, signature);
  llvm::CallInst* call = builder_.CreateCall(callee, arguments);
  call->setDoesNotThrow();
  for (unsigned k = 0; k < arguments.size(); ++k)
    if (parameters[k]->isIntegerTy(1)) call->addParamAttr(k, llvm::Attribute::ZExt);
  return call;
}

llvm::Value* Lowering::slot(llvm::Value* slots, size_t index) {
  return index == 0 ? slots
                    : builder_.CreateConstInBoundsGEP1_64(builder_.getInt8Ty(), slots, index * sizeof(uint64_t));
}

void Lowering::receive_arguments() {
  for (unsigned k = 0; ir::Value parameter : function_.blocks[0].parameters) {
    llvm::Value*& value = values_[parameter.id];
    value = is_entry_ ? builder_.CreateLoad(type(function_.rep(parameter)), slot(target_.getArg(0), k))
                      : static_cast<llvm::Value*>(target_.getArg(k));
    if (is_entry_ && function_[parameter].is_extent)
      llvm::cast<llvm::LoadInst>(value)->setMetadata(
          llvm::LLVMContext::MD_range,
          llvm::MDBuilder(context_).createRange(llvm::APInt(64, 0), llvm::APInt(64, runtime::max_extent + 1)));
    ++k;
  }
  if (callees_.pass_stack_limit)
    stack_limit_ = is_entry_ ? call_runtime("stack_limit", type(Rep::ptr), {})
                             : static_cast<llvm::Value*>(target_.getArg(target_.arg_size() - 1));
}

void Lowering::lower(const ir::Instruction& instruction) {
  if (&instruction == already_lowered_ || lower_memory(instruction) || lower_mask_logic(instruction) ||
      lower_lanes(instruction))
    return;
  if (instruction.effects() & ir::terminates) return lower_terminator(instruction);
  if (instruction.op == Op::call) return lower_call(instruction);
  if (instruction.op == Op::call_native) return lower_native_call(instruction);
  if (instruction.op == Op::poll || instruction.op == Op::check_stack) return lower_poll(instruction);
  if (instruction.op == Op::wrap_index && function_[instruction.result()].lanes == 1 &&
      lower_wrap_with_check(instruction))
    return;
  if (lower_division_by_signs(instruction) || lower_wide_conversion(instruction)) return;
  llvm::SmallVector<llvm::Value*, 4> operands;
  const unsigned lanes = instruction.results.empty() ? 1 : function_[instruction.result()].lanes;
  for (ir::Value operand : instruction.operands) {
    const bool may_stay_scalar = (instruction.op == Op::offset || instruction.op == Op::select) && operands.empty();
    operands.push_back(get(operand, may_stay_scalar ? 1 : lanes));
  }
  if (!(instruction.effects() & ir::raises)) {
    const Rep rep = function_.rep(instruction.result());
    values_[instruction.result().id] =
        instruction.op == Op::math && lanes > 1
            ? call_vector_math(instruction, operands)
            : lower_arithmetic(builder_, instruction, operands, type_of_value(instruction.result()));
    if (rep == Rep::ref) count("retain", values_[instruction.result().id]);
    return;
  }
  if (lower_check_with_excuse(instruction)) return;
  const Checked checked = lower_check(builder_, instruction, operands);
  if (checked.result) values_[instruction.result().id] = checked.result;
  if (instruction.op == Op::check_bounds)
    operands = {operands[2], operands[1]};
  else if (instruction.op == Op::check)
    operands.erase(operands.begin());
  else if (instruction.op != Op::broadcast)
    operands.clear();
  raise_unless(checked.succeeded, instruction, operands);
}

llvm::BasicBlock* Lowering::take_edge(const ir::Edge& edge) {
  for (size_t k = 0; ir::Value parameter : function_.blocks[edge.target].parameters) {
    auto* phi = llvm::cast<llvm::PHINode>(values_[parameter.id]);
    const ir::Value argument = edge.arguments[k++];
    phi->addIncoming(phi->getType() == type_of_value(parameter) ? get(argument, function_[parameter].lanes)
                                                                : wide_mask(argument, phi->getType()),
                     builder_.GetInsertBlock());
  }
  return blocks_[edge.target];
}

llvm::BranchInst* Lowering::branch_likely(llvm::Value* condition, llvm::BasicBlock* likely,
                                          llvm::BasicBlock* unlikely) {
  return builder_.CreateCondBr(condition, likely, unlikely, llvm::MDBuilder(context_).createLikelyBranchWeights());
}

void Lowering::lower_terminator(const ir::Instruction& instruction) {
  const std::vector<ir::Edge>& edges = function_.blocks[instruction.block].edges;
  if (instruction.op == Op::return_) return lower_return(instruction);
  if (instruction.op == Op::unreachable) {
    builder_.CreateUnreachable();
    return;
  }
  if (instruction.op == Op::jump || instruction.op == Op::catch_) {
    builder_.CreateBr(take_edge(edges[0]));
  } else {
    llvm::Value* condition = get(instruction.operands[0]);
    if (instruction.op == Op::loop) condition = builder_.CreateICmpSLT(condition, get(instruction.operands[1]));
    llvm::BasicBlock* first = take_edge(edges[0]);
    // A phi cannot tell two edges from one block apart.
    llvm::BasicBlock* second = edges[0].target == edges[1].target ? new_block() : take_edge(edges[1]);
    llvm::BranchInst* branch = instruction.flags & ir::likely ? branch_likely(condition, first, second)
                                                              : builder_.CreateCondBr(condition, first, second);
    if (!(instruction.flags & ir::likely)) weigh_records(*branch, instruction);
    if (instruction.flags & ir::remainder) branch->setMetadata(remainder_mark, llvm::MDNode::get(context_, {}));
    if (edges[0].target == edges[1].target) {
      builder_.SetInsertPoint(second);
      builder_.CreateBr(take_edge(edges[1]));
    }
  }
}

void Lowering::lower_return(const ir::Instruction& instruction) {
  llvm::Value* returned = builder_.getTrue();
  if (!is_entry_) returned = builder_.CreateInsertValue(llvm::PoisonValue::get(target_.getReturnType()), returned, 0);
  for (unsigned k = 0; k < instruction.operands.size(); ++k) {
    if (is_entry_)
      store(get(instruction.operands[k]), slot(target_.getArg(0), k));
    else
      returned = builder_.CreateInsertValue(returned, get(instruction.operands[k]), k + 1);
  }
  builder_.CreateRet(returned);
}

void Lowering::lower_call(const ir::Instruction& instruction) {
  llvm::SmallVector<llvm::Value*, 16> arguments;
  for (ir::Value operand : instruction.operands) arguments.push_back(get(operand));
  const std::vector<ir::Value>& results = instruction.results;
  if (module_.functions[instruction.immediate].is_deferred) {
    llvm::Value* slots = allocate_in_frame(sizeof(uint64_t) * std::max(arguments.size(), results.size()));
    for (size_t k = 0; k < arguments.size(); ++k) store(arguments[k], slot(slots, k));
    llvm::SmallVector<llvm::Value*, 6> request{symbol(program_symbol), builder_.getInt64(instruction.immediate), slots};
    const bool is_parallel = instruction.flags & ir::parallel;
    if (is_parallel)
      request.append({builder_.getInt64(std::max(arguments.size(), results.size())),
                      builder_.CreateGlobalString(instruction.text),
                      builder_.getInt1(instruction.flags & ir::bounded)});
    llvm::CallInst* call =
        call_runtime(is_parallel ? "run_deferred_in_parallel" : "run_deferred", builder_.getInt1Ty(), request);
    if (module_.functions[instruction.immediate].is_fallback) call->addFnAttr(llvm::Attribute::Cold);
    for (size_t k = 0; k < results.size(); ++k)
      values_[results[k].id] = builder_.CreateLoad(type(function_.rep(results[k])), slot(slots, k));
    return raise_unless(call, instruction);
  }
  if (stack_limit_) arguments.push_back(stack_limit_);
  llvm::CallInst* call = builder_.CreateCall(callees_.functions.at(instruction.immediate), arguments);
  call->setCallingConv(llvm::CallingConv::Fast);
  for (unsigned k = 0; k < results.size(); ++k) values_[results[k].id] = builder_.CreateExtractValue(call, k + 1);
  raise_unless(builder_.CreateExtractValue(call, 0), instruction);
}

void Lowering::lower_native_call(const ir::Instruction& instruction) {
  llvm::SmallVector<llvm::Value*, 8> arguments;
  for (ir::Value operand :
       std::span(instruction.operands).first(instruction.operands.size() - (instruction.immediate >> 8)))
    arguments.push_back(get(operand));
  llvm::CallInst* call = call_runtime(
      instruction.text, instruction.results.empty() ? builder_.getVoidTy() : type(function_.rep(instruction.result())),
      arguments);
  if (!(instruction.effects() & (ir::writes | ir::allocates))) {
    call->setMemoryEffects(instruction.effects() & ir::reads ? llvm::MemoryEffects::readOnly()
                                                             : llvm::MemoryEffects::none());
    call->addFnAttr(llvm::Attribute::WillReturn);
  }
  if (instruction.results.empty()) return;
  values_[instruction.result().id] = loops_.loop_of(current_) == no_node ? call : inline_draw(builder_, call);
}

void Lowering::lower_poll(const ir::Instruction& instruction) {
  llvm::LoadInst* signalled =
      builder_.CreateAlignedLoad(builder_.getInt32Ty(), symbol("signal_flag"), llvm::Align(4), true);
  llvm::Value* all_is_well = builder_.CreateIsNull(signalled);
  llvm::BasicBlock* after = new_block();
  llvm::BasicBlock* unusual = llvm::BasicBlock::Create(context_, "", &target_);
  if (instruction.op == Op::check_stack) {
    llvm::BasicBlock* test_stack = new_block();
    branch_likely(all_is_well, test_stack, unusual);
    builder_.SetInsertPoint(test_stack);
    all_is_well = builder_.CreateICmpUGT(builder_.CreateStackSave(), stack_limit_);
  }
  branch_likely(all_is_well, after, unusual);
  builder_.SetInsertPoint(unusual);
  llvm::CallInst* call = call_runtime("attend_to_interrupt", builder_.getInt1Ty(),
                                      {stack_limit_ ? stack_limit_ : llvm::Constant::getNullValue(type(Rep::ptr))});
  call->setOnlyAccessesInaccessibleMemory();
  call->addFnAttr(llvm::Attribute::Cold);
  raise_unless(call, instruction);
  builder_.CreateBr(after);
  builder_.SetInsertPoint(after);
}

void Lowering::raise_unless(llvm::Value* succeeded, const ir::Instruction& instruction,
                            llvm::ArrayRef<llvm::Value*> values) {
  ErrorExit& exit = error_exit(instruction);
  exit.inputs[0]->addIncoming(builder_.getInt64(instruction.site), builder_.GetInsertBlock());
  for (size_t k = 0; k < 2; ++k)
    exit.inputs[k + 1]->addIncoming(k < values.size() ? values[k] : llvm::UndefValue::get(builder_.getInt64Ty()),
                                    builder_.GetInsertBlock());
  llvm::BasicBlock* onward = new_block();
  if (succeeded == builder_.getFalse())
    builder_.CreateBr(exit.block);
  else
    branch_likely(succeeded, onward, exit.block);
  builder_.SetInsertPoint(onward);
}

/// All the errors that leave the function with the same references to release share one exit.
Lowering::ErrorExit& Lowering::error_exit(const ir::Instruction& instruction) {
  const bool is_caught = function_.is_caught(instruction);
  std::vector<uint32_t> key;
  if (is_caught) key = {no_node, instruction.block};
  for (ir::Value reference : instruction.cleanup) key.push_back(reference.id);
  const auto [found, is_new] = error_exits_.try_emplace(std::move(key));
  ErrorExit& exit = found->second;
  // LLVM's register allocation takes quadratic time in the length of a phi.
  constexpr unsigned most_sharing = 100;
  if (!is_new && exit.inputs[0]->getNumIncomingValues() < most_sharing) return exit;

  const llvm::IRBuilderBase::InsertPointGuard guard(builder_);
  builder_.SetInsertPoint(exit.block = llvm::BasicBlock::Create(context_, "", &target_));
  for (llvm::PHINode*& input : exit.inputs) input = builder_.CreatePHI(builder_.getInt64Ty(), 4);
  llvm::CallInst* call = call_runtime("fail_at_site", builder_.getVoidTy(),
                                      {symbol(sites_symbol), exit.inputs[0], exit.inputs[1], exit.inputs[2]});
  call->addFnAttr(llvm::Attribute::Cold);
  if (is_caught) {
    builder_.CreateBr(take_edge(function_.blocks[instruction.block].edges[1]));
    return exit;
  }
  for (ir::Value reference : instruction.cleanup) count("release", get(reference));
  builder_.CreateRet(
      is_entry_ ? builder_.getFalse()
                : builder_.CreateInsertValue(llvm::PoisonValue::get(target_.getReturnType()), builder_.getFalse(), 0));
  return exit;
}

} // namespace jitney::codegen
