#include "passes/jam/lockstep.h"

#include <algorithm>
#include <utility>

namespace jitney::passes {
namespace {

using namespace ir;
using Kind = Recurrence::Kind;

/// A copy of the outer loop's body.
struct Row {
  BlockId entry;
  /// The last block before the inner loop, and what it would pass to that.
  BlockId preheader;
  std::vector<Value> initial;
  std::vector<BlockId> inner_loop;
  Value steps;
  /// Where it ends, and the outer loop's variables there.
  BlockId end;
  std::vector<Value> variables;
};

class Lockstep : Builder {
public:
  Lockstep(Function& function, const Nest& nest, const Schedule& schedule)
      : Builder(function, no_node), nest_(nest), loops_(*nest.loops), schedule_(schedule),
        outer_(loops_.loops()[nest.outer]), inner_(loops_.loops()[nest.inner]),
        originals_(function.blocks[outer_.header].parameters) {}

  void run() {
    const BlockId header = add_block_like(outer_.header);
    at_start_ = function().blocks[header].parameters;
    const Value group = function().add_parameter(header, Rep::i64);
    move_to(loops_.preheader(nest_.outer));
    std::vector<Value> entering = function().blocks[block()].edges[0].arguments;
    entering.push_back(i64(0));
    const CountedLoop& all_rows = *loops_.counted(nest_.outer);
    const Value groups =
        emit(Op::udiv, {sub(max(all_rows.count, all_rows.start), all_rows.start), i64(schedule_.rows)});
    jump(header, entering);

    const BlockId first = function().add_block();
    move_to(header);
    terminate(Op::loop, {group, groups}, {{first}, {outer_.header, at_start_}},
              function().terminator(outer_.header).flags & (bounded | disjoint));
    move_to(first);
    if (const Value steps = loops_.counted(nest_.inner)->count; nest_.has_equal_rows()) go_on_if_in_order(steps, steps);
    while (rows_.size() < schedule_.rows) add_row();
    take_steps();
    std::vector<Value> next = rows_.back().variables;
    next.push_back(emit(Op::add, {group, i64(1)}, exact));
    jump(header, next);
  }

private:
  BlockId add_block_like(BlockId model) {
    const BlockId block = function().add_block();
    for (Value parameter : std::vector(function().blocks[model].parameters))
      function().add_parameter(block, rep(parameter));
    return block;
  }

  [[nodiscard]] bool is(size_t variable, Kind kind) const {
    return nest_.variables[variable] && nest_.variables[variable]->kind == kind;
  }

  Value induction_in_row(size_t variable, size_t row) {
    return add(at_start_[variable], mul(nest_.variables[variable]->step, i64(static_cast<int64_t>(row))));
  }

  Value combine(std::string_view operation, Value kept, Value other) {
    if (operation == "flt" || operation == "fgt")
      return select(operation == "flt" ? emit(Op::flt, {other, kept}) : emit(Op::flt, {kept, other}), other, kept);
    return emit(*op_named(operation), {kept, other});
  }

  /// Goes on to the new row's first phase, and is left at the end of that.
  void add_row() {
    const std::vector<Value> so_far = rows_.empty() ? at_start_ : rows_.back().variables;
    std::vector<Value> own = so_far;
    for (size_t k = 0; k < own.size(); ++k) {
      if (is(k, Kind::induction)) own[k] = induction_in_row(k, rows_.size());
      if (!is(k, Kind::reduction)) continue;
      Recurrence reduction = *nest_.variables[k];
      reduction.initial = at_start_[k];
      own[k] = identity_of(*this, reduction);
    }
    const std::span<const BlockId> body = std::span(outer_.nodes).subspan(1);
    const RegionCopy copy = copy_region(function(), body, function(), [&](Value outside) {
      const auto variable = std::ranges::find(originals_, outside);
      return variable == originals_.end() ? outside : own[variable - originals_.begin()];
    });
    auto twin = [&](BlockId original) { return copy.blocks[std::ranges::find(body, original) - body.begin()]; };
    Row row{.entry = copy.blocks[0], .preheader = twin(loops_.preheader(nest_.inner))};
    row.initial = function().blocks[row.preheader].edges[0].arguments;
    std::ranges::transform(inner_.nodes, std::back_inserter(row.inner_loop), twin);
    row.steps = function().terminator(row.inner_loop[0]).operands[1];
    row.end = add_block_like(outer_.header);
    for (Edge* exit : copy.exits) exit->target = row.end;
    jump(row.entry);

    move_to(row.end);
    row.variables = function().blocks[row.end].parameters;
    for (size_t k = 0; k < own.size(); ++k) {
      if (is(k, Kind::induction)) row.variables[k] = induction_in_row(k, rows_.size() + 1);
      if (is(k, Kind::reduction))
        row.variables[k] = combine(nest_.variables[k]->operation, so_far[k], row.variables[k]);
    }
    for (BlockId original : body) {
      simplify_copy(twin(original));
      if (nest_.phase_of(original) != Nest::Phase::before) continue;
      const BlockId last = leave_checks_to_original(twin(original));
      if (twin(original) == row.preheader) row.preheader = last;
    }
    move_to(rows_.emplace_back(std::move(row)).preheader);
  }

  /// The last row polls for all. Items of ranges become sums, so that rows can share the addresses of their neighbours.
  void simplify_copy(BlockId block) {
    std::vector<InstructionId>& list = function().blocks[block].instructions;
    if (rows_.size() + 1 < schedule_.rows)
      std::erase_if(list, [&](InstructionId id) { return function().instruction(id).op == Op::poll; });
    for (InstructionId id : list)
      if (Instruction& item = function().instruction(id);
          item.op == Op::range_item && function().as_integer(item.operands[2]) == 1) {
        item.op = Op::add;
        item.operands = {item.operands[3], item.operands[0]};
      }
  }

  /// Gives the block that then has the terminator.
  BlockId leave_checks_to_original(BlockId first) {
    const std::vector<InstructionId> list = std::exchange(function().blocks[first].instructions, {});
    std::vector<Edge> edges = std::exchange(function().blocks[first].edges, {});
    move_to(first);
    for (InstructionId id : list) {
      Instruction& each = function().instruction(id);
      if (each.op == Op::check || each.op == Op::check_bounds) {
        go_on_if(each.op == Op::check ? each.operands[0] : emit(Op::ult, {each.operands[0], each.operands[1]}));
      } else {
        each.block = block();
        function().blocks[block()].instructions.push_back(id);
      }
    }
    function().blocks[block()].edges = std::move(edges);
    return block();
  }

  void go_on_if(Value condition) {
    const BlockId onward = function().add_block();
    terminate(Op::branch, {condition}, {{onward}, {outer_.header, at_start_}}, likely);
    move_to(onward);
  }

  [[nodiscard]] size_t position_of_counter(uint32_t loop) const {
    const std::vector<Value>& variables = function().blocks[loops_.loops()[loop].header].parameters;
    return std::ranges::find(variables, loops_.counted(loop)->counter) - variables.begin();
  }

  void go_on_if_in_order(Value fewest_steps, Value most_steps) {
    go_on_if(schedule_.emit_test(*this, at_start_[position_of_counter(nest_.outer)], fewest_steps, most_steps));
  }

  /// From the end of the first phases to the end of the last row.
  void take_steps() {
    Value fewest = rows_[0].steps;
    Value most = fewest;
    for (const Row& row : rows_) {
      fewest = min(fewest, row.steps);
      most = max(most, row.steps);
    }
    const Value start = loops_.counted(nest_.inner)->start;
    fewest = max(fewest, start);
    if (!nest_.has_equal_rows()) go_on_if_in_order(fewest, most);

    const size_t counter = position_of_counter(nest_.inner);
    const BlockId header = function().add_block();
    const Value time = function().add_parameter(header, Rep::i64);
    std::vector<Value> entering{start};
    std::vector<std::vector<Value>> states;
    for (const Row& row : rows_) {
      std::vector<Value>& state = states.emplace_back(row.initial);
      for (size_t k = 0; k < state.size(); ++k)
        if (k != counter) entering.push_back(std::exchange(state[k], function().add_parameter(header, rep(state[k]))));
    }
    const Value duration = add(fewest, i64((schedule_.rows - 1) * schedule_.lag));
    jump(header, entering);
    const BlockId body = function().add_block();
    const BlockId after = function().add_block();
    move_to(header);
    terminate(Op::loop, {time, duration}, {{body}, {after}}, function().terminator(inner_.header).flags & bounded);

    move_to(body);
    std::vector<Value> next{emit(Op::add, {time, i64(1)}, exact)};
    for (size_t k = 0; k < rows_.size(); ++k) {
      states[k][counter] = emit(Op::sub, {time, i64(static_cast<int64_t>(k) * schedule_.lag)}, exact);
      std::vector<Value> state =
          take_one_step(rows_[k], states[k], emit(Op::ult, {sub(states[k][counter], start), sub(fewest, start)}));
      state.erase(state.begin() + static_cast<ptrdiff_t>(counter));
      next.insert(next.end(), state.begin(), state.end());
    }
    jump(header, next);

    move_to(after);
    for (size_t k = 0; k < rows_.size(); ++k) {
      const BlockId rest = rows_[k].inner_loop[0];
      states[k][counter] = fewest;
      jump(rest, states[k]);
      move_to(rest);
      if (nest_.has_equal_rows()) terminate(Op::jump, {}, {function().blocks[rest].edges[1]});
      move_to(rows_[k].end);
    }
  }

  std::vector<Value> take_one_step(const Row& row, const std::vector<Value>& state, Value is_due) {
    const RegionCopy copy = copy_region(function(), row.inner_loop, function(), [](Value outside) { return outside; });
    const BlockId start = copy.blocks[0];
    const BlockId end = add_block_like(start);
    for (BlockId block : copy.blocks)
      for (Edge& edge : function().blocks[block].edges)
        if (edge.target == start) edge.target = end;
    terminate(Op::branch, {schedule_.lag == 0 ? i1(true) : is_due}, {{start, state}, {end, state}}, likely);
    move_to(start);
    terminate(Op::jump, {}, {function().blocks[start].edges[0]});
    move_to(end);
    return function().blocks[end].parameters;
  }

  const Nest& nest_;
  const LoopAnalysis& loops_;
  const Schedule& schedule_;
  const Loop& outer_;
  const Loop& inner_;
  /// The variables of the outer loop, and what they are at the start of a group.
  const std::vector<Value> originals_;
  std::vector<Value> at_start_;
  std::vector<Row> rows_;
};

} // namespace

void run_in_lockstep(Function& function, const Nest& nest, const Schedule& schedule) {
  Lockstep(function, nest, schedule).run();
}

} // namespace jitney::passes
