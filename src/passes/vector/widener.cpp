#include "passes/vector/widener.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;

/// How many times an inner loop is taken to run.
constexpr double assumed_iterations = 8;
constexpr size_t most_set_aside = 4;

bool only_raises(const Function& function, BlockId block) { return function.terminator(block).op == Op::unreachable; }

} // namespace

Widener::Widener(Function& function, const LoopAnalysis& loops, uint32_t loop, const Variables& variables,
                 const Machine& machine, Choices& choices)
    : Builder(function, function.add_block()), entry(block()), loops_(loops), loop_(loop), variables_(variables),
      recurrences_(variables.recurrences), machine_(machine), choices_(choices) {}

void Widener::give_up(const char* obstacle) {
  outcome_ = Outcome::impossible;
  if (!report.obstacle) report.obstacle = obstacle;
}

Value Widener::add_parameter(BlockId block, Rep rep, bool is_vector) {
  const Value parameter = function().add_parameter(block, rep);
  if (is_vector) {
    function().set_lanes(parameter, choices_.lanes);
    report.widest_item = std::max(report.widest_item, byte_size(rep));
  }
  return parameter;
}

/// Emits the body once. `left` is how many iterations remain, if they may not fill the lanes. Gives the accumulators.
std::vector<Value> Widener::widen_chunk(Value done, Value left, std::vector<Value> accumulators) {
  const BlockId original = loops_.loops()[loop_].header;
  values_.clear();
  mostly_linear_.clear();
  steps.clear();
  has_stored_ = false;
  before_chunk_ = accumulators;
  before_chunk_.push_back(done);
  tail_ = left ? vector_op(Op::first_lanes, {left}, Rep::i1) : i1(true);
  enter_chunk(done, accumulators);
  occupied_ = i1(true);
  take(function().blocks[original].edges[0], occupied_);
  widen_body(loop_, occupied_, true);
  if (outcome_ == Outcome::done && !arrivals_.contains(original)) give_up("its body never reaches the next iteration");
  if (outcome_ != Outcome::done) return accumulators;

  Arrival next = merge(original);
  predicate_ = i1(true);
  settle_scans(next, accumulators);
  if (outcome_ != Outcome::done) return accumulators;
  bail_out_if_unsteady(next);
  if (choices_.speculates) bail_out_if_uniform_loads_change();
  make_delayed_stores();
  if (has_stored_ && report.can_start_over) give_up("it both stores and seeks the least or greatest of some floats");
  accumulate(next, accumulators);
  charge(1, 2);
  return accumulators;
}

Widener::Outcome Widener::run() {
  const CountedLoop& counted = *loops_.counted(loop_);
  const Value start = first_iteration(loops_, loop_, recurrences_);
  const Value total =
      function().as_integer(start) == 0 ? max(counted.count, i64(0)) : sub(max(counted.count, start), start);
  const Value width = i64(choices_.lanes);
  const bool masks_all = choices_.tail == Tail::all_masked;
  const bool overlaps = choices_.tail == Tail::overlapping;
  const Value taken = overlaps ? select(less(total, width), i64(0), total) : total;
  const Value chunks = emit(Op::lshr, {masks_all || overlaps ? add(taken, i64(choices_.lanes - 1)) : total,
                                       i64(std::countr_zero(choices_.lanes))});
  const Value in_chunks = masks_all || overlaps ? taken : mul(chunks, width);
  const Value last_start = sub(total, width);
  auto with = [](std::vector<Value> values, Value last) {
    values.push_back(last);
    return values;
  };

  const BlockId header = function().add_block();
  const BlockId body = function().add_block();
  const BlockId after = function().add_block();
  const std::vector<Value> accumulators = add_accumulators(header);
  const Value chunk = add_parameter(header, Rep::i64, false);
  std::vector<Value> identities;
  for (const Recurrence& each : recurrences_)
    if (each.kind != Recurrence::Kind::induction) identities.push_back(identity_of(*this, each));
  jump(header, with(identities, i64(0)));
  for (BlockId* exit : {&bail_out_, &finish_}) {
    move_to(*exit = function().add_block());
    const std::vector<Value> so_far = add_accumulators(*exit);
    const Value iterations_done = add_parameter(*exit, Rep::i64, false);
    start_over_if_ambiguous(so_far);
    leave_for_original(iterations_done, so_far);
    (exit == &finish_ ? finished : bailed_out) = block();
  }

  move_to(header);
  terminate(Op::loop, {chunk, chunks}, {{body}, {after}},
            function().terminator(loops_.loops()[loop_].header).flags & (bounded | disjoint));
  move_to(body);
  Value done = emit(Op::mul, {chunk, width}, exact);
  if (overlaps) done = min(done, last_start);
  const std::vector<Value> next =
      widen_chunk(done, masks_all ? emit(Op::sub, {total, done}, exact) : Value{}, accumulators);
  jump(header, with(next, emit(Op::add, {chunk, i64(1)}, exact)));
  move_to(after);
  if (choices_.tail != Tail::one_masked || outcome_ != Outcome::done) {
    jump(finish_, with(accumulators, in_chunks));
    return outcome_;
  }

  const Report of_main_loop = report;
  const BlockId last = function().add_block();
  terminate(Op::branch, {less(in_chunks, total)}, {{last}, {finish_, with(accumulators, total)}});
  move_to(last);
  jump(finish_, with(widen_chunk(in_chunks, sub(total, in_chunks), accumulators), total));
  report = of_main_loop;
  return outcome_;
}

/// The blocks after the header, in an order in which each comes after all that lead to it.
void Widener::widen_body(uint32_t loop, Value predicate, bool all_lanes_finish) {
  for (BlockId block : std::span(loops_.loops()[loop].nodes).subspan(1)) {
    const uint32_t inner = loops_.headed_by(block);
    if (outcome_ != Outcome::done) return;
    if ((inner == no_node ? loops_.forest.loop_of(block) : loops_.loops()[inner].parent) != loop ||
        !arrivals_.contains(block))
      continue;
    Arrival arrival = merge(block);
    if (all_lanes_finish && loops_.always_runs(block, loop)) arrival.predicate = predicate;
    predicate_ = arrival.predicate;
    if (choices_.set_aside.contains(block)) {
      report.has_speculated = true;
      bail_out_if(i1(true));
      continue;
    }
    if (inner != no_node) {
      weight_ *= assumed_iterations;
      if (loops_.counted(inner) && loops_.has_one_exit(inner) && !choices_.divergent.contains(inner))
        widen_uniform_loop(inner, arrival);
      else
        widen_divergent_loop(inner, arrival);
      weight_ /= assumed_iterations;
    } else {
      for (size_t k = 0; k < arrival.arguments.size(); ++k)
        define(function().blocks[block].parameters[k], arrival.arguments[k]);
      widen_terminator(block);
    }
    if (outcome_ == Outcome::impossible) try_setting_aside(block, arrival.predicate);
  }
}

/// A block that cannot be widened may be one that the data seldom leads to.
void Widener::try_setting_aside(BlockId block, Value predicate) {
  if (!choices_.speculates || function()[predicate].lanes == 1 || steps.empty() || predicate == occupied_ ||
      loops_.always_runs(block, loop_) || choices_.set_aside.size() == most_set_aside)
    return;
  // `if i != j` is the rule, not the exception.
  auto is_index = [&](Value value) {
    const Instruction* sum = function().definition(value, Op::add);
    return function().definition(sum ? sum->operands[1] : value, Op::lane_numbers) != nullptr;
  };
  const Instruction* test = function().definition(predicate, Op::ne);
  if (test && std::ranges::any_of(test->operands, is_index)) return;
  choices_.set_aside.insert(block);
  outcome_ = Outcome::choices_changed;
}

/// Also widens the instructions before it.
void Widener::widen_terminator(BlockId block) {
  const std::vector<InstructionId> instructions = function().blocks[block].instructions;
  for (InstructionId id : std::span(instructions).first(instructions.size() - 1))
    if (outcome_ == Outcome::done) widen(function().instruction(id));
  if (outcome_ != Outcome::done) return;
  const Instruction& terminator = function().terminator(block);
  const std::vector<Edge> edges = function().blocks[block].edges;
  // A check that would fail bails out, so the twin itself raises nothing that could be caught.
  if (terminator.op == Op::jump || terminator.op == Op::catch_) return take(edges[0], predicate_);
  const Value stricter = assume_small_real(terminator);
  const Value first = stricter ? stricter : spread(terminator.operands[0]);
  const Value condition = terminator.op == Op::loop ? less(first, spread(terminator.operands[1])) : first;
  charge(1, 1);
  for (size_t k = 0; k < 2; ++k) {
    const bool leaves = !loops_.forest.contains(loop_, edges[k].target);
    if (!leaves && !(k == 1 && (terminator.flags & likely))) continue;
    report.ends_early |= leaves && !only_raises(function(), edges[k].target) && !(terminator.flags & likely);
    bail_out_if(k == 0 ? condition : negate(condition));
    return take(edges[1 - k], predicate_);
  }
  // The scalar loop has to guess which way the data leads.
  if (function()[condition].lanes > 1 && weight_ == 1 && !steps.empty()) charge(4, 0);
  take(edges[0], both(predicate_, condition));
  take(edges[1], both(predicate_, negate(condition)));
}

void Widener::take(const Edge& edge, Value predicate) {
  Arrival arrival{predicate};
  for (Value argument : edge.arguments) arrival.arguments.push_back(lanes_of(argument));
  arrivals_[edge.target].push_back(std::move(arrival));
}

Widener::Arrival Widener::merge(BlockId block) {
  const std::vector<Arrival> all = std::move(arrivals_.extract(block).mapped());
  Arrival merged = all[0];
  for (const Arrival& other : std::span(all).subspan(1)) {
    for (size_t k = 0; k < merged.arguments.size(); ++k)
      if (merged.arguments[k] != other.arguments[k]) {
        if (rep(merged.arguments[k].value) == Rep::ref) give_up("it chooses between arrays or other objects");
        merged.arguments[k] = {select(other.predicate, spread(other.arguments[k]), spread(merged.arguments[k]))};
        charge(0.5, 1);
      }
    merged.predicate = either(merged.predicate, other.predicate);
  }
  return merged;
}

void Widener::bail_out_if(Value condition) {
  const Value happens = any(both(predicate_, condition));
  if (function().as_integer(happens) == 0) return;
  if (has_stored_ && std::exchange(choices_.delays_stores, true))
    give_up("a check or an exit follows a store");
  else if (has_stored_)
    outcome_ = Outcome::choices_changed;
  report.can_bail_out = true;
  bails_out_inside_ |= weight_ > 1;
  const BlockId onward = function().add_block();
  terminate(Op::branch, {negate(happens)}, {{onward}, {bail_out_, before_chunk_}}, likely);
  move_to(onward);
}

/// Jumps to a new header, which has the loop's variables and then a vector for each of `extra`.
void Widener::begin_inner_loop(uint32_t loop, const Arrival& entering, std::vector<Value> extra) {
  const BlockId header = function().add_block();
  std::vector<Value> arguments = next_round(loop, entering);
  for (Value variable : function().blocks[loops_.loops()[loop].header].parameters) {
    if (rep(variable) == Rep::ref) give_up("it chooses between arrays or other objects");
    values_[variable.id] = {add_parameter(header, rep(variable), choices_.varying.contains(variable.id))};
  }
  for (Value value : extra) add_parameter(header, rep(value), true);
  arguments.insert(arguments.end(), extra.begin(), extra.end());
  jump(header, std::move(arguments));
  move_to(header);
}

std::vector<Value> Widener::next_round(uint32_t loop, const Arrival& arrival) {
  std::vector<Value> arguments;
  for (Value variable : function().blocks[loops_.loops()[loop].header].parameters) {
    const Lanes& lanes = arrival.arguments[arguments.size()];
    if (!is_uniform(lanes) && choices_.varying.insert(variable.id).second && values_.contains(variable.id) &&
        outcome_ == Outcome::done)
      outcome_ = Outcome::choices_changed;
    arguments.push_back(spread(lanes));
  }
  return arguments;
}

void Widener::widen_uniform_loop(uint32_t loop, const Arrival& entering) {
  const CountedLoop& counted = *loops_.counted(loop);
  const BlockId original = loops_.loops()[loop].header;
  if (!is_uniform(lanes_of(counted.count)) || !is_uniform(lanes_of(counted.start)) ||
      function().blocks[original].instructions.size() > 1) {
    choices_.divergent.insert(loop);
    return widen_divergent_loop(loop, entering);
  }
  const Value count = select(any(entering.predicate), lanes_of(counted.count).value, i64(0));
  const Value occupied_outside = std::exchange(occupied_, entering.predicate);
  begin_inner_loop(loop, entering, {});
  const BlockId header = block();
  const BlockId body = function().add_block();
  const BlockId after = function().add_block();
  terminate(Op::loop, {lanes_of(counted.counter).value, count}, {{body}, {after}},
            function().terminator(original).flags & bounded);
  move_to(body);
  take(function().blocks[original].edges[0], entering.predicate);
  widen_body(loop, entering.predicate, true);
  if (outcome_ == Outcome::done && !arrivals_.contains(original))
    give_up("an inner loop ends in a way that lanes cannot follow");
  if (outcome_ != Outcome::done) return;
  jump(header, next_round(loop, merge(original)));
  charge(1, 1);
  move_to(after);
  occupied_ = occupied_outside;
  take(function().blocks[original].edges[1], entering.predicate);
}

/// Runs while any lane does. A lane that has left keeps the values that it had then.
void Widener::widen_divergent_loop(uint32_t loop, const Arrival& entering) {
  choices_.divergent.insert(loop);
  const Loop& about = loops_.loops()[loop];
  std::vector<Edge> exits;
  auto capture = [&](Value use) {
    if (loops_.is_defined_in(use, loop)) captured_.emplace(use.id, zero(rep(use)));
  };
  for (BlockId block : loops_.loops()[loop_].nodes) {
    if (!loops_.forest.contains(loop, block))
      function().for_each_use(block, capture);
    else
      for (const Edge& edge : function().blocks[block].edges)
        if (!loops_.forest.contains(loop, edge.target) && loops_.forest.contains(loop_, edge.target))
          std::ranges::for_each(exits.emplace_back(edge).arguments, capture);
  }

  if (!about.innermost || exits.empty()) give_up("an inner loop ends in a way that lanes cannot follow");
  if (outcome_ != Outcome::done) return;
  std::vector<Value> extra{both(entering.predicate, tail_)};
  extra.resize(1 + exits.size(), i1(false));
  for (const auto& [id, value] : captured_) extra.push_back(value);
  std::unordered_map<BlockId, std::vector<Arrival>> waiting = std::exchange(arrivals_, {});
  begin_inner_loop(loop, entering, extra);
  const BlockId header = block();
  const std::vector<Value> parameters = function().blocks[header].parameters;
  std::copy(parameters.end() - std::ssize(extra), parameters.end(), extra.begin());
  for (size_t k = 1 + exits.size(); auto& [id, value] : captured_) value = extra[k++];

  const double cost_before = report.vector_cost;
  const Value occupied_outside = std::exchange(occupied_, Value{});
  predicate_ = extra[0];
  for (Value variable : function().blocks[about.header].parameters) define(variable, lanes_of(variable));
  widen_terminator(about.header);
  widen_body(loop, extra[0], false);
  if (outcome_ == Outcome::done && !arrivals_.contains(about.header))
    give_up("an inner loop ends in a way that lanes cannot follow");
  if (outcome_ != Outcome::done) return;

  const Arrival again = merge(about.header);
  std::vector<Value> arguments = next_round(loop, again);
  arguments.push_back(again.predicate);
  // Exits to one block arrive there in the order in which they were listed.
  std::unordered_map<BlockId, size_t> taken;
  for (size_t k = 0; k < exits.size(); ++k) {
    const std::vector<Arrival>& there = arrivals_[exits[k].target];
    const size_t index = taken[exits[k].target]++;
    if (std::ranges::count(exits, exits[k].target, &Edge::target) != std::ssize(there)) {
      give_up("an inner loop ends in a way that lanes cannot follow");
      return;
    }
    arguments.push_back(extra[1 + k] = either(extra[1 + k], there[index].predicate));
  }
  for (const auto& [id, value] : std::exchange(captured_, {})) {
    arguments.push_back(value);
    values_[id] = {value};
  }
  const BlockId after = function().add_block();
  terminate(Op::branch, {vector_op(Op::any_lane, {again.predicate}, Rep::i1)},
            {{header, std::move(arguments)}, {after}});
  charge(1, 3);
  // Without mask registers, each choice takes several instructions, and idle lanes are then not made up for.
  if (!machine_.has_masks) report.vector_cost += 0.5 * (report.vector_cost - cost_before);
  move_to(after);
  occupied_ = occupied_outside;
  arrivals_ = std::move(waiting);
  for (size_t k = 0; k < exits.size(); ++k) take(exits[k], extra[1 + k]);
}

} // namespace jitney::passes
