#include "passes/parallel/inspector.h"

#include "ir/builder.h"
#include "passes/parallel/forecast.h"

#include <unordered_map>

namespace jitney::passes {
namespace {

using namespace ir;
using runtime::Inspection;

/// Both ends are included, and `low` is not above `high`.
struct Span {
  Value low, high;
};

/// Emits the walk for one footprint. It runs without the checks of the loop and without some of its conditions, so it
/// tests for itself whatever could trap.
class Walk {
public:
  /// Moves the builder on to the block that follows the walk.
  Walk(const Body& body, Forecast& forecast, Builder& builder, uint32_t site)
      : body_(body), source_(body.function), forecast_(forecast), builder_(builder), out_(builder.function()),
        site_(site), done_(out_.add_block()), next_(done_) {
    for (BlockId block : forecast.chain) {
      if (const uint32_t loop = body.loops.headed_by(block);
          loop != no_node && body.loops.forest.contains(loop, forecast.chain.back()) && forecast.walks(loop))
        enter(*body.loops.counted(loop));
      for (const Forecast::Condition& condition : forecast.conditions)
        if (condition.from == block && forecast.is_known(condition.test))
          skip_unless(condition.holds ? exactly(condition.test) : builder.negate(exactly(condition.test)));
    }
  }

  Span span_of(const Position& position) {
    Span all{builder_.i64(0), builder_.i64(0)};
    for (const Value& term : position.terms) {
      Span own = span_of(term);
      if (&term == &position.terms.back() && !position.stops.empty()) {
        Value stop = builder_.i64(0);
        for (Value each : position.stops) stop = builder_.max(stop, exactly(each));
        own.high = builder_.sub(stop, builder_.i64(1));
        skip_unless(builder_.at_most(own.low, own.high));
      }
      all = sum(all, own);
    }
    return all;
  }

  void finish() {
    builder_.jump(next_);
    builder_.move_to(done_);
  }

private:
  void enter(const CountedLoop& counted) {
    const Value count = exactly(counted.count);
    const Value start = exactly(counted.start);
    const BlockId header = out_.add_block();
    const Value counter = values_[counted.counter.id] = out_.add_parameter(header, Rep::i64);
    builder_.jump(header, {start});
    builder_.move_to(out_.add_block());
    Builder(out_, header).terminate(Op::loop, {counter, count}, {{builder_.block()}, {next_}});
    Builder latch(out_, next_ = out_.add_block());
    latch.jump(header, {latch.emit(Op::add, {counter, latch.i64(1)}, exact)});
  }

  void skip_unless(Value condition) {
    const BlockId onward = out_.add_block();
    builder_.terminate(Op::branch, {condition}, {{onward}, {next_}});
    builder_.move_to(onward);
  }

  void require(Value condition) { builder_.emit({.op = Op::check, .operands = {condition}, .site = site_}); }

  void require_within(Value address, Value owner, Rep item) {
    Builder entry(out_, 0);
    const Value start = entry.call_native("owner_start", Rep::i64, {owner}, pure);
    const Value size = entry.call_native("owner_size", Rep::i64, {owner}, pure);
    const Value room = entry.max(entry.sub(size, entry.i64(byte_size(item) - 1)), entry.i64(0));
    require(builder_.emit(Op::ult, {builder_.sub(builder_.convert(Op::bitcast, address, Rep::i64), start), room}));
  }

  Value run_ahead(Instruction ahead, Rep result) {
    for (Value& operand : ahead.operands) operand = exactly(operand);
    const std::span<const Value> operands = ahead.operands;
    switch (ahead.op) {
    case Op::extent:
    case Op::sign_checked: return operands[0];
    case Op::broadcast: return builder_.select(builder_.eq(operands[0], builder_.i64(1)), operands[1], operands[0]);
    // Where these would overflow, the loop raises and uses nothing.
    case Op::add_checked: return builder_.add(operands[0], operands[1]);
    case Op::sub_checked: return builder_.sub(operands[0], operands[1]);
    case Op::mul_checked: return builder_.mul(operands[0], operands[1]);
    case Op::udiv:
    case Op::urem:
    case Op::floor_div:
    case Op::floor_mod:
    case Op::range_length: require(builder_.ne(operands.back(), builder_.integer_like(operands.back(), 0))); break;
    case Op::load: require_within(operands[0], operands[1], result); break;
    default: break;
    }
    ahead.flags = 0;
    return builder_.emit(std::move(ahead), result);
  }

  /// With a branch, as an arm may load what only its condition makes safe.
  Value choose(const Forecast::Choice& choice) {
    const Value test = exactly(choice.test);
    const BlockId join = out_.add_block();
    const std::vector<Edge> arms{{out_.add_block()}, {out_.add_block()}};
    builder_.terminate(Op::branch, {test}, arms);
    for (size_t arm = 0; arm < 2; ++arm) {
      std::unordered_map<uint32_t, Value> before = values_;
      builder_.move_to(arms[arm].target);
      const Value chosen = exactly(choice.values[arm]);
      builder_.jump(join, {chosen});
      values_ = std::move(before);
    }
    builder_.move_to(join);
    return out_.add_parameter(join, source_.rep(choice.values[0]));
  }

  Value exactly(Value value) {
    if (source_.is_constant(value)) return out_.constant(source_.rep(value), source_[value].bits);
    if (const auto known = values_.find(value.id); known != values_.end()) return known->second;
    if (const Instruction* made = source_.definition(value))
      return values_[value.id] = run_ahead(*made, source_.rep(value));
    if (const std::optional<Forecast::Choice> choice = forecast_.choice_of(value))
      return values_[value.id] = choose(*choice);
    const std::optional<Forecast::Induction> induction = forecast_.induction_of(value);
    if (!induction) return out_.blocks[0].parameters[body_.slot_of(value).value()];
    const CountedLoop& counted = *body_.loops.counted(induction->loop);
    const Value iterations = builder_.sub(exactly(counted.counter), exactly(counted.start));
    const Value change = builder_.mul(iterations, exactly(induction->step));
    return values_[value.id] = builder_.add(exactly(induction->initial), change);
  }

  Value checked(Op op, Value a, Value b) { return builder_.emit({.op = op, .operands = {a, b}, .site = site_}); }

  Span sum(Span a, Span b) {
    const Value low = checked(Op::add_checked, a.low, b.low);
    return {low, checked(Op::add_checked, a.high, b.high)};
  }

  Span product(Span a, Span b) {
    const Value first = checked(Op::mul_checked, a.low, b.low);
    Span all{first, first};
    for (const auto& [x, y] : {std::pair{a.low, b.high}, {a.high, b.low}, {a.high, b.high}}) {
      const Value corner = checked(Op::mul_checked, x, y);
      all = {builder_.min(all.low, corner), builder_.max(all.high, corner)};
    }
    return all;
  }

  Span span_of_result(const Instruction& made) {
    const Span a = span_of(made.operands[0]);
    if (made.operands.size() == 1) return a;
    const Span b = span_of(made.operands[made.op == Op::range_item ? 2 : 1]);
    const Value zero = builder_.i64(0);
    switch (made.op) {
    case Op::add:
    case Op::add_checked: return sum(a, b);
    case Op::sub:
    case Op::sub_checked: return {checked(Op::sub_checked, a.low, b.high), checked(Op::sub_checked, a.high, b.low)};
    case Op::range_item: return sum(a, product(span_of(made.operands[3]), b));
    case Op::broadcast_index: {
      const Value is_stretched = builder_.eq(b.low, builder_.i64(1));
      return {builder_.select(is_stretched, zero, a.low), builder_.select(is_stretched, zero, a.high)};
    }
    case Op::wrap_index: {
      const Value has_both_signs = builder_.both(builder_.less(a.low, zero), builder_.at_most(zero, a.high));
      return {builder_.select(has_both_signs, zero, builder_.emit(Op::wrap_index, {a.low, b.low})),
              builder_.select(has_both_signs, b.low, builder_.emit(Op::wrap_index, {a.high, b.low}))};
    }
    default: return product(a, b);
    }
  }

  Span span_of_induction(const Forecast::Induction& induction, Value variable) {
    const CountedLoop& counted = *body_.loops.counted(induction.loop);
    const Value start = exactly(counted.start);
    const Value count = exactly(counted.count);
    skip_unless(builder_.less(start, count));
    const Value last = builder_.sub(count, builder_.i64(1));
    if (variable == counted.counter) return {start, last};
    const Span initial = span_of(induction.initial);
    return sum(initial, product({builder_.i64(0), builder_.sub(last, start)}, span_of(induction.step)));
  }

  Span compute_span(Value value) {
    if (forecast_.is_known(value)) return {exactly(value), exactly(value)};
    if (const auto limits = forecast_.limits_of(value)) {
      auto end = [&](Forecast::Limit limit) {
        return checked(Op::add_checked, exactly(limit.bound), builder_.i64(limit.adjustment));
      };
      const Span allowed{end(limits->first), end(limits->second)};
      skip_unless(builder_.at_most(allowed.low, allowed.high));
      return allowed;
    }
    const std::optional<Forecast::Induction> induction = forecast_.induction_of(value);
    return induction ? span_of_induction(*induction, value) : span_of_result(*source_.definition(value));
  }

  Span span_of(Value value) {
    if (const auto known = spans_.find(value.id); known != spans_.end()) return known->second;
    return spans_[value.id] = compute_span(value);
  }

  const Body& body_;
  const Function& source_;
  Forecast& forecast_;
  Builder& builder_;
  Function& out_;
  uint32_t site_;
  BlockId done_;
  /// The latch of the innermost loop that is being walked, or else the end.
  BlockId next_;
  std::unordered_map<uint32_t, Value> values_;
  std::unordered_map<uint32_t, Span> spans_;
};

BlockId common_dominator(const DominatorTree& tree, BlockId block, BlockId other) {
  while (!tree.dominates(block, other)) block = tree.parent(block);
  return block;
}

} // namespace

std::optional<std::vector<Footprint>> footprints_of(const Body& body, std::span<const Value> written,
                                                    std::span<const Place> places) {
  auto can_forecast = [&](const Position& position, BlockId block) {
    return Forecast(body, written, block, Inspection::spans).cover(position) &&
           Forecast(body, written, block, Inspection::items).cover(position);
  };
  std::vector<Footprint> footprints;
  for (const Place& place : places) {
    const BlockId block = place.use->instruction->block;
    const auto position =
        std::ranges::find_if(place.positions, [&](const Position& each) { return can_forecast(each, block); });
    if (position == place.positions.end()) return std::nullopt;
    Forecast forecast(body, written, block, Inspection::spans);
    if (place.use->writes && std::ranges::none_of(position->terms, [&](Value term) {
          const Instruction* wrap = body.function.definition(term, Op::wrap_index);
          return body.moves(term) || forecast.limits_of(wrap ? wrap->operands[0] : term);
        }))
      return std::nullopt;
    // One footprint serves for the uses of a position, unless that would lose a condition of a write.
    const auto same = std::ranges::find_if(footprints, [&](const Footprint& other) {
      const BlockId both = common_dominator(body.loops.tree, other.block, block);
      return other.position == *position && ((both == other.block && (other.writes || !place.use->writes)) ||
                                             (both == block && (place.use->writes || !other.writes)));
    });
    if (same == footprints.end())
      footprints.push_back({*position, block, place.use->writes});
    else if (body.loops.tree.dominates(block, same->block))
      *same = {*position, block, same->writes || place.use->writes};
  }
  return footprints;
}

Function make_inspector(const Body& body, std::span<const Value> written, std::span<const Footprint> footprints,
                        Inspection detail, uint32_t site) {
  Function inspector;
  inspector.name = body.function.name;
  inspector.is_deferred = true;
  Builder builder(inspector, inspector.add_block());
  for (Value parameter : body.function.blocks[0].parameters) inspector.add_parameter(0, body.function.rep(parameter));
  const BlockId first = inspector.add_block();
  builder.jump(first);
  builder.move_to(first);
  for (int64_t number = 0; const Footprint& footprint : footprints) {
    Forecast forecast(body, written, footprint.block, detail);
    forecast.cover(footprint.position);
    Walk walk(body, forecast, builder, site);
    const Span span = walk.span_of(footprint.position);
    builder.call_native(detail == Inspection::spans ? "claim_span" : "claim_items", {},
                        {inspector.blocks[0].parameters[2], builder.i64(number++),
                         builder.i64(static_cast<int64_t>(footprint.array)), builder.i64(footprint.writes), span.low,
                         span.high});
    walk.finish();
  }
  builder.terminate(Op::return_, {}, {});
  return inspector;
}

} // namespace jitney::passes
