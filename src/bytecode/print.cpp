#include "bytecode/print.h"

#include "support/text.h"

namespace jitney::bytecode {
namespace {

// Each in the order of its enumeration.
// clang-format off
constexpr const char* op_names[] = {
    "load_const", "load_int", "load_special", "load_variable", "store_variable", "delete_variable", "save_variable",
    "restore_variable", "fresh_cell", "load_cell", "load_global", "load_attribute", "store_attribute",
    "delete_attribute", "unary", "binary", "in_place", "compare", "is", "contains", "to_bool", "load_item",
    "store_item", "delete_item", "build_tuple", "build_list", "build_set", "build_dict", "build_keyed_dict",
    "build_slice", "build_string", "list_append", "list_extend", "list_to_tuple", "set_add", "set_update", "dict_add",
    "dict_update", "convert_value", "format_value", "unpack", "unpack_starred", "call", "call_keywords", "call_spread",
    "make_function", "get_iterator", "yield", "caught", "push_handled", "pop_handled", "match_exception",
    "enter_context", "exit_context", "match_sequence", "match_mapping", "match_keys", "match_class", "get_length",
    "other", "jump", "branch", "next_item", "return", "raise", "reraise", "other_branch"};
constexpr const char* special_constants[] = {
    "None", "True", "False", "''", "()", "frozenset()", "AssertionError", "NotImplementedError", "tuple", "list", "set",
    "frozenset", "all", "any"};
// clang-format on
constexpr const char* unary_operators[] = {"-", "+", "~", "not"};
constexpr const char* binary_operators[] = {"+", "-", "*", "/", "//", "%", "**", "@", "<<", ">>", "&", "|", "^"};
constexpr const char* comparisons[] = {"<", "<=", "==", "!=", ">", ">="};

static_assert(std::size(op_names) == static_cast<size_t>(Op::other_branch) + 1);
static_assert(std::size(special_constants) == static_cast<size_t>(SpecialConstant::builtin_any) + 1);

} // namespace

const char* name_of(Op op) { return op_names[static_cast<size_t>(op)]; }

std::string print_argument(const Instruction& instruction, const Code& code) {
  const int32_t argument = instruction.argument;
  if (instruction.op >= Op::load_variable && instruction.op <= Op::load_cell) return code.variables[argument].name;
  if (instruction.op >= Op::load_global && instruction.op <= Op::delete_attribute) return code.names[argument];
  switch (instruction.op) {
  case Op::load_special: return special_constants[argument];
  case Op::unary: return unary_operators[argument];
  case Op::binary:
  case Op::in_place: return binary_operators[argument];
  case Op::compare: return comparisons[argument];
  case Op::is:
  case Op::contains: return argument ? "not" : "";
  case Op::dict_update: return argument ? "unique" : "";
  case Op::convert_value: return cat('!', static_cast<char>(argument));
  case Op::other:
  case Op::other_branch: return instruction.opname;
  default: return "";
  }
}

} // namespace jitney::bytecode
