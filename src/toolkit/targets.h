#pragma once

#include <string>
#include <utility>
#include <vector>

namespace llvm {
class Target;
}

namespace jitney::toolkit {

/// Registers every linked back end, with its assembly printer and parser. Any thread may call it, any number of times.
void initialize_targets();

/// Throws `Error` if no linked back end serves the triple.
const llvm::Target& find_target(const std::string& triple);
/// The name and the description of a triple's back end.
std::pair<std::string, std::string> describe_target(const std::string& triple);

/// The architecture, sub-architecture, vendor, system, environment and object format.
std::vector<std::string> triple_parts(const std::string& triple);
std::string default_triple();
std::string process_triple();
/// Whether this process can run code that was made for the triple.
bool runs_here(const std::string& triple);

std::string host_cpu_name();
std::vector<std::pair<std::string, bool>> host_cpu_features();

} // namespace jitney::toolkit
