#pragma once

#include "ir/module.h"

#include <string_view>

namespace llvm {
class Module;
}

namespace jitney::codegen {

// The symbols of generated code. Any other that it refers to is a runtime::Native or in the C library.

/// `bool entry(uint64_t* slots)`: reads the arguments from the slots and writes the results over them, one leaf in the
/// low bytes of each. False if it raised. In a module with a C entry, the first function has C's convention instead.
inline constexpr std::string_view entry_symbol = "jitney.entry";
inline constexpr std::string_view sites_symbol = "jitney.sites";
/// What `run_deferred` is given, with the index of the function to run.
inline constexpr std::string_view program_symbol = "jitney.program";
/// Followed by the constant's index.
inline constexpr std::string_view constant_prefix = "jitney.constant.";

/// The metadata on the test of a loop that only does what its vectorised twin leaves.
inline constexpr std::string_view remainder_mark = "jitney.remainder";

/// The function and all that it calls, other than deferred functions.
std::vector<uint32_t> compiled_together(const ir::Module& module, uint32_t root);

/// Lowers those functions, which have been through all the passes, into `target`. With `has_lines`, the instructions
/// have sites, from which debug information is made.
void generate(const ir::Module& module, uint32_t root, llvm::Module& target, unsigned vector_bytes,
              bool has_lines = false);

} // namespace jitney::codegen
