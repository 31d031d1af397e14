#include "bytecode/stages.h"

#include <algorithm>
#include <bit>

namespace jitney::bytecode {
namespace {

class Liveness {
public:
  Liveness(FlowGraph& graph, const Code& code)
      : graph_(graph), code_(code), width_((code.variables.size() + 63) / 64), sets_(width_ * graph.blocks.size()),
        live_(width_), wanted_back_(graph.stack_value_count) {}

  void run() {
    const bool has_loop = std::ranges::any_of(graph_.blocks, &Block::loop_end);
    for (bool again = true; again;) {
      changed_ = false;
      for (size_t index = graph_.blocks.size(); index-- > 0;) update(index);
      again = changed_ && has_loop;
    }
    std::vector<bool> cells(code_.variables.size());
    for (uint32_t cell : code_.cells) cells[cell] = true;
    for (size_t index = 0; index < graph_.blocks.size(); ++index) {
      std::vector<bool>& live = graph_.blocks[index].live = cells;
      for (size_t word = 0; word < width_; ++word)
        for (uint64_t bits = set_of(index)[word]; bits != 0; bits &= bits - 1)
          live[64 * word + std::countr_zero(bits)] = true;
    }
    for (uint32_t variable = 0; variable < cells.size(); ++variable)
      if (!graph_.blocks[0].live[variable]) graph_.blocks[0].dying.push_back(variable);
    for (size_t index = 0; index < graph_.blocks.size(); ++index) find_dying(index);
    for (Block& block : graph_.blocks) {
      std::ranges::sort(block.dying);
      block.dying.erase(std::ranges::unique(block.dying).begin(), block.dying.end());
    }
  }

private:
  /// Adds to the lists of the blocks that this one leads to.
  void find_dying(size_t index) {
    std::ranges::copy(set_of(index), live_.begin());
    for (const Instruction& instruction : graph_.blocks[index].instructions)
      if (instruction.op == Op::store_variable || instruction.op == Op::restore_variable)
        set(instruction.argument, true);
    for_each_edge(graph_.blocks[index], [&](const Edge& edge) {
      Block& next = graph_.blocks[edge.target];
      for (size_t word = 0; word < width_; ++word)
        for (uint64_t bits = live_[word] & ~set_of(edge.target)[word]; bits != 0; bits &= bits - 1)
          if (const uint32_t variable = (64 * word) + std::countr_zero(bits); !next.live[variable])
            next.dying.push_back(variable);
    });
  }

  std::span<uint64_t> set_of(size_t block) { return std::span(sets_).subspan(block * width_, width_); }

  void add(const Edge& edge) {
    const std::span<const uint64_t> other = set_of(edge.target);
    for (size_t word = 0; word < width_; ++word) live_[word] |= other[word];
  }

  [[nodiscard]] bool is_live(uint32_t variable) const { return live_[variable / 64] >> variable % 64 & 1; }

  void set(uint32_t variable, bool live) {
    uint64_t& word = live_[variable / 64];
    word = (word & ~(uint64_t{1} << variable % 64)) | uint64_t{live} << variable % 64;
  }

  void update(size_t index) {
    const Block& block = graph_.blocks[index];
    std::ranges::fill(live_, 0);
    for (const Edge& edge : block.successors) add(edge);
    // What the handler reads is live from the first instruction that can raise; later ones add nothing to that.
    const auto first_raising = std::ranges::find_if(block.instructions, can_raise, &Instruction::op);
    const std::span<const Instruction> unguarded(block.instructions.begin(), first_raising);
    const std::span<const Instruction> guarded(first_raising, block.instructions.end());
    pass_backwards(guarded, block.handler);
    if (block.handler) add(*block.handler);
    pass_backwards(unguarded, std::nullopt);
    if (std::ranges::equal(live_, set_of(index))) return;
    std::ranges::copy(live_, set_of(index).begin());
    changed_ = true;
  }

  void pass_backwards(std::span<const Instruction> instructions, const std::optional<Edge>& handler) {
    for (auto instruction = instructions.rbegin(); instruction != instructions.rend(); ++instruction) {
      const uint32_t variable = instruction->argument;
      switch (instruction->op) {
      case Op::load_variable:
      case Op::delete_variable: set(variable, true); break;
      case Op::store_variable: set(variable, false); break;
      // Setting a value aside reads it only if it is read after being put back.
      case Op::save_variable: set(variable, wanted_back_[instruction->outputs[0]]); break;
      case Op::restore_variable:
        if (handler) add(*handler);
        if (is_live(variable) && !wanted_back_[instruction->inputs[0]]) {
          wanted_back_[instruction->inputs[0]] = true;
          changed_ = true;
        }
        set(variable, false);
        break;
      default: break;
      }
    }
  }

  FlowGraph& graph_;
  const Code& code_;
  /// Sets of variables take this many words.
  size_t width_;
  std::vector<uint64_t> sets_, live_;
  std::vector<bool> wanted_back_;
  bool changed_ = false;
};

} // namespace

void compute_liveness(FlowGraph& graph, const Code& code) { Liveness(graph, code).run(); }

} // namespace jitney::bytecode
