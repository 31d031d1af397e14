#pragma once

#include "ir/builder.h"
#include "passes/aliasing.h"
#include "passes/passes.h"
#include "passes/vector/packing.h"
#include "passes/vector/variables.h"

#include <set>
#include <unordered_map>

namespace jitney::passes {

/// What a value of the original loop is across the lanes.
struct Lanes {
  /// A vector; or a scalar, which is lane 0's.
  ir::Value value;
  /// For a scalar: how much more each lane has than the one before. Absent if they are all the same.
  ir::Value step;

  bool operator==(const Lanes&) const = default;
};

/// Emits the vectorised twin of a counted loop, in new blocks that nothing reaches yet.
///
/// Branches become masks, and inner loops stay loops. Whatever is unusual, be it a failing check, an exit or an
/// unlikely branch, is left to the original loop, which takes over at the first lane: so it must be found before the
/// iteration has stored anything. widener.cpp has the control flow, carried.cpp the loop's variables, lanes.cpp the
/// arithmetic, and accesses.cpp the loads and stores.
class Widener : public ir::Builder {
public:
  /// What becomes of the iterations that do not fill a vector.
  enum class Tail : uint8_t {
    /// The original loop runs them.
    left_over,
    /// The last vector steps back to take them, and so repeats some. The original runs only if there is no whole one.
    overlapping,
    /// A second copy of the body does, under a mask.
    one_masked,
    /// The only copy always has a mask. That is half the code, but slows a loop that is bound by memory.
    all_masked,
  };

  struct Choices {
    unsigned lanes = 8;
    Tail tail = Tail::left_over;
    /// The parameters of inner loops that are known to differ between lanes.
    std::set<uint32_t> varying;
    /// The inner loops that lanes may leave at different times.
    std::set<uint32_t> divergent;
    bool delays_stores = false;
    /// It may take it that blocks which it cannot widen are seldom run, and that stores seldom change what all lanes
    /// read. The original loop must then hand back to it.
    bool speculates = false;
    std::set<ir::BlockId> set_aside;
    /// Loads that read a transposed copy instead.
    std::vector<PackedLoad> packed;
  };

  enum class Outcome : uint8_t { done, impossible, choices_changed };

  struct Report {
    /// Of one iteration of each loop, in about cycles.
    double scalar_cost = 0;
    double vector_cost = 0;
    unsigned widest_item = 1;
    /// In vector instructions.
    unsigned size = 0;
    /// The sum of their items' sizes.
    unsigned item_bytes = 0;
    bool calls_math = false;
    bool can_bail_out = false;
    bool can_start_over = false;
    /// It bails out of ordinary runs, as a search does.
    bool ends_early = false;
    bool has_ordered_sum = false;
    bool has_strided_access = false;
    /// One of those is in an inner loop, and its stride is known only at run time.
    bool walks_several_rows = false;
    /// It has accesses that are much cheaper without a mask.
    bool shuns_masks = false;
    /// It has accesses that only a processor with mask registers can make under a mask at a fair price.
    bool needs_mask_registers = false;
    /// Its inner loops test or clamp indexes against the edges of arrays, which speculation would spare them.
    bool minds_edges = false;
    /// It has made use of `speculates`.
    bool has_speculated = false;
    /// Why it is impossible, in words for `explain`.
    const char* obstacle = nullptr;
  };

  Widener(ir::Function& function, const LoopAnalysis& loops, uint32_t loop, const Variables& variables,
          const Machine& machine, Choices& choices);

  Outcome run();

  Report report;
  ir::BlockId entry;
  /// The jump of this block goes to the original loop's header with the variables as they are after all that the twin
  /// has done.
  ir::BlockId finished = no_node;
  /// The same, for when it bails out.
  ir::BlockId bailed_out = no_node;

protected:
  void appended(ir::Instruction& instruction) override;

private:
  struct Arrival {
    ir::Value predicate;
    std::vector<Lanes> arguments;
  };

  /// A value that is linear in most iterations, such as an index that wraps around or is clamped at the edges.
  struct MostlyLinear {
    Lanes lanes;
    ir::Value is_linear;
  };

  struct DelayedStore {
    const ir::Instruction* instruction;
    ir::Value predicate;
  };

  void give_up(const char* obstacle);

  // Control flow
  std::vector<ir::Value> widen_chunk(ir::Value done, ir::Value left, std::vector<ir::Value> accumulators);
  void widen_body(uint32_t loop, ir::Value predicate, bool all_lanes_finish);
  void widen_terminator(ir::BlockId block);
  void take(const ir::Edge& edge, ir::Value predicate);
  Arrival merge(ir::BlockId block);
  void widen_uniform_loop(uint32_t loop, const Arrival& entering);
  void widen_divergent_loop(uint32_t loop, const Arrival& entering);
  void begin_inner_loop(uint32_t loop, const Arrival& entering, std::vector<ir::Value> extra);
  std::vector<ir::Value> next_round(uint32_t loop, const Arrival& arrival);
  ir::Value add_parameter(ir::BlockId block, ir::Rep rep, bool is_vector);

  void bail_out_if(ir::Value condition);
  void try_setting_aside(ir::BlockId block, ir::Value predicate);

  // Variables
  std::vector<ir::Value> add_accumulators(ir::BlockId block);
  void enter_chunk(ir::Value iterations_done, std::span<const ir::Value> accumulators);
  void bail_out_if_unsteady(const Arrival& next);
  ir::Value differs(ir::Value value, ir::Value kept);
  void accumulate(const Arrival& next, std::span<ir::Value> accumulators);
  ir::Value total_of(ir::Value tally, ir::Value mask);
  ir::Value count_lanes(ir::Value mask);
  void leave_for_original(ir::Value iterations_done, std::span<const ir::Value> accumulators);
  void start_over_if_ambiguous(std::span<const ir::Value> accumulators);

  // Scans
  void settle_scans(Arrival& next, std::span<const ir::Value> accumulators);
  void try_settling(size_t position, Arrival& next, ir::Value before);
  ir::Value scan(const Recurrence& variable, ir::Value next, ir::Value before);
  ir::Value with_replaced(ir::Value value, std::unordered_map<uint32_t, ir::Value>& replaced);
  bool depends_on(ir::Value value, ir::Value stand_in, std::set<uint32_t>& seen) const;
  ir::Value shifted(ir::Value earlier, ir::Value later, unsigned by);

  // Instructions
  void widen(const ir::Instruction& instruction);
  void widen_check(const ir::Instruction& instruction);
  void widen_arithmetic(const ir::Instruction& instruction);
  ir::Value assume_small_real(const ir::Instruction& branch);
  ir::Value in_32_bits(const ir::Instruction& original, ir::Instruction twin);
  std::optional<Lanes> as_linear(const ir::Instruction& instruction, std::span<const Lanes> in);
  bool assume_interior(const ir::Instruction& instruction, std::span<const Lanes> in);
  bool assume_inside(const ir::Instruction& test);
  void note_if_mostly_linear(const ir::Instruction& instruction);
  bool widen_compacted(const ir::Instruction& instruction);
  void meet_access(const Access& access);
  bool read_packed(const Access& access);
  void bail_out_if_uniform_loads_change();
  ir::Value access_lanes(const Access& access, const Lanes& address, ir::Value mask, double frequency);
  void widen_access(const ir::Instruction& instruction);
  [[nodiscard]] int64_t spacing_of(const Access& access, const Lanes& address) const;
  void make_delayed_stores();
  bool store_whole_rows(const Access& first, std::vector<DelayedStore>& stores);
  void define(ir::Value original, Lanes lanes);
  [[nodiscard]] Lanes lanes_of(ir::Value original) const;
  [[nodiscard]] bool is_uniform(const Lanes& lanes) const { return !lanes.step && function()[lanes.value].lanes == 1; }
  /// A vector, or a scalar that all lanes share.
  ir::Value spread(const Lanes& lanes);
  ir::Value spread(ir::Value original) { return spread(lanes_of(original)); }
  ir::Value vector_op(ir::Op op, std::vector<ir::Value> operands, ir::Rep result);
  /// Whether the predicate holds for any lane that is in use.
  ir::Value any(ir::Value predicate);
  void charge(double scalar, double vector);

  const LoopAnalysis& loops_;
  uint32_t loop_;
  const Variables& variables_;
  std::span<const Recurrence> recurrences_;
  const Machine& machine_;
  Choices& choices_;
  Outcome outcome_ = Outcome::done;

  std::unordered_map<uint32_t, Lanes> values_;
  std::unordered_map<uint32_t, MostlyLinear> mostly_linear_;
  std::unordered_map<ir::BlockId, std::vector<Arrival>> arrivals_;
  /// In a divergent loop: the last value that each lane gave to what is used after it.
  std::map<uint32_t, ir::Value> captured_;
  /// By the variables of scans whose lanes are not known yet.
  std::map<uint32_t, ir::Value> stand_ins_;
  /// The stand-ins, and what is made from them.
  std::set<uint32_t> provisional_;
  /// For a cursor and what is made from it: its value for the first item that the chunk places.
  std::unordered_map<uint32_t, ir::Value> places_;
  /// Vectors of constants that only a tally takes apart. No code will be made for them.
  std::set<uint32_t> tallies_;
  /// Floats of the original that are known to fit an i32, each with the block from which on.
  std::map<uint32_t, ir::BlockId> small_reals_;
  /// Of the block being widened, without the tail's mask.
  ir::Value predicate_;
  /// A predicate that is known to hold for some lane.
  ir::Value occupied_;
  ir::Value tail_;
  ir::BlockId finish_ = no_node;
  ir::BlockId bail_out_ = no_node;
  /// Its arguments: the accumulators, and how many iterations are done.
  std::vector<ir::Value> before_chunk_;
  bool has_stored_ = false;
  /// From an inner loop.
  bool bails_out_inside_ = false;
  std::vector<DelayedStore> delayed_;
  /// How often the code being widened runs, for each iteration.
  double weight_ = 1;

public:
  /// For each access, in order: by how many bytes its address differs from lane to lane. Absent if irregularly.
  std::vector<std::pair<Access, ir::Value>> steps;
  /// The loads that are the same for all lanes and the stores that it tests against them as it goes.
  std::set<std::pair<const ir::Instruction*, const ir::Instruction*>> watched;
};

/// An i1, computed in the builder's block before the loop: the twin's order of loads and stores gives the same result
/// as the original's.
ir::Value order_is_harmless(ir::Builder& builder, const LoopAnalysis& loops, uint32_t loop,
                            std::span<const Recurrence> recurrences, const Widener& widener,
                            const Widener::Choices& choices);

/// The value of the loop's counter with which the twin starts.
ir::Value first_iteration(const LoopAnalysis& loops, uint32_t loop, std::span<const Recurrence> recurrences);

} // namespace jitney::passes
