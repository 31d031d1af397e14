#pragma once

#include <array>
#include <cstdint>
#include <string>

/// What LLVM keeps once for the whole process.
namespace jitney::toolkit {

std::array<int, 3> llvm_version();
bool llvm_has_assertions();

void add_symbol(const std::string& name, uintptr_t address);
/// Looks among the added symbols, then the loaded libraries, then the process. 0 if there is no such symbol.
uintptr_t address_of_symbol(const std::string& name);
void load_library_permanently(const std::string& path);

/// Sets one of LLVM's command-line options. Returns its complaint, or nothing.
std::string set_option(const std::string& program, const std::string& option);

void set_time_passes(bool enable);
std::string report_and_reset_timings();

} // namespace jitney::toolkit
