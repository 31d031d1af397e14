#include "passes/parallel/independence.h"

#include "passes/aliasing.h"

#include <algorithm>
#include <set>

namespace jitney::passes {
namespace {

using namespace ir;

/// What a value may stand for, through parameters of blocks other than the entry.
std::vector<Value> origins_of(const LoopAnalysis& loops, Value value, uint32_t within) {
  std::vector<Value> found;
  std::set<uint32_t> seen;
  for (std::vector<Value> work{value}; !work.empty();) {
    const Value next = work.back();
    work.pop_back();
    if (!seen.insert(next.id).second) continue;
    const BlockId block = loops.function.block_of(next);
    if (loops.function.definition(next) || block == 0 || (within != no_node && !loops.is_defined_in(next, within)))
      found.push_back(next);
    else
      for (const LoopAnalysis::Incoming& incoming : loops.incoming(block))
        work.push_back(loops.argument(incoming, next));
  }
  return found;
}

/// Whether a native call changes an object, as opposed to computing on arrays that it is given pointers into.
bool changes_object(const Function& function, const Instruction& call, size_t operand) {
  return (call.effects() & writes) && function.rep(call.operands[operand]) == Rep::ref &&
         operand < call.operands.size() - (call.immediate >> 8);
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
  for (const Block& block : function.blocks)
    for (InstructionId id : block.instructions) {
      const Instruction& instruction = function.instruction(id);
      const Writes inner = instruction.op == Op::call ? writes_of(module, instruction.immediate, open) : Writes{};
      is_recursive |= instruction.op == Op::check_stack;
      is_known &= (instruction.op != Op::call || inner) && !calls_python(function, instruction);
      if (const std::optional<Access> access = access_of(function, instruction);
          (access && access->is_store) || instruction.op == Op::take)
        note(instruction.operands[1]);
      for (size_t k = 0; k < instruction.operands.size(); ++k)
        if (inner ? (*inner)[k] : instruction.op == Op::call_native && changes_object(function, instruction, k))
          note(instruction.operands[k]);
    }
  open.pop_back();
  if (is_recursive && std::ranges::count(written, true) > 0)
    for (size_t k = 0; k < parameters.size(); ++k) written[k] = function.rep(parameters[k]) == Rep::ref;
  return is_known ? Writes(written) : std::nullopt;
}

class Checker {
public:
  Checker(const Module& module, const Ranges& ranges, uint32_t loop)
      : module_(module), ranges_(ranges), loops_(ranges.loops), function_(loops_.function), loop_(loop) {}

  Independence run() {
    loops_.for_each_instruction(loop_, [&](const Instruction& instruction) { examine(instruction); });
    const Aliasing aliasing(loops_);
    for (const Use& written : uses_) {
      if (!written.writes) continue;
      if (!written.part.index) result_.obstacle = "an array is written at a place that other iterations may write too";
      for (const Use& other : uses_) {
        if (other.owner == written.owner) {
          if (other.part != written.part && !result_.obstacle)
            result_.obstacle = "an array is read at a place that another iteration may write";
        } else if (!loops_.is_defined_in(other.owner, loop_) &&
                   aliasing.may_overlap(written.owner, other.owner, loops_.loops()[loop_].header) &&
                   std::ranges::count(result_.must_be_apart, std::pair{written.owner, other.owner}) == 0) {
          result_.must_be_apart.emplace_back(written.owner, other.owner);
        }
      }
    }
    return std::move(result_);
  }

private:
  /// The part of an array that one iteration has to itself. Without an index, there is none.
  struct Part {
    Value root, index, stride;

    bool operator==(const Part&) const = default;
  };

  struct Use {
    Value owner;
    Part part;
    bool writes;
  };

  [[nodiscard]] bool is_own(Value origin) const {
    const Instruction* made = function_.definition(origin);
    if (made && made->op == Op::buffer_data) return is_own(made->operands[0]);
    return function_.is_constant(origin) ||
           (loops_.is_defined_in(origin, loop_) && made && (made->op == Op::allocate || made->op == Op::call_native));
  }

  [[nodiscard]] bool tells_iterations_apart(Value index) const {
    // Negative indexes wrap onto others only if the loop also reaches as far on the positive side.
    if (const Instruction* wrap = function_.definition(index, Op::wrap_index)) index = wrap->operands[0];
    if (const Instruction* call = function_.definition(index, Op::call_native)) return call->text == "thread_id";
    if (const Instruction* item = function_.definition(index, Op::range_item)) index = item->operands[3];
    const Linear form = ranges_.modular_form(index);
    const Value counter = loops_.counted(loop_)->counter;
    return form.factor_of(counter) != 0 && std::ranges::all_of(form.terms, [&](const Linear::Term& term) {
             return term.value == counter || !loops_.is_defined_in(term.value, loop_);
           });
  }

  /// `view` has the strides of the view that starts at the address, if it is one.
  [[nodiscard]] Part part_at(Value address, std::span<const Value> view) const {
    std::vector<Value> strides(view.begin(), view.end());
    Part part;
    while (loops_.is_defined_in(address, loop_)) {
      if (const Instruction* offset = function_.definition(address, Op::offset)) {
        strides.push_back(offset->operands[2]);
        if (!loops_.is_defined_in(offset->operands[2], loop_) && tells_iterations_apart(offset->operands[1]))
          part = {{}, offset->operands[1], offset->operands[2]};
        address = offset->operands[0];
        continue;
      }
      std::vector<Value> origins = origins_of(loops_, address, loop_);
      std::erase_if(origins, [&](Value origin) { return is_own(origin); });
      if (origins.size() != 1 || origins[0] == address) return {};
      address = origins[0];
    }
    // A second step along the same axis, as in a slice, can reach the next iteration's part.
    if (std::ranges::count(strides, part.stride) != 1) return {};
    part.root = address;
    return part;
  }

  [[nodiscard]] Value root_of(Value address) const {
    while (const Instruction* offset = function_.definition(address, Op::offset)) address = offset->operands[0];
    return address;
  }

  void note(Value owner, Value address, bool writes, std::span<const Value> view = {}) {
    if (writes && address && function_.is_constant(owner) && !loops_.is_defined_in(root_of(address), loop_))
      result_.obstacle = "its iterations share working memory";
    for (Value origin : origins_of(loops_, owner, loop_)) {
      if (is_own(origin)) continue;
      if (writes && loops_.is_defined_in(origin, loop_))
        result_.obstacle = "it writes to an object that other iterations may have too";
      uses_.push_back({origin, address ? part_at(address, view) : Part{}, writes});
    }
  }

  void examine_call(const Instruction& call) {
    std::vector<uint32_t> open;
    const Writes written = writes_of(module_, call.immediate, open);
    if (!written) result_.obstacle = "it calls a function whose effects are not known";
    const std::span<const Value> operands = call.operands;
    const Function& callee = module_.functions[call.immediate];
    for (size_t k = 0; written && k < operands.size(); ++k) {
      if (function_.rep(operands[k]) != Rep::ref) continue;
      const bool is_array = k + 1 < operands.size() && function_.rep(operands[k + 1]) == Rep::ptr;
      size_t rank = 0;
      while (is_array && k + 2 + (2 * rank) < operands.size() &&
             callee[callee.blocks[0].parameters[k + 2 + rank]].is_extent)
        ++rank;
      note(operands[k], is_array ? operands[k + 1] : Value{}, (*written)[k],
           is_array ? operands.subspan(k + 2 + rank, rank) : operands.first(0));
    }
  }

  void examine(const Instruction& instruction) {
    if (const std::optional<Access> access = access_of(function_, instruction))
      return note(access->owner, access->address, access->is_store);
    if (instruction.op == Op::take) return note(instruction.operands[1], instruction.operands[0], true);
    if (instruction.op == Op::call) return examine_call(instruction);
    if (calls_python(function_, instruction)) result_.obstacle = "it calls back into Python";
    if (instruction.op == Op::call_native)
      for (size_t k = 0; k < instruction.operands.size(); ++k)
        if (changes_object(function_, instruction, k)) note(instruction.operands[k], {}, true);
  }

  const Module& module_;
  const Ranges& ranges_;
  const LoopAnalysis& loops_;
  const Function& function_;
  uint32_t loop_;
  std::vector<Use> uses_;
  Independence result_;
};

} // namespace

Independence check_independence(const Module& module, const Ranges& ranges, uint32_t loop) {
  return Checker(module, ranges, loop).run();
}

} // namespace jitney::passes
