#include "passes/parallel/places.h"

#include <unordered_map>

namespace jitney::passes {
namespace {

using namespace ir;

/// The IR has no views, only offsets. An index drops its axis, so all that follows it stays at its position. The start
/// of a slice does not, and a step or a reshape then walks the same axis with another stride.
class Placer {
public:
  Placer(const Body& body, std::span<const SharedUse> uses) : body_(body), function_(body.function), uses_(uses) {
    body.loops.for_each_instruction(body.loop, [&](const Instruction& instruction) {
      if (instruction.op == Op::range_length) lengths_.push_back(&instruction);
      if (instruction.op == Op::wrap_index) extents_[instruction.result().id] = instruction.operands[1];
      if (instruction.op == Op::check_bounds && !function_.is_constant(instruction.operands[0]))
        extents_[instruction.operands[0].id] = instruction.operands[1];
    });
  }

  std::vector<std::vector<Place>> run() {
    for (const SharedUse& use : uses_) {
      std::optional<Path> path = use.address ? path_to(body_, use.address) : std::nullopt;
      if (!path || (!paths_.empty() && path->root != paths_[0].root)) return {};
      paths_.push_back(std::move(*path));
    }
    std::vector<std::vector<Place>> axes;
    for (const Path::Step& step : paths_[0].steps)
      if (!body_.varies(step.stride) && &step == &*std::ranges::find(paths_[0].steps, step.stride, &Path::Step::stride))
        if (std::vector<Place> places = along(step.stride); !places.empty()) axes.push_back(std::move(places));
    return axes;
  }

private:
  /// How a use sees the array around the axis. A reshaped view starts at the same address and may have the same stride.
  struct Outline {
    std::vector<Value> strides_before, strides_after;
    Value extent;
    /// Slices along what may be the same axis, with a smaller stride.
    std::vector<Path::Step> shifts;

    [[nodiscard]] bool suits(const Outline& other) const {
      if (shifts != other.shifts) return false;
      if (extent && extent == other.extent) return true;
      return strides_before == other.strides_before &&
             (strides_after == other.strides_after || !extent || !other.extent);
    }
  };

  [[nodiscard]] bool is_index(Value value) const {
    const Instruction* made = function_.definition(value);
    if (!made) return extents_.contains(value.id) || is_counter(value);
    return extents_.contains(value.id) || made->op == Op::zext || made->op == Op::sign_checked ||
           made->op == Op::broadcast_index;
  }

  [[nodiscard]] bool is_counter(Value value) const {
    const uint32_t loop = body_.loops.headed_by(function_.block_of(value));
    return loop != no_node && body_.loops.counted(loop) && body_.loops.counted(loop)->counter == value;
  }

  /// Whether `stride` may have been made from `base`, by a step or a reshape.
  [[nodiscard]] bool may_derive(Value stride, Value base) const {
    if (function_.is_constant(stride))
      return function_.is_constant(base) && std::abs(function_[stride].bits) >= std::abs(function_[base].bits);
    return !body_.outside(stride) || body_.caller.definition(body_.outside(stride), Op::mul);
  }

  [[nodiscard]] std::vector<Value> stops_of_slices_from(Value start) const {
    std::vector<Value> stops;
    for (const Instruction* length : lengths_)
      if (length->operands[0] == start) {
        if (function_.as_integer(length->operands[2]) != 1) return {};
        stops.push_back(length->operands[1]);
      }
    return stops;
  }

  [[nodiscard]] Place place(size_t use, Value stride, Outline& outline) const {
    Place found{&uses_[use]};
    Position sum;
    std::vector<Position> slices;
    bool is_settled = false;
    bool is_lost = false;
    for (const Path::Step& step : paths_[use].steps) {
      if (step.stride != stride) {
        (sum.terms.empty() ? outline.strides_before : outline.strides_after).push_back(step.stride);
        if (sum.terms.empty() && !is_index(step.index) && may_derive(stride, step.stride)) {
          if (body_.varies(step.index)) return found;
          outline.shifts.push_back(step);
        }
        is_lost |= !is_settled && !sum.terms.empty() && may_derive(step.stride, stride);
      } else if (!is_lost) {
        // Sliding windows have one stride on two axes, so even an index need not be the last term.
        sum.terms.push_back(step.index);
        is_settled = is_index(step.index);
        if (const auto extent = extents_.find(step.index.id); extent != extents_.end()) outline.extent = extent->second;
        if (!is_settled && body_.varies(step.index))
          if (std::vector<Value> stops = stops_of_slices_from(step.index); !stops.empty())
            slices.insert(slices.begin(), {sum.terms, std::move(stops)});
      }
    }
    if (is_settled || (!sum.terms.empty() && !is_lost && uses_[use].kind == SharedUse::Kind::item))
      found.positions.push_back(std::move(sum));
    found.positions.insert(found.positions.end(), slices.begin(), slices.end());
    // What a slice is turned into afterwards does not matter to the slice's own position.
    if (!slices.empty()) outline.extent = {};
    return found;
  }

  [[nodiscard]] std::vector<Place> along(Value stride) const {
    std::vector<Place> places;
    Outline first;
    for (size_t use = 0; use < uses_.size(); ++use) {
      Outline outline;
      places.push_back(place(use, stride, outline));
      if (use == 0) first = outline;
      if (places.back().positions.empty() || !outline.suits(first)) return {};
    }
    return places;
  }

  const Body& body_;
  const Function& function_;
  std::span<const SharedUse> uses_;
  std::vector<Path> paths_;
  std::vector<const Instruction*> lengths_;
  /// By the index.
  std::unordered_map<uint32_t, Value> extents_;
};

bool is_thread_id(const Function& function, Value value) {
  const Instruction* made = function.definition(value);
  if (made && (made->op == Op::wrap_index || made->op == Op::sign_checked))
    return is_thread_id(function, made->operands[0]);
  return made && made->op == Op::call_native && made->text == "thread_id";
}

} // namespace

std::optional<Path> path_to(const Body& body, Value address) {
  Path path;
  std::vector<Value> passed;
  while (body.contains(address)) {
    if (const Instruction* offset = body.function.definition(address, Op::offset)) {
      path.steps.insert(path.steps.begin(), {offset->operands[1], offset->operands[2]});
      address = offset->operands[0];
      continue;
    }
    std::vector<Value> origins = origins_of(body.loops, address, body.loop);
    std::erase_if(origins, [&](Value origin) { return body.is_own(origin); });
    if (origins.size() != 1 || std::ranges::count(passed, address) > 0) return std::nullopt;
    passed.push_back(address);
    address = origins[0];
  }
  path.root = address;
  return path;
}

std::vector<std::vector<Place>> places_by_axis(const Body& body, std::span<const SharedUse> uses) {
  return Placer(body, uses).run();
}

Separation separation_of(const Body& body, std::span<const Place> places) {
  const Function& function = body.function;
  const std::vector<Value>& first = places[0].positions[0].terms;
  for (const Place& place : places) {
    const Position& position = place.positions[0];
    const std::span<const Value> fixed = std::span(position.terms).first(position.terms.size() - 1);
    if (!position.stops.empty() || !std::ranges::equal(fixed, std::span(first).first(first.size() - 1)) ||
        std::ranges::any_of(fixed, [&](Value term) { return body.varies(term); }))
      return {};
  }
  auto index_of = [](const Place& place) { return place.positions[0].terms.back(); };
  if (std::ranges::all_of(places, [&](const Place& place) { return is_thread_id(function, index_of(place)); }))
    return {.kind = Separation::Kind::apart};

  Separation found;
  std::vector<Linear> forms;
  for (const Place& place : places) {
    const Instruction* wrap = function.definition(index_of(place), Op::wrap_index);
    forms.push_back(body.ranges.modular_form(wrap ? wrap->operands[0] : index_of(place)));
    if (forms.back().is_lost || forms.back().terms != forms[0].terms) return {};
    if (!wrap || body.ranges.proves(forms.back(), {place.use->instruction->block, UINT32_MAX})) continue;
    if (found.extent && found.extent != wrap->operands[1]) return {};
    found.extent = wrap->operands[1];
  }
  found.pitch = std::abs(forms[0].factor_of(body.counter()));
  if (found.pitch == 0 || (found.extent && body.contains(found.extent)) ||
      std::ranges::any_of(forms[0].terms, [&](const Linear::Term& term) {
        return term.value != body.counter() && body.varies(term.value);
      }))
    return {};
  const auto [least, most] = std::ranges::minmax(forms, {}, &Linear::constant);
  if (most.constant - least.constant < found.pitch) {
    found.kind = Separation::Kind::apart;
    found.spread = static_cast<int64_t>(most.constant - least.constant);
  } else if (found.pitch == 1 && most.constant - least.constant <= 2) {
    // Only neighbours are sure to meet. `a[i]` and `a[i + 1000]` do not in a short loop.
    found.kind = Separation::Kind::colliding;
  }
  return found;
}

} // namespace jitney::passes
