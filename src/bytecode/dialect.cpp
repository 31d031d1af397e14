#include "bytecode/dialect.h"

#include "support/text.h"

#include <algorithm>
#include <mutex>
#include <stdexcept>
#include <string_view>

namespace jitney::bytecode {
namespace {

using A = Action;

constexpr uint8_t code(auto enumerator) { return static_cast<uint8_t>(enumerator); }

// The opcodes of all versions: name, action, op, pops, pushes, detail, jump.
constexpr Rule rules[] = {
    // Bookkeeping and routing
    {"CACHE", A::cache},
    {"EXTENDED_ARG", A::extended_argument},
    {"NOP", A::nothing},
    {"RESUME", A::nothing},
    {"NOT_TAKEN", A::nothing},
    {"PRECALL", A::nothing},
    {"GEN_START", A::nothing},
    {"COPY_FREE_VARS", A::nothing},
    {"POP_TOP", A::pop, Op::other, 1},
    {"END_FOR", A::end_for},
    {"POP_ITER", A::pop, Op::other, 1, 0, 1},
    {"PUSH_NULL", A::push_null},
    {"RETURN_GENERATOR", A::push_null},
    {"COPY", A::copy},
    {"DUP_TOP", A::copy, Op::other, 0, 1},
    {"DUP_TOP_TWO", A::copy, Op::other, 0, 2},
    {"SWAP", A::swap},
    {"ROT_TWO", A::rotate, Op::other, 0, 0, 2},
    {"ROT_THREE", A::rotate, Op::other, 0, 0, 3},
    {"ROT_FOUR", A::rotate, Op::other, 0, 0, 4},
    {"ROT_N", A::rotate},

    // Constants, variables and names
    {"LOAD_CONST", A::constant, Op::load_const, 0, 1},
    {"LOAD_SMALL_INT", A::plain, Op::load_int, 0, 1},
    {"LOAD_COMMON_CONSTANT", A::common_constant},
    {"LOAD_ASSERTION_ERROR", A::fixed, Op::load_special, 0, 1, code(SpecialConstant::assertion_error)},
    {"LOAD_FAST", A::load_fast},
    {"LOAD_FAST_CHECK", A::load_fast},
    {"LOAD_FAST_BORROW", A::load_fast},
    {"STORE_FAST", A::store_fast},
    {"DELETE_FAST", A::delete_fast},
    {"LOAD_FAST_LOAD_FAST", A::load_fast_pair},
    {"LOAD_FAST_BORROW_LOAD_FAST_BORROW", A::load_fast_pair},
    {"STORE_FAST_LOAD_FAST", A::store_load_fast},
    {"STORE_FAST_STORE_FAST", A::store_fast_pair},
    {"LOAD_FAST_AND_CLEAR", A::save_fast},
    {"MAKE_CELL", A::make_cell},
    {"LOAD_DEREF", A::cell, Op::load_variable, 0, 1},
    {"STORE_DEREF", A::cell, Op::store_variable, 1},
    {"DELETE_DEREF", A::cell, Op::delete_variable},
    {"LOAD_CLOSURE", A::cell, Op::load_cell, 0, 1},
    {"LOAD_GLOBAL", A::load_global},
    {"LOAD_ATTR", A::load_attribute},
    {"LOAD_METHOD", A::load_attribute, Op::other, 0, 0, 1},
    {"LOAD_SUPER_ATTR", A::load_super_attribute},
    {"STORE_ATTR", A::store_attribute},
    {"DELETE_ATTR", A::named, Op::delete_attribute, 1},

    // Operators
    {"UNARY_NEGATIVE", A::fixed, Op::unary, 1, 1, code(UnaryOperator::negative)},
    {"UNARY_POSITIVE", A::fixed, Op::unary, 1, 1, code(UnaryOperator::positive)},
    {"UNARY_INVERT", A::fixed, Op::unary, 1, 1, code(UnaryOperator::invert)},
    {"UNARY_NOT", A::fixed, Op::unary, 1, 1, code(UnaryOperator::logical_not)},
    {"BINARY_ADD", A::fixed, Op::binary, 2, 1, code(BinaryOperator::add)},
    {"BINARY_SUBTRACT", A::fixed, Op::binary, 2, 1, code(BinaryOperator::subtract)},
    {"BINARY_MULTIPLY", A::fixed, Op::binary, 2, 1, code(BinaryOperator::multiply)},
    {"BINARY_TRUE_DIVIDE", A::fixed, Op::binary, 2, 1, code(BinaryOperator::true_divide)},
    {"BINARY_FLOOR_DIVIDE", A::fixed, Op::binary, 2, 1, code(BinaryOperator::floor_divide)},
    {"BINARY_MODULO", A::fixed, Op::binary, 2, 1, code(BinaryOperator::remainder)},
    {"BINARY_POWER", A::fixed, Op::binary, 2, 1, code(BinaryOperator::power)},
    {"BINARY_MATRIX_MULTIPLY", A::fixed, Op::binary, 2, 1, code(BinaryOperator::matrix_multiply)},
    {"BINARY_LSHIFT", A::fixed, Op::binary, 2, 1, code(BinaryOperator::left_shift)},
    {"BINARY_RSHIFT", A::fixed, Op::binary, 2, 1, code(BinaryOperator::right_shift)},
    {"BINARY_AND", A::fixed, Op::binary, 2, 1, code(BinaryOperator::bit_and)},
    {"BINARY_OR", A::fixed, Op::binary, 2, 1, code(BinaryOperator::bit_or)},
    {"BINARY_XOR", A::fixed, Op::binary, 2, 1, code(BinaryOperator::bit_xor)},
    {"INPLACE_ADD", A::fixed, Op::in_place, 2, 1, code(BinaryOperator::add)},
    {"INPLACE_SUBTRACT", A::fixed, Op::in_place, 2, 1, code(BinaryOperator::subtract)},
    {"INPLACE_MULTIPLY", A::fixed, Op::in_place, 2, 1, code(BinaryOperator::multiply)},
    {"INPLACE_TRUE_DIVIDE", A::fixed, Op::in_place, 2, 1, code(BinaryOperator::true_divide)},
    {"INPLACE_FLOOR_DIVIDE", A::fixed, Op::in_place, 2, 1, code(BinaryOperator::floor_divide)},
    {"INPLACE_MODULO", A::fixed, Op::in_place, 2, 1, code(BinaryOperator::remainder)},
    {"INPLACE_POWER", A::fixed, Op::in_place, 2, 1, code(BinaryOperator::power)},
    {"INPLACE_MATRIX_MULTIPLY", A::fixed, Op::in_place, 2, 1, code(BinaryOperator::matrix_multiply)},
    {"INPLACE_LSHIFT", A::fixed, Op::in_place, 2, 1, code(BinaryOperator::left_shift)},
    {"INPLACE_RSHIFT", A::fixed, Op::in_place, 2, 1, code(BinaryOperator::right_shift)},
    {"INPLACE_AND", A::fixed, Op::in_place, 2, 1, code(BinaryOperator::bit_and)},
    {"INPLACE_OR", A::fixed, Op::in_place, 2, 1, code(BinaryOperator::bit_or)},
    {"INPLACE_XOR", A::fixed, Op::in_place, 2, 1, code(BinaryOperator::bit_xor)},
    {"BINARY_OP", A::binary_operator},
    {"COMPARE_OP", A::compare},
    {"IS_OP", A::flagged, Op::is, 2, 1},
    {"CONTAINS_OP", A::flagged, Op::contains, 2, 1},
    {"TO_BOOL", A::to_bool},
    {"BINARY_SUBSCR", A::fixed, Op::load_item, 2, 1},
    {"STORE_SUBSCR", A::store_item},
    {"DELETE_SUBSCR", A::fixed, Op::delete_item, 2},
    {"BINARY_SLICE", A::slice, Op::load_item},
    {"STORE_SLICE", A::slice, Op::store_item},
    {"CALL_INTRINSIC_1", A::intrinsic},

    // Displays and patterns
    {"BUILD_TUPLE", A::build, Op::build_tuple, 0, 1, 1},
    {"BUILD_LIST", A::build, Op::build_list, 0, 1, 1},
    {"BUILD_SET", A::build, Op::build_set, 0, 1, 1},
    {"BUILD_STRING", A::build, Op::build_string, 0, 1, 1},
    {"BUILD_SLICE", A::build_slice},
    {"BUILD_MAP", A::build, Op::build_dict, 0, 1, 2},
    {"BUILD_CONST_KEY_MAP", A::build, Op::build_keyed_dict, 1, 1, 1},
    {"LIST_APPEND", A::extend, Op::list_append, 1},
    {"LIST_EXTEND", A::extend, Op::list_extend, 1},
    {"SET_ADD", A::extend, Op::set_add, 1},
    {"SET_UPDATE", A::extend, Op::set_update, 1},
    {"DICT_UPDATE", A::extend, Op::dict_update, 1},
    {"DICT_MERGE", A::extend, Op::dict_update, 1, 0, 1},
    {"MAP_ADD", A::extend, Op::dict_add, 2},
    {"LIST_TO_TUPLE", A::fixed, Op::list_to_tuple, 1, 1},
    {"CONVERT_VALUE", A::convert},
    {"FORMAT_VALUE", A::format_with_flags},
    {"FORMAT_SIMPLE", A::fixed, Op::format_value, 1, 1},
    {"FORMAT_WITH_SPEC", A::fixed, Op::format_value, 2, 1},
    {"UNPACK_SEQUENCE", A::unpack},
    {"UNPACK_EX", A::unpack_starred},
    {"MATCH_SEQUENCE", A::inspect, Op::match_sequence, 1, 1},
    {"MATCH_MAPPING", A::inspect, Op::match_mapping, 1, 1},
    {"GET_LEN", A::inspect, Op::get_length, 1, 1},
    {"MATCH_KEYS", A::match_keys},
    {"MATCH_CLASS", A::match_class},

    // Functions
    {"KW_NAMES", A::keyword_names},
    {"CALL", A::call, Op::call, 1, 1, 1},
    {"CALL_METHOD", A::call, Op::call, 1, 1, 1},
    {"CALL_KW", A::call, Op::call_keywords, 2, 1, 1},
    {"CALL_FUNCTION", A::call, Op::call, 1, 1},
    {"CALL_FUNCTION_KW", A::call, Op::call_keywords, 2, 1},
    {"CALL_FUNCTION_EX", A::call_spread},
    {"MAKE_FUNCTION", A::make_function},
    {"SET_FUNCTION_ATTRIBUTE", A::function_part},

    // Iteration and exceptions
    {"GET_ITER", A::get_iterator},
    {"YIELD_VALUE", A::fixed, Op::yield, 1, 1},
    {"SETUP_FINALLY", A::setup, Op::other, 0, 0, 0, Jump::forward},
    {"SETUP_WITH", A::setup, Op::enter_context, 1, 2, 1, Jump::forward},
    {"SETUP_ASYNC_WITH", A::setup, Op::other, 0, 0, 1, Jump::forward},
    {"POP_BLOCK", A::pop_block},
    {"PUSH_EXC_INFO", A::push_handled},
    {"POP_EXCEPT", A::pop_handled},
    {"CHECK_EXC_MATCH", A::check_exception},
    {"BEFORE_WITH", A::fixed, Op::enter_context, 1, 2},
    {"LOAD_SPECIAL", A::load_context_method},
    {"WITH_EXCEPT_START", A::exit_context},

    // The ends of blocks
    {"JUMP_FORWARD", A::jump, Op::other, 0, 0, 0, Jump::forward},
    {"JUMP_ABSOLUTE", A::jump, Op::other, 0, 0, 0, Jump::absolute},
    {"JUMP_BACKWARD", A::jump, Op::other, 0, 0, 0, Jump::backward},
    {"JUMP_BACKWARD_NO_INTERRUPT", A::jump, Op::other, 0, 0, 0, Jump::backward},
    {"POP_JUMP_IF_TRUE", A::pop_jump, Op::other, 0, 0, 1, Jump::conditional},
    {"POP_JUMP_IF_FALSE", A::pop_jump, Op::other, 0, 0, 0, Jump::conditional},
    {"POP_JUMP_IF_NONE", A::none_jump, Op::other, 0, 0, 1, Jump::conditional},
    {"POP_JUMP_IF_NOT_NONE", A::none_jump, Op::other, 0, 0, 0, Jump::conditional},
    {"POP_JUMP_FORWARD_IF_TRUE", A::pop_jump, Op::other, 0, 0, 1, Jump::forward},
    {"POP_JUMP_FORWARD_IF_FALSE", A::pop_jump, Op::other, 0, 0, 0, Jump::forward},
    {"POP_JUMP_FORWARD_IF_NONE", A::none_jump, Op::other, 0, 0, 1, Jump::forward},
    {"POP_JUMP_FORWARD_IF_NOT_NONE", A::none_jump, Op::other, 0, 0, 0, Jump::forward},
    {"POP_JUMP_BACKWARD_IF_TRUE", A::pop_jump, Op::other, 0, 0, 1, Jump::backward},
    {"POP_JUMP_BACKWARD_IF_FALSE", A::pop_jump, Op::other, 0, 0, 0, Jump::backward},
    {"POP_JUMP_BACKWARD_IF_NONE", A::none_jump, Op::other, 0, 0, 1, Jump::backward},
    {"POP_JUMP_BACKWARD_IF_NOT_NONE", A::none_jump, Op::other, 0, 0, 0, Jump::backward},
    {"JUMP_IF_TRUE_OR_POP", A::jump_or_pop, Op::other, 0, 0, 1, Jump::conditional},
    {"JUMP_IF_FALSE_OR_POP", A::jump_or_pop, Op::other, 0, 0, 0, Jump::conditional},
    {"JUMP_IF_NOT_EXC_MATCH", A::exception_jump, Op::other, 0, 0, 0, Jump::absolute},
    {"FOR_ITER", A::for_iterator, Op::other, 0, 0, 0, Jump::forward},
    {"RETURN_VALUE", A::return_value},
    {"RETURN_CONST", A::return_constant},
    {"RAISE_VARARGS", A::raise},
    {"RERAISE", A::reraise},

    // What the compiler refuses
    {"SEND", A::send, Op::other, 0, 0, 0, Jump::forward},
    {"END_SEND", A::end_send},
    {"CLEANUP_THROW", A::cleanup_throw},
    {"END_ASYNC_FOR", A::end_async_for},
    {"BUILD_INTERPOLATION", A::interpolate},
    {"COPY_DICT_WITHOUT_KEYS", A::drop_matched_keys},
    {"IMPORT_FROM", A::inspect, Op::other, 1, 1},
    {"GET_ANEXT", A::inspect, Op::other, 1, 1},
    {"SETUP_ANNOTATIONS", A::plain},
    {"DELETE_NAME", A::plain},
    {"DELETE_GLOBAL", A::plain},
    {"LOAD_NAME", A::plain, Op::other, 0, 1},
    {"LOAD_LOCALS", A::plain, Op::other, 0, 1},
    {"LOAD_BUILD_CLASS", A::plain, Op::other, 0, 1},
    {"LOAD_CLASSDEREF", A::plain, Op::other, 0, 1},
    {"STORE_NAME", A::plain, Op::other, 1},
    {"STORE_GLOBAL", A::plain, Op::other, 1},
    {"IMPORT_STAR", A::plain, Op::other, 1},
    {"PRINT_EXPR", A::plain, Op::other, 1},
    {"GET_AITER", A::plain, Op::other, 1, 1},
    {"GET_AWAITABLE", A::plain, Op::other, 1, 1},
    {"GET_YIELD_FROM_ITER", A::plain, Op::other, 1, 1},
    {"ASYNC_GEN_WRAP", A::plain, Op::other, 1, 1},
    {"LOAD_FROM_DICT_OR_DEREF", A::plain, Op::other, 1, 1},
    {"LOAD_FROM_DICT_OR_GLOBALS", A::plain, Op::other, 1, 1},
    {"BEFORE_ASYNC_WITH", A::plain, Op::other, 1, 2},
    {"IMPORT_NAME", A::plain, Op::other, 2, 1},
    {"YIELD_FROM", A::plain, Op::other, 2, 1},
    {"PREP_RERAISE_STAR", A::plain, Op::other, 2, 1},
    {"CALL_INTRINSIC_2", A::plain, Op::other, 2, 1},
    {"BUILD_TEMPLATE", A::plain, Op::other, 2, 1},
    {"CHECK_EG_MATCH", A::plain, Op::other, 2, 2},
};

constexpr int oldest_version = 10;

constexpr std::string_view opcode_names[] = {
#include "bytecode/opcode_names.inc"
};

// The columns are the fields of Protocols.
// clang-format off
constexpr Protocols protocols[] = {
    // block  separate match  function  shifts    compare  receiver keeps    iterator end_for exit  mapping null
    // stack  cells    flags  name      glob attr shift bool slots  iterator slots    slots   depth slot    first
    {true,    true,    true,  true,     0,   0,   0,    0,   0,     false,   0,       0,      7,    false,  false}, // 3.10
    {false,   false,   false, false,    1,   0,   0,    0,   1,     false,   0,       0,      4,    false,  true},  // 3.11
    {false,   false,   false, false,    1,   1,   4,    0,   1,     true,    0,       2,      4,    false,  true},  // 3.12
    {false,   false,   false, false,    1,   1,   5,    16,  1,     true,    0,       1,      4,    false,  false}, // 3.13
    {false,   false,   false, false,    1,   1,   5,    16,  1,     true,    0,       1,      5,    true,   false}, // 3.14
    {false,   false,   false, false,    1,   1,   5,    16,  1,     true,    1,       1,      5,    true,   false}, // 3.15
};
// clang-format on

constexpr size_t version_count = std::size(protocols);
static_assert(std::size(opcode_names) == version_count);

Dialect make_dialect(size_t version) {
  Dialect dialect{protocols[version]};
  Rule* next = dialect.rules.data();
  for (std::string_view names = opcode_names[version]; !names.empty(); ++next) {
    const std::string_view name = names.substr(0, names.find(' '));
    names.remove_prefix(name.size() + 1);
    const Rule* rule = std::ranges::find_if(rules, [&](const Rule& r) { return *r.name == name[0] && r.name == name; });
    if (rule != std::end(rules)) *next = *rule;
  }
  return dialect;
}

} // namespace

const Dialect& dialect_of(int minor_version) {
  const size_t version = minor_version - oldest_version;
  if (version >= version_count)
    throw std::invalid_argument(cat("the bytecode of Python 3.", minor_version, " is not supported"));
  static std::once_flag made[version_count];
  static const Dialect* dialects[version_count];
  std::call_once(made[version], [&] { dialects[version] = new Dialect(make_dialect(version)); });
  return *dialects[version];
}

} // namespace jitney::bytecode
