#include "toolkit/types.h"

#include "support/text.h"

#include <llvm-c/Core.h>
#include <llvm/IR/DerivedTypes.h>
#include <llvm/Support/raw_ostream.h>

#include <stdexcept>

namespace jitney::toolkit::types {
namespace {

template <class Kind>
Kind& expect(llvm::Type& type, const char* description) {
  if (auto* found = llvm::dyn_cast<Kind>(&type)) return *found;
  throw std::invalid_argument(cat("Type ", text(type), " is not ", description));
}

} // namespace

std::string text(llvm::Type& type) {
  std::string text;
  llvm::raw_string_ostream(text) << type;
  return text;
}

std::string_view name(llvm::Type& type) {
  const auto* record = llvm::dyn_cast<llvm::StructType>(&type);
  return record && record->hasName() ? record->getName() : "";
}

int kind(llvm::Type& type) { return LLVMGetTypeKind(llvm::wrap(&type)); }

uint64_t width(llvm::Type& type) { return type.getPrimitiveSizeInBits().getKnownMinValue(); }

uint64_t element_count(llvm::Type& type) {
  if (type.isArrayTy()) return type.getArrayNumElements();
  return expect<llvm::VectorType>(type, "an array or a vector").getElementCount().getKnownMinValue();
}

std::vector<llvm::Type*> elements(llvm::Type& type) {
  if (type.isPointerTy()) throw std::invalid_argument(cat("Type ", text(type), " doesn't contain elements."));
  return type.subtypes().vec();
}

bool is_vararg(llvm::Type& type) { return expect<llvm::FunctionType>(type, "a function").isVarArg(); }
bool is_packed_struct(llvm::Type& type) { return expect<llvm::StructType>(type, "a struct").isPacked(); }
bool is_literal_struct(llvm::Type& type) { return expect<llvm::StructType>(type, "a struct").isLiteral(); }
bool is_opaque_struct(llvm::Type& type) { return expect<llvm::StructType>(type, "a struct").isOpaque(); }

} // namespace jitney::toolkit::types
