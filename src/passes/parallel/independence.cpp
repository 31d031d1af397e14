#include "passes/parallel/independence.h"

#include <cstdlib>

namespace jitney::passes {
namespace {

using namespace ir;

/// Whether a position depends on an array's items other than through the bounds of a range or a slice.
bool is_scattered(const Function& function, Value value, int depth = 8) {
  const Instruction* made = function.definition(value);
  if (!made || made->op == Op::range_item || made->op == Op::smin || made->op == Op::smax) return false;
  return depth == 0 || made->op == Op::load || made->op == Op::floor_mod ||
         std::ranges::any_of(made->operands, [&](Value operand) { return is_scattered(function, operand, depth - 1); });
}

/// The user answers for what cannot be shown, as under Numba.
bool is_trusting() {
  const char* setting = std::getenv("JITNEY_TRUST_PRANGE");
  return setting && std::string_view(setting) == "1";
}

class Checker {
public:
  Checker(const Module& module, const Body& body) : body_(body), shared_(find_shared_uses(module, body)) {}

  Independence run() {
    result_.obstacle = shared_.obstacle;
    for (const SharedUse& use : shared_.uses) {
      if (!use.writes || std::ranges::count(result_.written, use.owner) > 0) continue;
      if (body_.outside(use.owner))
        result_.written.push_back(use.owner);
      else if (!is_trusting_ || !use.address)
        result_.obstacle = "it writes to an object that other iterations may have too";
    }
    for (Value owner : result_.written) {
      if (!result_.obstacle) result_.obstacle = examine(owner);
      for (const SharedUse& other : shared_.uses)
        if (other.owner != owner && body_.outside(other.owner) && !is_trusting_ &&
            std::ranges::count(result_.must_be_apart, std::pair{owner, other.owner}) == 0 &&
            std::ranges::count(result_.must_be_apart, std::pair{other.owner, owner}) == 0)
          result_.must_be_apart.emplace_back(owner, other.owner);
    }
    return std::move(result_);
  }

private:
  /// Null if the array is no obstacle.
  const char* examine(Value owner) {
    std::vector<SharedUse> uses = shared_.uses;
    std::erase_if(uses, [&](const SharedUse& use) { return use.owner != owner; });
    const bool is_lent =
        std::erase_if(uses, [](const SharedUse& use) { return use.kind == SharedUse::Kind::foreign; }) > 0;
    if (std::ranges::any_of(uses, [](const SharedUse& use) { return use.writes && !use.address; }))
      return "it changes an object that its iterations share";
    const std::vector<std::vector<Place>> axes = places_by_axis(body_, uses);
    std::vector<Separation> separations;
    for (const std::vector<Place>& places : axes)
      if (separations.emplace_back(separation_of(body_, places)).kind == Separation::Kind::apart) {
        if (separations.back().extent) result_.separations.push_back(separations.back());
        return nullptr;
      }
    if (only_marks(body_, uses)) return nullptr;

    runtime::SharedArray array{.owner_slot = body_.slot_of(owner).value()};
    if (std::optional<GatheredArray> gathered = is_lent ? std::nullopt : find_gathering(body_, result_.written, uses)) {
      array.gathering = gathered->gathering;
      array.data_slot = body_.slot_of(gathered->data).value();
      result_.gathered.push_back(std::move(*gathered));
    } else if (is_trusting_) {
      return nullptr;
    }
    for (size_t axis = 0; axis < axes.size() && !array.is_inspected; ++axis)
      if (separations[axis].kind == Separation::Kind::unknown) inspect(axes[axis], array);
    if (array.is_inspected || array.is_gathered()) {
      result_.arrays.push_back(std::move(array));
      return nullptr;
    }
    return std::ranges::all_of(uses, &SharedUse::writes)
               ? "an array is written at a place that other iterations may write too"
               : "an array is read at a place that another iteration may write";
  }

  void inspect(std::span<const Place> places, runtime::SharedArray& array) {
    std::optional<std::vector<Footprint>> footprints = footprints_of(body_, result_.written, places);
    if (!footprints || result_.footprints.size() + footprints->size() > runtime::most_footprints) return;
    array.is_inspected = true;
    for (Footprint& footprint : *footprints) {
      footprint.array = result_.arrays.size();
      array.is_scattered |=
          std::ranges::any_of(footprint.position.terms, [&](Value term) { return is_scattered(body_.function, term); });
      result_.footprints.push_back(std::move(footprint));
    }
  }

  const Body& body_;
  const SharedUses shared_;
  const bool is_trusting_ = is_trusting();
  Independence result_;
};

} // namespace

Independence check_independence(const Module& module, const Body& body) {
  if (body.loop == no_node) return {.obstacle = "it can be left early"};
  return Checker(module, body).run();
}

} // namespace jitney::passes
