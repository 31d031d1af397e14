#include "toolkit/data_layout.h"

#include "support/text.h"
#include "toolkit/errors.h"
#include "toolkit/types.h"

#include <llvm/IR/DataLayout.h>
#include <llvm/Support/Error.h>

namespace jitney::toolkit {
namespace {

llvm::Type* sized(llvm::Type& type) {
  if (!type.isSized() || type.isScalableTy())
    throw std::invalid_argument(cat("Type ", types::text(type), " has no fixed size"));
  return &type;
}

} // namespace

DataLayout::DataLayout(std::string_view text) : text_(text) {
  if (auto layout = llvm::DataLayout::parse(text); !layout)
    throw Error("invalid data layout: " + llvm::toString(layout.takeError()));
}

uint64_t DataLayout::abi_size(llvm::Type& type) const { return llvm::DataLayout(text_).getTypeAllocSize(sized(type)); }

uint64_t DataLayout::abi_alignment(llvm::Type& type) const {
  return llvm::DataLayout(text_).getABITypeAlign(sized(type)).value();
}

uint64_t DataLayout::element_offset(llvm::Type& type, int64_t position) const {
  auto* record = llvm::dyn_cast<llvm::StructType>(sized(type));
  if (!record || position < 0 || position >= record->getNumElements())
    throw std::invalid_argument(cat("Type ", types::text(type), " is not a struct with an element ", position));
  return llvm::DataLayout(text_).getStructLayout(record)->getElementOffset(position);
}

} // namespace jitney::toolkit
