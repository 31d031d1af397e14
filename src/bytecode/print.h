#pragma once

#include "bytecode/flow_graph.h"

#include <functional>
#include <string>

namespace jitney::bytecode {

const char* name_of(Op op);

/// Gives the text of an entry of `co_consts`.
using ShowConstant = std::function<std::string(uint32_t)>;

/// What the argument stands for: a variable, a name, an operator or a constant. Empty if there is none.
std::string print_argument(const Instruction& instruction, const Code& code, const ShowConstant& show_constant);

} // namespace jitney::bytecode
