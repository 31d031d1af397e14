#include "passes/vector/variables.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;
using Kind = Recurrence::Kind;

constexpr int most_steps = 32;

/// Looks at the ways in which one variable gets its next value.
class Updates {
public:
  Updates(const LoopAnalysis& loops, uint32_t loop, Value variable)
      : loops_(loops), function_(loops.function), loop_(loop), variable_(variable) {}

  bool may_stay() {
    budget_ = most_steps;
    return std::ranges::any_of(merged_by(variable_), [&](Value next) { return may_stay(next); });
  }

  bool is_tally() {
    budget_ = most_steps;
    return function_.rep(variable_) == Rep::i64 &&
           std::ranges::all_of(merged_by(variable_), [&](Value next) { return is_tally(next); });
  }

  /// The one instruction that moves it on, if it is a cursor. `members` gets what is made from it.
  const Instruction* as_cursor(std::set<uint32_t>& members) {
    budget_ = most_steps;
    auto is_moved_on = [&](Value next) { return is_kept_or_advanced(next); };
    if (function_.rep(variable_) != Rep::i64 || !std::ranges::all_of(merged_by(variable_), is_moved_on) || !advance_ ||
        can_take_back_advance())
      return nullptr;
    members = {variable_.id};
    auto has = [&](Value value) { return members.contains(value.id) || merges_.contains(value.id); };
    bool is_valid = true;
    bool stores = false;
    loops_.for_each_instruction(loop_, [&](const Instruction& user) {
      if (std::ranges::none_of(user.operands, has)) return;
      is_valid &= user.block == advance_->block && places_an_item(user, members);
      stores |= user.op == Op::store;
      for (Value result : user.results) members.insert(result.id);
    });
    for (BlockId block : loops_.loops()[loop_].nodes)
      for (const Edge& edge : function_.blocks[block].edges)
        for (size_t k = 0; loops_.forest.contains(loop_, edge.target) && k < edge.arguments.size(); ++k) {
          const Value parameter = function_.blocks[edge.target].parameters[k];
          is_valid &= !has(edge.arguments[k]) || parameter == variable_ || merges_.contains(parameter.id);
        }
    return is_valid && stores ? advance_ : nullptr;
  }

  /// "min" or "max", if its next value looks like that of a scan; or else empty.
  std::string_view as_scan() {
    const Rep rep = function_.rep(variable_);
    if (!loops_.loops()[loop_].innermost || rep < Rep::i32 || rep > Rep::f64) return {};
    std::set<uint32_t> chain{variable_.id};
    auto has = [&](Value value) { return chain.contains(value.id); };
    for (BlockId block : std::span(loops_.loops()[loop_].nodes).subspan(1)) {
      for (Value parameter : function_.blocks[block].parameters)
        if (std::ranges::any_of(merged_by(parameter), has)) chain.insert(parameter.id);
      for (InstructionId id : function_.blocks[block].instructions)
        if (std::ranges::any_of(function_.instruction(id).operands, has))
          for (Value result : function_.instruction(id).results) chain.insert(result.id);
    }
    std::set<std::string_view> choices;
    bool adds = false;
    for (std::vector<Value> work = merged_by(variable_); !work.empty();) {
      const Value value = work.back();
      work.pop_back();
      const Instruction* made = function_.definition(value);
      if (value == variable_ || chain.erase(value.id) == 0) continue;
      const std::vector<Value> inputs = made && made->op != Op::select ? made->operands : merged_by(value);
      work.insert(work.end(), inputs.begin(), inputs.end());
      if (!made) continue;
      if (const std::string_view choice = choice_of(*made); !choice.empty())
        choices.insert(choice);
      else if (is_offset(*made))
        adds = true;
      else if (made->op != Op::select && made->op != Op::sext && made->op != Op::trunc)
        return {};
    }
    // A plain sum is as fast one by one.
    if (choices.size() > 1 || (choices.empty() && adds)) return {};
    return choices.empty() ? "min" : *choices.begin();
  }

private:
  [[nodiscard]] std::string_view choice_of(const Instruction& made) const {
    if (made.op == Op::smin || made.op == Op::smax) return made.op == Op::smin ? "min" : "max";
    const Instruction* test = made.op == Op::select ? function_.definition(made.operands[0]) : nullptr;
    if (!test || (test->op != Op::flt && test->op != Op::fle) ||
        !std::ranges::is_permutation(test->operands, std::span(made.operands).subspan(1)))
      return {};
    return test->operands[0] == made.operands[1] ? "min" : "max";
  }

  /// Floats add up exactly in another order only if they are round, which a fixed penalty often is.
  [[nodiscard]] bool is_offset(const Instruction& made) const {
    return made.op == Op::add || made.op == Op::sub ||
           ((made.op == Op::fadd || made.op == Op::fsub) && !loops_.is_defined_in(made.operands[1], loop_));
  }

  /// What comes to a parameter from within the loop; or the two arms of a select. Empty for anything else.
  [[nodiscard]] std::vector<Value> merged_by(Value value) const {
    if (const Instruction* select = function_.definition(value, Op::select))
      return {select->operands[1], select->operands[2]};
    std::vector<Value> alternatives;
    if (function_.definition(value) || !loops_.is_defined_in(value, loop_)) return alternatives;
    const BlockId block = function_.block_of(value);
    if (value != variable_ && loops_.headed_by(block) != no_node) return alternatives;
    for (const LoopAnalysis::Incoming& incoming : loops_.incoming(block))
      if (loops_.forest.contains(loop_, incoming.from)) alternatives.push_back(loops_.argument(incoming, value));
    return alternatives;
  }

  bool may_stay(Value value) {
    if (value == variable_ || --budget_ < 0) return value == variable_;
    const Instruction* made = function_.definition(value);
    return std::ranges::any_of(made && made->op >= Op::smin && made->op <= Op::umax ? made->operands : merged_by(value),
                               [&](Value each) { return may_stay(each); });
  }

  bool is_tally(Value value) {
    if (value == variable_ || --budget_ < 0) return value == variable_;
    auto is_own = [&](Value each) { return loops_.forest.loop_of(function_.block_of(each)) == loop_; };
    if (!is_own(value)) return false;
    if (const Instruction* sum = function_.definition(value, Op::add)) {
      const Instruction* widened = function_.definition(sum->operands[1], Op::zext);
      return (function_.is_constant(sum->operands[1]) ||
              (widened && function_.rep(widened->operands[0]) == Rep::i1 && is_own(sum->operands[1]))) &&
             is_tally(sum->operands[0]);
    }
    const std::vector<Value> alternatives = merged_by(value);
    return !alternatives.empty() && std::ranges::all_of(alternatives, [&](Value each) { return is_tally(each); });
  }

  bool is_kept_or_advanced(Value value) {
    if (value == variable_ || --budget_ < 0) return value == variable_;
    if (const Instruction* made = function_.definition(value)) {
      if (made->op != Op::add || made->operands[0] != variable_ || function_.as_integer(made->operands[1]) != 1 ||
          (advance_ && advance_ != made) || loops_.forest.loop_of(made->block) != loop_)
        return false;
      advance_ = made;
      return true;
    }
    merges_.insert(value.id);
    const std::vector<Value> alternatives = merged_by(value);
    return !alternatives.empty() &&
           std::ranges::all_of(alternatives, [&](Value each) { return is_kept_or_advanced(each); });
  }

  [[nodiscard]] bool can_take_back_advance() const {
    std::set<BlockId> later{advance_->block};
    for (BlockId block : loops_.loops()[loop_].nodes)
      for (const Edge& edge :
           later.contains(block) ? std::span(function_.blocks[block].edges) : std::span<const Edge>()) {
        if (!loops_.forest.contains(loop_, edge.target)) continue;
        if (std::ranges::count(edge.arguments, variable_) > 0) return true;
        if (edge.target != loops_.loops()[loop_].header) later.insert(edge.target);
      }
    return false;
  }

  [[nodiscard]] bool places_an_item(const Instruction& user, const std::set<uint32_t>& members) const {
    auto has = [&](size_t k) { return members.contains(user.operands[k].id); };
    auto is_fixed = [&](size_t k) { return !loops_.is_defined_in(user.operands[k], loop_); };
    switch (user.op) {
    case Op::add:
    case Op::wrap_index:
    case Op::check_bounds: return has(0) && is_fixed(1);
    case Op::offset: return is_fixed(0) && has(1) && function_.is_constant(user.operands[2]);
    case Op::store: {
      const Instruction* address = function_.definition(user.operands[0], Op::offset);
      const unsigned size = byte_size(function_.rep(user.operands[2]));
      return has(0) && !has(2) && !merges_.contains(user.operands[2].id) && address && size >= 4 &&
             function_.as_integer(address->operands[2]) == size;
    }
    default: return false;
    }
  }

  const LoopAnalysis& loops_;
  const Function& function_;
  uint32_t loop_;
  Value variable_;
  int budget_ = 0;
  const Instruction* advance_ = nullptr;
  std::set<uint32_t> merges_;
};

} // namespace

bool Variables::has(Kind kind) const { return std::ranges::count(recurrences, kind, &Recurrence::kind) > 0; }

std::optional<Variables> sort_variables(const LoopAnalysis& loops, uint32_t loop, const Machine& machine,
                                        bool may_scan) {
  const BlockId header = loops.loops()[loop].header;
  Variables sorted;
  bool stores = false;
  loops.for_each_instruction(loop, [&](const Instruction& each) { stores |= each.op == Op::store; });
  for (Value variable : loops.function.blocks[header].parameters) {
    Updates updates(loops, loop, variable);
    const Value initial = loops.argument(loops.incoming(header)[0], variable);
    std::set<uint32_t> members;
    if (std::optional<Recurrence> found = find_recurrence(loops, loop, variable)) {
      if (found->operation == "add" && updates.is_tally()) found->kind = Kind::tally;
      // Starting over is what settles a tie between zeros, and after a store that cannot be done.
      if (found->keeps_first && stores) *found = {Kind::steady, variable, initial};
      sorted.recurrences.push_back(*found);
    } else if (const Instruction* advance = machine.vector_bytes >= 32 ? updates.as_cursor(members) : nullptr) {
      sorted.recurrences.push_back({.kind = Kind::cursor, .variable = variable, .initial = initial, .link = advance});
      sorted.compacted.merge(members);
    } else if (const std::string_view choice = may_scan && (stores || !updates.may_stay()) ? updates.as_scan() : "";
               !choice.empty()) {
      sorted.recurrences.push_back({.kind = Kind::scan, .variable = variable, .initial = initial, .operation = choice});
    } else if (updates.may_stay()) {
      sorted.recurrences.push_back({Kind::steady, variable, initial});
    } else {
      return std::nullopt;
    }
  }
  return sorted;
}

} // namespace jitney::passes
