#include "passes/closing.h"

#include "passes/loops.h"

#include <algorithm>

namespace jitney::passes {
namespace {

using namespace ir;

/// A region's gates are the blocks outside it whose nearest dominator is inside. Every use of its values that is
/// outside it lies below a gate, so a parameter of that gate can stand for the value there.
class Closer {
public:
  Closer(Function& function, std::span<const std::vector<BlockId>> regions)
      : function_(function), tree_(function.successors(), 0), region_of_(function.blocks.size(), no_node) {
    for (const std::vector<BlockId>& blocks : regions) {
      const uint32_t index = regions_.size();
      Region& region = regions_.emplace_back(Region{.parent = region_of_[blocks[0]]});
      for (BlockId block : blocks) region_of_[block] = index;
      for (BlockId block : blocks)
        for (BlockId child : tree_.children(block))
          if (region_of_[child] != index) region.gates.push_back(child);
    }
  }

  void run() {
    for (BlockId block : tree_.order()) function_.for_each_use(block, [&](Value& use) { use = seen_from(use, block); });
    // In the order of the parameters. Passing one value may call for further parameters.
    for (size_t next = 0; next < unfed_.size(); ++next) {
      const auto [gate, value, position] = unfed_[next];
      for (BlockId before : tree_.predecessors()[gate])
        for (Edge& edge : function_.blocks[before].edges)
          if (edge.target == gate && edge.arguments.size() == position)
            edge.arguments.push_back(seen_from(value, before));
    }
  }

private:
  struct Region {
    uint32_t parent;
    std::vector<BlockId> gates;
  };

  struct Parameter {
    BlockId gate;
    Value value;
    size_t position;
  };

  [[nodiscard]] bool contains(uint32_t region, BlockId block) const {
    uint32_t inner = region_of_[block];
    while (inner != no_node && inner != region) inner = regions_[inner].parent;
    return inner == region;
  }

  Value seen_from(Value value, BlockId user) {
    const uint32_t region = function_.is_constant(value) ? no_node : region_of_[function_.block_of(value)];
    if (region == no_node || contains(region, user)) return value;
    const std::vector<BlockId>& gates = regions_[region].gates;
    const auto gate = std::ranges::find_if(gates, [&](BlockId each) { return tree_.dominates(each, user); });
    if (gate == gates.end()) return value;
    Value& version = versions_[{*gate, value.id}];
    if (!version) {
      unfed_.push_back({*gate, value, function_.blocks[*gate].parameters.size()});
      version = function_.add_parameter(*gate, function_.rep(value));
      function_.set_lanes(version, function_[value].lanes);
      if (function_[value].is_extent) function_.mark_extent(version);
    }
    return seen_from(version, user);
  }

  Function& function_;
  const DominatorTree tree_;
  std::vector<Region> regions_;
  /// The innermost, for each block.
  std::vector<uint32_t> region_of_;
  std::map<std::pair<BlockId, uint32_t>, Value> versions_;
  /// The new parameters, whose edges have yet to pass them their values.
  std::vector<Parameter> unfed_;
};

} // namespace

void close_regions(Function& function, std::span<const std::vector<BlockId>> regions) {
  if (!regions.empty()) Closer(function, regions).run();
}

void close_loops(Function& function, const LoopAnalysis& loops, std::span<const uint32_t> chosen) {
  std::vector<std::vector<BlockId>> regions(chosen.size());
  std::ranges::transform(chosen, regions.begin(), [&](uint32_t loop) { return loops.loops()[loop].nodes; });
  close_regions(function, regions);
}

} // namespace jitney::passes
