#pragma once

#include "bytecode/operators.h"
#include "support/position.h"

#include <cstdint>
#include <vector>

namespace jitney::bytecode {

/// What an instruction does, the same in every Python version. Comments give `argument; inputs -> outputs`.
///
/// Stack shuffles, NULLs, method-call slots and the like leave no instruction: they only route stack values.
enum class Op : uint8_t {
  // Constants
  load_const,   ///< index into co_consts; -> value
  load_int,     ///< the value itself; -> value
  load_special, ///< a SpecialConstant; -> value

  // Variables: the argument indexes Code::variables, whatever their storage.
  load_variable,    ///< -> value; raises if unbound
  store_variable,   ///< value ->
  delete_variable,  ///< raises if unbound
  save_variable,    ///< -> the content, perhaps "unbound", or the cell itself; the variable is left unbound
  restore_variable, ///< what save_variable gave ->
  fresh_cell,       ///< gives a variable a new cell, in an inlined comprehension. Cells exist from entry without it.
  load_cell,        ///< -> the variable's cell, for a closure

  // Names: the argument indexes Code::names.
  load_global,      ///< -> value
  load_attribute,   ///< object -> value; methods too
  store_attribute,  ///< object, value ->
  delete_attribute, ///< object ->

  // Operators
  unary,       ///< a UnaryOperator; operand -> result
  binary,      ///< a BinaryOperator; left, right -> result
  in_place,    ///< a BinaryOperator; left, right -> result
  compare,     ///< a Comparison; left, right -> result
  is,          ///< 1 for `is not`; left, right -> bool
  contains,    ///< 1 for `not in`; item, container -> bool
  to_bool,     ///< value -> bool
  load_item,   ///< container, index -> value; a slice is made by build_slice
  store_item,  ///< container, index, value ->
  delete_item, ///< container, index ->

  // Displays. The extending instructions change their first input in place.
  build_tuple,      ///< items... -> tuple
  build_list,       ///< items... -> list
  build_set,        ///< items... -> set
  build_dict,       ///< key, value, key, value... -> dict
  build_keyed_dict, ///< values..., constant tuple of keys -> dict
  build_slice,      ///< start, stop[, step] -> slice
  build_string,     ///< strings... -> string
  list_append,      ///< list, item ->
  list_extend,      ///< list, iterable ->
  list_to_tuple,    ///< list -> tuple
  set_add,          ///< set, item ->
  set_update,       ///< set, iterable ->
  dict_add,         ///< dict, key, value ->
  dict_update,      ///< 1 if a repeated key is an error, as in a call; dict, mapping ->
  convert_value,    ///< 's', 'r' or 'a'; value -> string
  format_value,     ///< value[, specification] -> string
  unpack,           ///< iterable -> items..., first item first
  unpack_starred,   ///< the index of the starred output; iterable -> items..., first item first

  // Functions
  call,          ///< callee, arguments... -> result
  call_keywords, ///< callee, arguments..., constant tuple that names the last arguments -> result
  call_spread,   ///< callee, iterable[, mapping] -> result
  make_function, ///< FunctionPart bits; constant code, then each part in the order of the bits -> function

  // Iteration
  get_iterator, ///< iterable -> iterator
  yield,        ///< value -> what was sent

  // Exceptions. An exception is one stack value in every version.
  caught,          ///< -> the exception; the first instruction of every handler block
  push_handled,    ///< exception -> the one that was being handled; a bare `raise` now means the new one
  pop_handled,     ///< what push_handled gave ->
  match_exception, ///< exception, class or tuple of classes -> bool
  enter_context,   ///< manager -> its bound __exit__, the result of __enter__
  exit_context,    ///< bound __exit__, exception -> its result; leaving without an exception is a plain call

  // Pattern matching
  match_sequence, ///< subject -> bool
  match_mapping,  ///< subject -> bool
  match_keys,     ///< subject, tuple of keys -> tuple of values, or None
  match_class,    ///< the count of positional patterns; subject, class, tuple of names -> tuple of values, or None
  get_length,     ///< subject -> int

  /// Anything else: imports, class bodies, async code. Its stack values are exact, but the compiler refuses it.
  other,

  // Terminators: the last instruction of each block is one of these.
  jump,         ///< successors: target
  branch,       ///< value ->; successors: if true, if false
  next_item,    ///< iterator -> item, which only the first successor sees; successors: got an item, exhausted
  return_,      ///< value ->
  raise,        ///< [exception[, cause]] ->; without inputs, raises the exception being handled
  reraise,      ///< exception ->
  other_branch, ///< a terminator that the compiler refuses, like `other`
};

/// False only for instructions that no meaning of the operands can make raise. A store may convert, so it can.
constexpr bool can_raise(Op op) {
  switch (op) {
  case Op::load_const:
  case Op::load_int:
  case Op::load_special:
  case Op::save_variable:
  case Op::restore_variable:
  case Op::fresh_cell:
  case Op::load_cell:
  case Op::is:
  case Op::caught:
  case Op::push_handled:
  case Op::pop_handled:
  case Op::jump:
  case Op::return_: return false;
  default: return true;
  }
}

constexpr bool is_terminator(Op op) { return op >= Op::jump; }

enum class SpecialConstant : uint8_t {
  none,
  true_,
  false_,
  empty_string,
  empty_tuple,
  empty_frozenset,
  assertion_error,
  not_implemented_error,
  builtin_tuple,
  builtin_list,
  builtin_set,
  builtin_frozenset,
  builtin_all,
  builtin_any,
};

enum FunctionPart : uint8_t { defaults = 1, keyword_defaults = 2, annotations = 4, closure = 8, annotate = 16 };

/// Names a value on the interpreter's stack. Each has one definition: an instruction's output or a phi.
using StackValue = uint32_t;

struct Instruction {
  Op op = Op::other;
  int32_t argument = 0;
  std::vector<StackValue> inputs;
  std::vector<StackValue> outputs;
  /// The byte offset and the name of the CPython instruction that this came from.
  uint32_t offset = 0;
  const char* opname = "";
  Position position;
};

} // namespace jitney::bytecode
