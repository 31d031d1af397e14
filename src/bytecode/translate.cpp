#include "bytecode/graph_builder.h"
#include "bytecode/malformed.h"
#include "bytecode/stages.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace jitney::bytecode {
namespace {

using Kind = Slot::Kind;

// The numberings of CPython's arguments. Later versions only add to their ends.
constexpr BinaryOperator binary_operators[] = {
    BinaryOperator::add,         BinaryOperator::bit_and,         BinaryOperator::floor_divide,
    BinaryOperator::left_shift,  BinaryOperator::matrix_multiply, BinaryOperator::multiply,
    BinaryOperator::remainder,   BinaryOperator::bit_or,          BinaryOperator::power,
    BinaryOperator::right_shift, BinaryOperator::subtract,        BinaryOperator::true_divide,
    BinaryOperator::bit_xor};
constexpr SpecialConstant common_constants[] = {
    SpecialConstant::assertion_error, SpecialConstant::not_implemented_error,
    SpecialConstant::builtin_tuple,   SpecialConstant::builtin_all,
    SpecialConstant::builtin_any,     SpecialConstant::builtin_list,
    SpecialConstant::builtin_set,     SpecialConstant::none,
    SpecialConstant::empty_string,    SpecialConstant::true_,
    SpecialConstant::false_};
constexpr uint32_t minus_one_constant = 11;
constexpr uint32_t unary_positive_intrinsic = 5, list_to_tuple_intrinsic = 6;
constexpr uint32_t exit_method = 1;
constexpr char conversions[] = {'s', 'r', 'a'};

int32_t checked(uint32_t index, size_t count) {
  require(index < count, "an argument is out of range");
  return static_cast<int32_t>(index);
}

class Translator {
public:
  Translator(const Code& code, const Dialect& dialect)
      : code_(code), dialect_(dialect), decoded_(decode(code, dialect)), out_(code, decoded_) {}

  FlowGraph run() && {
    translate_from(0, false);
    while (const auto start = out_.start_block()) {
      if (start->handler_of == no_node)
        translate_from(start->instruction, true);
      else
        enter_handler(start->handler_of);
    }
    return std::move(out_).finish();
  }

private:
  void translate_from(uint32_t first, bool entered) {
    keyword_names_.reset();
    for (next_ = first;; entered = false) {
      require(next_ < decoded_.instructions.size(), "the code runs past its end");
      const RawInstruction& raw = decoded_.instructions[next_];
      if (raw.is_target && !entered) return out_.jump_to(next_);
      ++next_;
      out_.set_origin(raw);
      if (!dialect_.block_stack) out_.set_region(raw.region);
      if (!step(raw)) return;
    }
  }

  /// Returns whether the next instruction can follow.
  bool step(const RawInstruction& raw) {
    const Rule& rule = *raw.rule;
    const uint32_t argument = raw.argument;
    switch (rule.action) {
    case Action::invalid:
    case Action::cache:
    case Action::extended_argument:
    case Action::nothing: break;

    case Action::fixed: apply(rule, rule.detail); break;
    case Action::plain: apply(rule, argument); break;
    case Action::flagged: apply(rule, argument != 0); break;
    case Action::constant: load_constant(argument); break;
    case Action::named: apply(rule, name(argument)); break;
    case Action::build: out_.apply(rule.op, 0, rule.pops + size_t{rule.detail} * argument, 1); break;
    case Action::inspect: out_.emit(rule.op, 0, out_.values(rule.pops), 0, rule.pushes); break;
    case Action::extend: extend(rule, argument); break;

    case Action::pop: out_.pop(rule.pops + rule.detail * dialect_.iterator_slots); break;
    case Action::push_null: out_.push_fillers(1); break;
    case Action::copy: copy(rule.pushes, argument); break;
    case Action::swap: std::swap(out_.slot(1), out_.slot(argument)); break;
    case Action::rotate: sink(rule.detail ? rule.detail : argument); break;

    case Action::load_fast: load_fast(argument); break;
    case Action::store_fast: store_fast(argument); break;
    case Action::delete_fast: out_.apply(Op::delete_variable, variable(argument), 0, 0); break;
    case Action::load_fast_pair: load_fast(argument >> 4), load_fast(argument & 15); break;
    case Action::store_load_fast: store_fast(argument >> 4), load_fast(argument & 15); break;
    case Action::store_fast_pair: store_fast(argument >> 4), store_fast(argument & 15); break;
    case Action::save_fast: save_fast(argument); break;
    case Action::make_cell: make_cell(argument); break;
    case Action::cell: apply(rule, cell(argument)); break;

    case Action::common_constant: load_common_constant(argument); break;
    case Action::load_global: load_name(Op::load_global, 0, argument, dialect_.global_shift); break;
    case Action::load_attribute:
      load_name(Op::load_attribute, 1, argument, dialect_.attribute_shift);
      out_.push_fillers(rule.detail);
      break;
    case Action::load_super_attribute:
      out_.apply(Op::other, argument, 3, 1);
      out_.push_fillers(argument & 1);
      break;
    case Action::store_attribute:
      out_.emit(Op::store_attribute, name(argument), {out_.value(1), out_.value(2)}, 2, 0);
      break;
    case Action::store_item: store_item(); break;
    case Action::build_slice: out_.apply(Op::build_slice, 0, argument == 3 ? 3 : 2, 1); break;
    case Action::binary_operator: binary_operator(argument); break;
    case Action::compare:
      out_.apply(Op::compare, checked(argument >> dialect_.compare_shift, 6), 2, 1);
      if (argument & dialect_.compare_to_bool) to_bool();
      break;
    case Action::to_bool: to_bool(); break;
    case Action::slice: slice(rule.op); break;
    case Action::intrinsic: intrinsic(argument); break;
    case Action::convert: convert(argument); break;
    case Action::format_with_flags: format(argument & 3, argument & 4); break;
    case Action::interpolate: out_.apply(Op::other, argument, 2 + (argument & 1), 1); break;
    case Action::unpack: unpack(Op::unpack, 0, argument); break;
    case Action::unpack_starred:
      unpack(Op::unpack_starred, argument & 255, (argument & 255) + 1 + (argument >> 8));
      break;
    case Action::match_keys:
      out_.emit(Op::match_keys, 0, out_.values(2), 0, 1);
      push_match_flag();
      break;
    case Action::match_class:
      out_.apply(Op::match_class, argument, 3, 1);
      push_match_flag();
      break;
    case Action::drop_matched_keys: out_.emit(Op::other, 0, out_.values(2), 1, 1); break;

    case Action::keyword_names: keyword_names_ = argument; break;
    case Action::call: call(rule, argument); break;
    case Action::call_spread: call_spread(argument); break;
    case Action::make_function: make_function(argument); break;
    case Action::function_part: add_function_part(argument); break;

    case Action::get_iterator:
      // With an argument, it prepares a `yield from`.
      out_.apply(dialect_.iterator_slots && argument ? Op::other : Op::get_iterator, 0, 1, 1);
      out_.push_fillers(dialect_.iterator_slots);
      break;
    case Action::end_for: out_.pop(dialect_.end_for_slots); break;
    case Action::end_send: pop_beneath_top(1 + dialect_.iterator_slots); break;
    case Action::cleanup_throw: out_.emit(Op::other, 0, {out_.value(1)}, 2, 1); break;
    case Action::end_async_for: end_async_for(); break;

    case Action::setup:
      if (rule.pops) apply(rule, 0);
      open_region(raw.target, out_.stack().size() - out_.top(rule.detail).size());
      break;
    case Action::pop_block: close_region(); break;
    case Action::push_handled:
      out_.emit(Op::push_handled, 0, {out_.value(1)}, 0, 1);
      sink(2);
      break;
    case Action::pop_handled: pop_handled(); break;
    case Action::check_exception: out_.emit(Op::match_exception, 0, out_.values(2), 1, 1); break;
    case Action::load_context_method: enter_context(argument); break;
    case Action::exit_context:
      out_.emit(Op::exit_context, 0, {out_.value(dialect_.exit_depth), out_.value(1)}, 0, 1);
      break;

    case Action::pop_jump: branch(raw, 1); break;
    case Action::jump_or_pop:
      branch(raw, 0);
      out_.pop(1);
      break;
    case Action::none_jump:
      compare_with_none(false);
      branch(raw, 1);
      break;
    case Action::exception_jump:
      out_.apply(Op::match_exception, 0, 2, 1);
      branch(raw, 1);
      break;
    case Action::for_iterator: next_item(raw); break;
    case Action::send: send(raw); break;
    case Action::jump: out_.jump_to(raw.target); return false;
    case Action::return_constant: load_constant(argument); [[fallthrough]];
    case Action::return_value: out_.apply(Op::return_, 0, 1, 0); return false;
    case Action::raise: out_.apply(Op::raise, 0, checked(argument, 3), 0); return false;
    case Action::reraise: out_.apply(Op::reraise, 0, 1, 0); return false;
    }
    return true;
  }

  void apply(const Rule& rule, int32_t argument) { out_.apply(rule.op, argument, rule.pops, rule.pushes); }

  [[nodiscard]] const Rule& upcoming() const {
    require(next_ < decoded_.instructions.size(), "the code runs past its end");
    return *decoded_.instructions[next_].rule;
  }

  // Routing

  void copy(uint32_t count, uint32_t depth) {
    if (count == 0) out_.push(out_.slot(depth));
    for (uint32_t k = 0; k < count; ++k) out_.push(out_.slot(count));
  }

  void sink(uint32_t depth) {
    const std::span<Slot> slots = out_.top(depth);
    if (!slots.empty()) std::ranges::rotate(slots, slots.end() - 1);
  }

  void pop_beneath_top(uint32_t count) {
    sink(count + 1);
    out_.pop(count);
  }

  // Constants, variables and names

  [[nodiscard]] int32_t name(uint32_t index) const { return checked(index, code_.names.size()); }
  [[nodiscard]] int32_t variable(uint32_t index) const { return checked(index, code_.variables.size()); }
  [[nodiscard]] bool in_cell(uint32_t index) const {
    return code_.variables[variable(index)].storage != Variable::Storage::local;
  }
  [[nodiscard]] int32_t cell(uint32_t index) const {
    if (dialect_.separate_cells) index = code_.cells[checked(index, code_.cells.size())];
    require(in_cell(index), "a variable is not a cell");
    return variable(index);
  }

  void load_constant(uint32_t index) { out_.apply(Op::load_const, checked(index, code_.constant_count), 0, 1); }
  void load_special(SpecialConstant constant) { out_.apply(Op::load_special, static_cast<int32_t>(constant), 0, 1); }

  void load_common_constant(uint32_t index) {
    if (index == minus_one_constant)
      out_.apply(Op::load_int, -1, 0, 1);
    else
      load_special(common_constants[checked(index, std::size(common_constants))]);
  }

  void load_name(Op op, uint32_t pops, uint32_t argument, uint32_t shift) {
    out_.apply(op, name(argument >> shift), pops, 1);
    if (!(argument & shift)) return;
    out_.push_fillers(1);
    if (dialect_.null_first) sink(2);
  }

  // On a cell variable it gives the cell, unless an inlined comprehension keeps a plain variable in the cell's place.
  void load_fast(uint32_t index) {
    bool gives_cell = in_cell(index);
    if (gives_cell)
      for (const Slot& slot : out_.stack())
        if (slot.variable == index) gives_cell = slot.kind == Kind::saved_cell;
    out_.apply(gives_cell ? Op::load_cell : Op::load_variable, index, 0, 1);
  }

  void store_fast(uint32_t index) {
    if (const Slot top = out_.slot(1); top.variable == index)
      out_.emit(Op::restore_variable, index, {top.value}, 1, 0);
    else
      out_.apply(Op::store_variable, variable(index), 1, 0);
  }

  void save_fast(uint32_t index) {
    out_.apply(Op::save_variable, variable(index), 0, 1);
    const bool gets_cell = upcoming().action == Action::make_cell;
    out_.slot(1).kind = gets_cell ? Kind::saved_cell : Kind::saved;
    out_.slot(1).variable = index;
    // CPython would use the emptied place as a plain variable. Here a variable has one storage throughout.
    if (in_cell(index) && !gets_cell) out_.apply(Op::fresh_cell, index, 0, 0);
  }

  void make_cell(uint32_t index) {
    const bool in_prologue = out_.stack().empty();
    if (!in_prologue) out_.apply(Op::fresh_cell, cell(index), 0, 0);
  }

  // Expressions

  void extend(const Rule& rule, uint32_t depth) {
    std::vector<StackValue> inputs = out_.values(rule.pops);
    inputs.insert(inputs.begin(), out_.value(size_t{depth} + rule.pops));
    out_.emit(rule.op, rule.detail, std::move(inputs), rule.pops, 0);
  }

  void store_item() { out_.emit(Op::store_item, 0, {out_.value(2), out_.value(1), out_.value(3)}, 3, 0); }

  void slice(Op access) {
    out_.apply(Op::build_slice, 0, 2, 1);
    if (access == Op::store_item)
      store_item();
    else
      out_.apply(Op::load_item, 0, 2, 1);
  }

  void binary_operator(uint32_t index) {
    constexpr uint32_t count = std::size(binary_operators);
    if (checked(index, 2 * count + 1) == 2 * count)
      out_.apply(Op::load_item, 0, 2, 1);
    else
      out_.apply(index < count ? Op::binary : Op::in_place, static_cast<int32_t>(binary_operators[index % count]), 2,
                 1);
  }

  // `branch` and `not` take any value, as in the versions that have no such instruction.
  void to_bool() {
    const Rule& user = upcoming();
    const bool negated = user.op == Op::unary && user.detail == static_cast<uint8_t>(UnaryOperator::logical_not);
    if (user.action != Action::pop_jump && !negated) out_.apply(Op::to_bool, 0, 1, 1);
  }

  void intrinsic(uint32_t index) {
    if (index == unary_positive_intrinsic)
      out_.apply(Op::unary, static_cast<int32_t>(UnaryOperator::positive), 1, 1);
    else if (index == list_to_tuple_intrinsic)
      out_.apply(Op::list_to_tuple, 0, 1, 1);
    else
      out_.apply(Op::other, index, 1, 1);
  }

  void convert(uint32_t conversion) {
    out_.apply(Op::convert_value, conversions[checked(conversion - 1, std::size(conversions))], 1, 1);
  }

  void format(uint32_t conversion, bool has_specification) {
    const uint32_t operands = has_specification ? 2 : 1;
    if (conversion) {
      sink(operands);
      convert(conversion);
      sink(operands);
    }
    out_.apply(Op::format_value, 0, operands, 1);
  }

  void unpack(Op op, int32_t argument, uint32_t count) {
    out_.apply(op, argument, 1, count);
    std::ranges::reverse(out_.top(count));
  }

  void compare_with_none(bool negated) {
    load_special(SpecialConstant::none);
    out_.apply(Op::is, negated, 2, 1);
  }

  void push_match_flag() {
    if (!dialect_.match_flags) return;
    out_.push(out_.slot(1));
    compare_with_none(true);
  }

  // Functions

  // Whichever slot holds a NULL, the callee is the first value, and a receiver is an argument like any other.
  void call_with(Op op, size_t slots, size_t least_inputs) {
    std::vector<StackValue> inputs;
    inputs.reserve(out_.top(slots).size());
    for (size_t depth = slots; depth > 0; --depth)
      if (out_.slot(depth).kind != Kind::filler) inputs.push_back(out_.value(depth));
    require(inputs.size() >= least_inputs && (op != Op::call_spread || inputs.size() <= 3), "a call is incomplete");
    out_.emit(op, 0, std::move(inputs), slots, 1);
  }

  void call(const Rule& rule, uint32_t count) {
    const size_t slots = size_t{count} + rule.pops + rule.detail;
    if (!keyword_names_) return call_with(rule.op, slots, rule.pops);
    load_constant(*std::exchange(keyword_names_, std::nullopt));
    call_with(Op::call_keywords, slots + 1, 2);
  }

  void call_spread(uint32_t flags) {
    call_with(Op::call_spread, 2 + dialect_.receiver_slots + (dialect_.mapping_slot || (flags & 1)), 2);
  }

  void make_function(uint32_t flags) {
    // Where the opcode takes no argument, the byte is 0.
    const int32_t parts = checked(flags, FunctionPart::annotate);
    out_.pop(dialect_.function_name);
    const size_t count = std::popcount(flags) + 1;
    sink(count);
    out_.apply(Op::make_function, parts, count, 1);
  }

  void add_function_part(uint32_t part) {
    Instruction* function = out_.last_instruction();
    require(function && function->op == Op::make_function && function->outputs[0] == out_.value(1) &&
                std::has_single_bit(part) && part <= FunctionPart::annotate && !(function->argument & part),
            "a function attribute is out of place");
    function->inputs.insert(function->inputs.begin() + 1 + std::popcount(function->argument & (part - 1)),
                            out_.value(2));
    function->argument |= static_cast<int32_t>(part);
    pop_beneath_top(1);
  }

  // Exceptions

  void open_region(uint32_t target, uint32_t depth) {
    decoded_.regions.push_back({.target = target, .depth = depth, .parent = out_.region()});
    out_.set_region(decoded_.regions.size() - 1);
  }

  void close_region() {
    require(out_.region() != no_node, "the block stack underflows");
    out_.set_region(decoded_.regions[out_.region()].parent);
  }

  void enter_handler(uint32_t index) {
    const Region region = decoded_.regions[index];
    out_.set_origin(decoded_.instructions[region.target]);
    if (region.is_handler_body) return leave_handler_by_exception();
    out_.push_fillers(region.pushes_offset);
    out_.apply(Op::caught, 0, 0, 1);
    if (dialect_.block_stack) spread_exception(region.target);
    out_.jump_to(region.target);
  }

  // A block stack keeps the traceback, the value and the class of the handled exception, then of the new one.
  void spread_exception(uint32_t handler) {
    const Slot exception = out_.slot(1);
    out_.apply(Op::push_handled, 0, 1, 1);
    out_.push_fillers(2);
    open_region(handler, out_.stack().size());
    decoded_.regions.back().is_handler_body = true;
    out_.push_fillers(1);
    out_.push(exception);
    out_.push(exception);
  }

  // What the interpreter does as it unwinds a block stack, and later versions spell out.
  void leave_handler_by_exception() {
    out_.apply(Op::caught, 0, 0, 1);
    out_.emit(Op::pop_handled, 0, {out_.value(4)}, 0, 0);
    out_.apply(Op::reraise, 0, 1, 0);
  }

  void pop_handled() {
    if (dialect_.block_stack) {
      close_region();
      out_.pop(2);
    }
    out_.apply(Op::pop_handled, 0, 1, 0);
  }

  // The manager has been copied. Loading `__exit__` starts a fixed sequence that ends with the call of `__enter__`.
  void enter_context(uint32_t method) {
    for (const Action expected : {Action::swap, Action::swap, Action::load_context_method, Action::call}) {
      require(upcoming().action == expected, "a `with` statement is incomplete");
      ++next_;
    }
    out_.emit(method == exit_method ? Op::enter_context : Op::other, 0, {out_.value(1)}, 2, 2);
    out_.push_fillers(1);
    sink(2);
  }

  void end_async_for() {
    if (dialect_.block_stack) {
      out_.emit(Op::other, 0, {out_.value(7), out_.value(1)}, 3, 0);
      pop_handled();
      out_.pop(1);
    } else {
      out_.apply(Op::other, 0, 2, 0);
    }
  }

  // The ends of blocks

  void branch(const RawInstruction& raw, uint32_t pops) {
    out_.emit(Op::branch, 0, {out_.value(1)}, pops, 0);
    out_.add_successor(raw.target);
    out_.fall_through(!raw.rule->detail);
  }

  void next_item(const RawInstruction& raw) {
    if (out_.last_instruction()) out_.split();
    const uint32_t iterator_depth = 1 + dialect_.iterator_slots;
    out_.emit(Op::next_item, 0, {out_.value(iterator_depth)}, 0, 1);
    const Slot item = out_.slot(1);
    const Slot iterator = out_.slot(2);
    out_.pop(2);
    if (dialect_.exhaustion_keeps_iterator) {
      out_.push(iterator);
      out_.push_fillers(1);
    }
    out_.add_successor(raw.target);
    out_.fall_through(true);
    if (dialect_.exhaustion_keeps_iterator) out_.pop(2);
    out_.push(iterator);
    out_.push(item);
  }

  void send(const RawInstruction& raw) {
    out_.emit(Op::other_branch, 0, {out_.value(2 + dialect_.iterator_slots), out_.value(1)}, 1, 1);
    const Slot result = out_.slot(1);
    const Slot beneath = out_.slot(2);
    if (!dialect_.exhaustion_keeps_iterator) pop_beneath_top(1);
    out_.add_successor(raw.target);
    out_.fall_through(true);
    if (dialect_.exhaustion_keeps_iterator) return;
    out_.slot(1) = beneath;
    out_.push(result);
  }

  const Code& code_;
  const Dialect& dialect_;
  Decoded decoded_;
  GraphBuilder out_;
  uint32_t next_ = 0;
  std::optional<uint32_t> keyword_names_;
};

} // namespace

FlowGraph translate(const Code& code) { return Translator(code, dialect_of(code.minor_version)).run(); }

} // namespace jitney::bytecode
