#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace llvm {
class Type;
}

/// Questions about a type. The caller holds its context's lock. A type of the wrong kind is a `std::invalid_argument`.
namespace jitney::toolkit::types {

std::string text(llvm::Type& type);
/// Empty unless the type is a named struct.
std::string_view name(llvm::Type& type);
/// Numbered as in LLVM's C interface.
int kind(llvm::Type& type);
/// In bits; 0 for an aggregate.
uint64_t width(llvm::Type& type);
uint64_t element_count(llvm::Type& type);
/// For a function, the result and then the parameters.
std::vector<llvm::Type*> elements(llvm::Type& type);
bool is_vararg(llvm::Type& type);
bool is_packed_struct(llvm::Type& type);
bool is_literal_struct(llvm::Type& type);
bool is_opaque_struct(llvm::Type& type);

} // namespace jitney::toolkit::types
