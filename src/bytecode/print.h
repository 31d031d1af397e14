#pragma once

#include "bytecode/flow_graph.h"

#include <string>

namespace jitney::bytecode {

const char* name_of(Op op);

/// The variable, name, operator or special constant that the argument stands for. Empty for a number, or for none.
std::string print_argument(const Instruction& instruction, const Code& code);

} // namespace jitney::bytecode
