#include "passes/parallel/uses.h"

#include "passes/aliasing.h"
#include "runtime/natives.h"

namespace jitney::passes {
namespace {

using namespace ir;
using Kind = SharedUse::Kind;

/// Other routines write only to arrays that were made for their results.
constexpr std::string_view routines_that_write_their_first_array[] = {"copy_items", "move_bytes", "shuffle_array",
                                                                      "sort_lanes", "store_fixed_string"};

/// The operands from here on are the owners of the arrays that a native call is given pointers into.
size_t first_kept(const Instruction& call) { return call.operands.size() - (call.immediate >> 8); }

bool changes_operand(const Function& function, const Instruction& call, size_t operand) {
  if (!(call.effects() & writes) || function.rep(call.operands[operand]) != Rep::ref) return false;
  if (call.text == "partition_lanes") return operand + 1 == call.operands.size();
  return operand < first_kept(call) ||
         (operand == first_kept(call) && std::ranges::count(routines_that_write_their_first_array, call.text) > 0);
}

bool calls_python(const Function& function, const Instruction& instruction) {
  return instruction.op == Op::call_native && instruction.text == "call_host" &&
         function.terminator(instruction.block).op != Op::unreachable;
}

/// For each parameter of a function: may it write to what that owns? Nothing if it may write to anything.
using Writes = std::optional<std::vector<bool>>;

Writes writes_of(const Module& module, uint32_t index, std::vector<uint32_t>& open) {
  const Function& function = module.functions[index];
  const std::vector<Value>& parameters = function.blocks[0].parameters;
  std::vector<bool> written(parameters.size());
  // A recursive call can write to the caller's arguments only if some call writes to its own.
  if (std::ranges::count(open, index) > 0) return written;
  open.push_back(index);
  const LoopAnalysis loops(function);
  bool is_known = true;
  auto note = [&](Value owner) {
    for (Value origin : origins_of(loops, owner, no_node)) {
      if (const auto parameter = std::ranges::find(parameters, origin); parameter != parameters.end())
        written[parameter - parameters.begin()] = true;
      else
        is_known &= function.is_constant(origin) || function.definition(origin)->op == Op::allocate ||
                    function.definition(origin)->op == Op::call_native;
    }
  };
  bool is_recursive = false;
  for (BlockId block : loops.tree.order())
    for (InstructionId id : function.blocks[block].instructions) {
      const Instruction& instruction = function.instruction(id);
      const Writes inner = instruction.op == Op::call ? writes_of(module, instruction.immediate, open) : Writes{};
      is_recursive |= instruction.op == Op::check_stack;
      is_known &= (instruction.op != Op::call || inner) && !calls_python(function, instruction);
      if (const std::optional<Access> access = access_of(function, instruction);
          (access && access->is_store) || instruction.op == Op::take)
        note(instruction.operands[1]);
      for (size_t k = 0; k < instruction.operands.size(); ++k)
        if (inner ? (*inner)[k] : instruction.op == Op::call_native && changes_operand(function, instruction, k))
          note(instruction.operands[k]);
    }
  open.pop_back();
  if (is_recursive && std::ranges::count(written, true) > 0)
    for (size_t k = 0; k < parameters.size(); ++k) written[k] = function.rep(parameters[k]) == Rep::ref;
  return is_known ? Writes(written) : std::nullopt;
}

/// An array's owner comes just before its data, among parameters and results alike. None if it cannot be told.
Value likely_owner(const Function& function, Value address) {
  address = root_of(function, address);
  const Instruction* made = function.definition(address);
  if (made && made->op == Op::buffer_data) return made->operands[0];
  const std::vector<Value>& values = made ? made->results : function.blocks[function.block_of(address)].parameters;
  const auto found = std::ranges::find(values, address);
  return found != values.begin() && found != values.end() ? found[-1] : Value{};
}

class Collector {
public:
  Collector(const Module& module, const Body& body) : module_(module), body_(body), function_(body.function) {}

  SharedUses run() {
    body_.loops.for_each_instruction(body_.loop, [&](const Instruction& instruction) { examine(instruction); });
    return std::move(found_);
  }

private:
  void note(const Instruction& instruction, Kind kind, Value owner, Value address, bool writes) {
    if (writes && address && function_.is_constant(owner) && !body_.contains(root_of(function_, address)))
      found_.obstacle = "its iterations share working memory";
    for (Value origin : origins_of(body_.loops, owner, body_.loop))
      if (!body_.is_own(origin)) found_.uses.push_back({kind, writes, origin, address, &instruction});
  }

  void examine_call(const Instruction& call) {
    std::vector<uint32_t> open;
    const Writes written = writes_of(module_, call.immediate, open);
    if (!written) found_.obstacle = "it calls a function whose effects are not known";
    const std::span<const Value> operands = call.operands;
    for (size_t k = 0; written && k < operands.size(); ++k) {
      const bool is_array = k + 1 < operands.size() && function_.rep(operands[k + 1]) == Rep::ptr;
      if (function_.rep(operands[k]) == Rep::ref)
        note(call, Kind::view, operands[k], is_array ? operands[k + 1] : Value{}, (*written)[k]);
    }
  }

  [[nodiscard]] bool belongs_to(Value address, Value owner) const {
    const Value root = body_.outside(root_of(function_, address));
    return root ? body_.outside(owner) && likely_owner(body_.caller, root) == body_.outside(owner)
                : likely_owner(function_, address) == owner;
  }

  /// A routine gets its pointers as arguments, or in a table on the stack.
  [[nodiscard]] std::vector<Value> pointers_given_to(const Instruction& call) const {
    std::vector<Value> given(call.operands.begin(), call.operands.begin() + static_cast<ptrdiff_t>(first_kept(call)));
    for (const auto& [table, entry] : tabled_)
      if (std::ranges::count(call.operands, table) > 0) given.push_back(entry);
    std::erase_if(given, [&](Value each) {
      return function_.rep(each) != Rep::ptr || body_.is_own(each) || function_.definition(each, Op::constant);
    });
    return given;
  }

  void examine_native(const Instruction& call) {
    if (calls_python(function_, call)) found_.obstacle = "it calls back into Python";
    // It only puts in place what the stores before it stand for.
    if (call.text == "scatter_items") return;
    const bool is_routine = runtime::Native::find(call.text) != nullptr;
    const std::span<const Value> kept = std::span(call.operands).subspan(first_kept(call));
    const std::vector<Value> pointers = kept.empty() ? std::vector<Value>{} : pointers_given_to(call);
    for (size_t k = 0; k < call.operands.size(); ++k) {
      const Value owner = call.operands[k];
      if (function_.rep(owner) != Rep::ref) continue;
      // A sampler takes the state of its generator first, and keeps the generator last.
      const bool writes = changes_operand(function_, call, k) ||
                          (is_routine && (call.effects() & ir::writes) && k + 1 == call.operands.size() &&
                           !pointers.empty() && pointers[0] == call.operands[0] && belongs_to(pointers[0], owner));
      const Kind kind = is_routine || writes ? Kind::view : Kind::foreign;
      bool is_placed = false;
      for (Value pointer : k < first_kept(call) ? std::span<const Value>{} : pointers)
        if (belongs_to(pointer, owner) ||
            std::ranges::none_of(kept, [&](Value other) { return belongs_to(pointer, other); })) {
          note(call, kind, owner, pointer, writes);
          is_placed = true;
        }
      if (!is_placed) note(call, kind, owner, {}, writes);
    }
  }

  void examine(const Instruction& instruction) {
    const std::span<const Value> operands = instruction.operands;
    if (const std::optional<Access> access = access_of(function_, instruction)) {
      note(instruction, Kind::item, access->owner, access->address, access->is_store);
      if (access->is_store && access->rep == Rep::ptr)
        tabled_.emplace_back(root_of(function_, operands[0]), operands[2]);
      // Whatever loads it again may read all of it.
      if (access->is_store && access->rep == Rep::ref) note(instruction, Kind::view, operands[2], {}, false);
    }
    if (instruction.op == Op::take) note(instruction, Kind::item, operands[1], operands[0], true);
    if (instruction.op == Op::call) examine_call(instruction);
    if (instruction.op == Op::call_native) examine_native(instruction);
  }

  const Module& module_;
  const Body& body_;
  const Function& function_;
  /// Pointers that have been stored, each after the start of the memory that holds it.
  std::vector<std::pair<Value, Value>> tabled_;
  SharedUses found_;
};

} // namespace

SharedUses find_shared_uses(const Module& module, const Body& body) { return Collector(module, body).run(); }

} // namespace jitney::passes
