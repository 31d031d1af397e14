#include "toolkit/values.h"

#include "support/text.h"

#include <llvm-c/Core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/CFGPrinter.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/GraphWriter.h>

#include <stdexcept>

namespace jitney::toolkit::values {
namespace {

template <class Kind>
Kind& expect(llvm::Value& value, const char* description) {
  if (auto* found = llvm::dyn_cast<Kind>(&value)) return *found;
  throw std::invalid_argument(cat("expected ", description));
}

llvm::GlobalValue& global(llvm::Value& value) { return expect<llvm::GlobalValue>(value, "a global or a function"); }
llvm::Function& function(llvm::Value& value) { return expect<llvm::Function>(value, "a function"); }

template <class Range>
llvm::Value* front(Range&& range) {
  return range.begin() == range.end() ? nullptr : &*range.begin();
}

llvm::Value* at(Sequence sequence, llvm::Value& parent, unsigned position) {
  if (sequence == Sequence::Operands) {
    const auto& user = expect<llvm::Instruction>(parent, "an instruction");
    return position < user.getNumOperands() ? user.getOperand(position) : nullptr;
  }
  if (sequence == Sequence::Arguments)
    return position < function(parent).arg_size() ? function(parent).getArg(position) : nullptr;
  const auto& phi = expect<llvm::PHINode>(parent, "a phi instruction");
  return position < phi.getNumIncomingValues() ? phi.getIncomingBlock(position) : nullptr;
}

} // namespace

llvm::Value* first(Sequence sequence, llvm::Module& module, llvm::Value* parent) {
  switch (sequence) {
  case Sequence::GlobalVariables: return front(module.globals());
  case Sequence::Functions: return front(module);
  case Sequence::Blocks: return front(function(*parent));
  case Sequence::Instructions: return front(expect<llvm::BasicBlock>(*parent, "a block"));
  default: return at(sequence, *parent, 0);
  }
}

llvm::Value* next(Sequence sequence, llvm::Value* parent, llvm::Value& previous, unsigned position) {
  switch (sequence) {
  case Sequence::GlobalVariables: return llvm::unwrap(LLVMGetNextGlobal(llvm::wrap(&previous)));
  case Sequence::Functions: return llvm::unwrap(LLVMGetNextFunction(llvm::wrap(&previous)));
  case Sequence::Blocks: return llvm::cast<llvm::BasicBlock>(previous).getNextNode();
  case Sequence::Instructions: return llvm::unwrap(LLVMGetNextInstruction(llvm::wrap(&previous)));
  default: return at(sequence, *parent, position);
  }
}

std::string text(llvm::Value& value) {
  std::string text;
  llvm::raw_string_ostream(text) << value;
  return text;
}

std::string_view name(llvm::Value& value) { return value.getName(); }
int kind(llvm::Value& value) { return LLVMGetValueKind(llvm::wrap(&value)); }
bool is_constant(llvm::Value& value) { return llvm::isa<llvm::Constant>(value); }
bool is_declaration(llvm::Value& value) { return global(value).isDeclaration(); }
llvm::Type* type(llvm::Value& value) { return value.getType(); }
llvm::Type* global_value_type(llvm::Value& value) { return global(value).getValueType(); }
unsigned opcode(llvm::Value& value) { return expect<llvm::Instruction>(value, "an instruction").getOpcode(); }
const char* opcode_name(unsigned opcode) { return llvm::Instruction::getOpcodeName(opcode); }
int linkage(llvm::Value& value) { return LLVMGetLinkage(llvm::wrap(&global(value))); }
int visibility(llvm::Value& value) { return global(value).getVisibility(); }
int storage_class(llvm::Value& value) { return global(value).getDLLStorageClass(); }

std::vector<std::string> attributes(llvm::Value& value) {
  llvm::AttributeSet together, singly;
  if (const auto* callee = llvm::dyn_cast<llvm::Function>(&value))
    together = callee->getAttributes().getFnAttrs();
  else if (const auto* call = llvm::dyn_cast<llvm::CallBase>(&value))
    together = call->getAttributes().getFnAttrs();
  else if (const auto* argument = llvm::dyn_cast<llvm::Argument>(&value))
    singly = argument->getParent()->getAttributes().getParamAttrs(argument->getArgNo());
  else if (const auto* variable = llvm::dyn_cast<llvm::GlobalVariable>(&value))
    singly = variable->getAttributes();
  std::vector<std::string> texts;
  if (together.hasAttributes()) texts.push_back(together.getAsString());
  for (const llvm::Attribute& attribute : singly) texts.push_back(attribute.getAsString());
  return texts;
}

std::optional<std::string> hexadecimal(llvm::Value& value, bool is_signed) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantInt>(&value);
  if (!constant) return std::nullopt;
  return llvm::toString(constant->getValue(), 16, is_signed);
}

std::optional<double> floating_point(llvm::Value& value, bool round) {
  const auto* constant = llvm::dyn_cast<llvm::ConstantFP>(&value);
  if (!constant) return std::nullopt;
  llvm::APFloat number = constant->getValueAPF();
  bool inexact = false;
  number.convert(llvm::APFloat::IEEEdouble(), llvm::APFloat::rmNearestTiesToEven, &inexact);
  if (inexact && !round)
    throw std::invalid_argument(cat("a float cannot hold ", text(value), " exactly; pass round_fp=True to round it"));
  return number.convertToDouble();
}

void set_name(llvm::Value& value, std::string_view name) {
  if (name.find('\0') != std::string_view::npos) throw std::invalid_argument("a name cannot hold a null character");
  if (value.getType()->isVoidTy() && !name.empty()) throw std::invalid_argument("a void value cannot have a name");
  value.setName(name);
}

void set_linkage(llvm::Value& value, int linkage) {
  LLVMSetLinkage(llvm::wrap(&global(value)), static_cast<LLVMLinkage>(linkage));
}

void set_visibility(llvm::Value& value, int visibility) {
  global(value).setVisibility(static_cast<llvm::GlobalValue::VisibilityTypes>(visibility));
}

void set_storage_class(llvm::Value& value, int storage_class) {
  global(value).setDLLStorageClass(static_cast<llvm::GlobalValue::DLLStorageClassTypes>(storage_class));
}

void add_function_attribute(llvm::Value& value, std::string_view attribute) {
  llvm::Function& target = function(value);
  const llvm::Attribute::AttrKind kind = llvm::Attribute::getAttrKindFromName(attribute);
  if (kind == llvm::Attribute::None) throw std::invalid_argument(cat("no such attribute '", attribute, "'"));
  if (kind == llvm::Attribute::UWTable) return target.setUWTableKind(llvm::UWTableKind::Default);
  if (!llvm::Attribute::isEnumAttrKind(kind))
    throw std::invalid_argument(cat("attribute '", attribute, "' needs an argument"));
  target.addFnAttr(kind);
}

std::string draw_cfg(llvm::Value& value, bool show_instructions) {
  llvm::DOTFuncInfo graph(&function(value));
  std::string dot;
  llvm::raw_string_ostream stream(dot);
  llvm::WriteGraph(stream, &graph, !show_instructions);
  return dot;
}

} // namespace jitney::toolkit::values
