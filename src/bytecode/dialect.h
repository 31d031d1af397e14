#pragma once

#include "bytecode/instruction.h"

#include <array>

namespace jitney::bytecode {

/// How the translator treats a CPython opcode. Comments name the fields of Rule that an action reads.
enum class Action : uint8_t {
  invalid,
  cache,
  extended_argument,
  nothing,

  // One instruction: `op`, `pops`, `pushes`
  fixed,    ///< its argument is `detail`
  plain,    ///< its argument is the opcode's
  flagged,  ///< its argument is whether the opcode's is set
  constant, ///< its argument indexes the constants
  named,    ///< its argument indexes the names
  build,    ///< pops `detail` more for each unit of the argument
  inspect,  ///< leaves its inputs on the stack
  extend,   ///< the first input lies as deep as the argument says; its argument is `detail`

  // Routing
  pop, ///< `pops`, and the iterator's extra slots if `detail`
  push_null,
  copy, ///< `pushes` values; 0 copies one from the argument's depth
  swap,
  rotate, ///< the top goes down to depth `detail`; 0 takes the argument

  // Variables
  load_fast,
  store_fast,
  delete_fast,
  load_fast_pair,
  store_load_fast,
  store_fast_pair,
  save_fast,
  make_cell,
  cell, ///< `op`, `pops`, `pushes`

  // Expressions
  common_constant,
  load_global,
  load_attribute, ///< `detail` if it always loads a method
  load_super_attribute,
  store_attribute,
  store_item,
  build_slice,
  binary_operator,
  compare,
  to_bool,
  slice, ///< `op`
  intrinsic,
  convert,
  format_with_flags,
  interpolate,
  unpack,
  unpack_starred,
  match_keys,
  match_class,
  drop_matched_keys,

  // Functions
  keyword_names,
  call, ///< `op`; `pops` slots besides the arguments, and one for a receiver if `detail`
  call_spread,
  make_function,
  function_part,

  // Iteration
  get_iterator,
  end_for,
  end_send,
  cleanup_throw,
  end_async_for,

  // Exceptions
  setup, ///< `op` enters a context, if `pops`; `detail` values lie above the handler's stack
  pop_block,
  push_handled,
  pop_handled,
  check_exception,
  load_context_method,
  exit_context,

  // The ends of blocks. Conditional ones jump when their test gives `detail`.
  jump,
  pop_jump,
  jump_or_pop,
  none_jump,
  exception_jump,
  for_iterator,
  send,
  return_value,
  return_constant,
  raise,
  reraise,
};

enum class Jump : uint8_t { none, forward, backward, absolute, conditional };

struct Rule {
  const char* name = "";
  Action action = Action::invalid;
  Op op = Op::other;
  uint8_t pops = 0;
  uint8_t pushes = 0;
  uint8_t detail = 0;
  /// `conditional` is absolute where the dialect has a block stack, and forward elsewhere.
  Jump jump = Jump::none;
};

/// How one CPython version lays out its stack and its arguments.
struct Protocols {
  /// Handlers are set up by instructions and an exception takes three slots. There is no exception table.
  bool block_stack;
  /// Cell instructions index the cells, not the variables.
  bool separate_cells;
  /// Pattern instructions push whether they matched above their result.
  bool match_flags;
  /// MAKE_FUNCTION pops a qualified name.
  bool function_name;
  /// LOAD_GLOBAL and LOAD_ATTR keep "also push a receiver slot" in their lowest bit.
  uint8_t global_shift, attribute_shift;
  /// The operator's place in COMPARE_OP's argument, and the bit that asks for a bool.
  uint8_t compare_shift, compare_to_bool;
  /// The slots beneath a call's arguments, besides the callee.
  uint8_t receiver_slots;
  /// FOR_ITER and SEND leave the iterator, and a result, for the target to pop.
  bool exhaustion_keeps_iterator;
  /// The slots above an iterator that belong to it.
  uint8_t iterator_slots;
  /// What END_FOR pops.
  uint8_t end_for_slots;
  /// How deep `__exit__` lies at WITH_EXCEPT_START.
  uint8_t exit_depth;
  /// CALL_FUNCTION_EX always has a slot for the mapping.
  bool mapping_slot;
  /// The NULL of a call that has no receiver lies beneath the callee.
  bool null_first;
};

/// All that differs between CPython versions.
struct Dialect : Protocols {
  std::array<Rule, 256> rules;
};

/// Throws std::invalid_argument for a version that is not supported.
const Dialect& dialect_of(int minor_version);

} // namespace jitney::bytecode
