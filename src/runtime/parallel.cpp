// Decides how one run of a parallel loop is divided, and runs it.

#include "runtime/parallel.h"

#include "runtime/errors.h"
#include "runtime/footprints.h"
#include "runtime/private_copies.h"
#include "runtime/team.h"
#include "runtime/workers.h"
#include "support/text.h"

#include <algorithm>
#include <bit>
#include <chrono>

namespace jitney::runtime {
namespace {

constexpr int64_t parts_per_thread = 16;
/// Where each part costs a copy or a map of an array.
constexpr int64_t dear_parts_per_thread = 4;
constexpr int64_t most_parts = 1 << 14;
constexpr int64_t least_light_part = 1 << 14;
constexpr int64_t least_items_merged_on_threads = 1 << 16;
constexpr int64_t most_positions = int64_t{1} << 34;
/// Waking a thread takes about as long as this much work, and starting one as long as the second figure.
constexpr int64_t waking_nanoseconds = 40'000;
constexpr int64_t starting_nanoseconds = 150'000;
constexpr int32_t longest_pause = 256;

int64_t now() { return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(); }

bool rounds(const Gathering& gathering) { return gathering.operation == "fadd" || gathering.operation == "fmul"; }

void record(LoopHistory& history, Outcome outcome) {
  // Many threads may come here at once, and a store would take the cache line from the others.
  if (const uint32_t bit = 1U << static_cast<int>(outcome); !(history.outcomes & bit)) history.outcomes |= bit;
}

class Run {
public:
  Run(const ParallelLoop& loop, int64_t parts)
      : loop_(loop), history_(loop.history), plan_(LoopPlan::parse(loop.plan)),
        count_(static_cast<int64_t>(loop.slots[1])),
        wanted_parts_(plan_.arrays.empty() ? parts : std::min(parts, thread_count() * dear_parts_per_thread)),
        parts_(wanted_parts_) {}

  bool run() {
    outcome_ = choose();
    if (outcome_ == Outcome::none) return false;
    if (outcome_ > Outcome::after_inspection) threads_ = 1;
    const int64_t start = now();
    // On one thread, parts are needed only to round as they would on several.
    const bool is_whole = threads_ == 1 && copies_.empty() && std::ranges::none_of(plan_.results, rounds);
    const bool succeeded = is_whole ? run_whole() : run_parts();
    const int64_t taken = now() - start;
    record(history_, outcome_);
    history_.nanoseconds = taken;
    history_.iterations = count_;
    if (inspection_nanoseconds_ > 0 && threads_ > 1 &&
        inspection_nanoseconds_ > taken * (std::min(threads_, parts_) - 1))
      pause(Outcome::dear_inspection);
    else if (outcome_ == Outcome::after_inspection)
      history_.pause = 0;
    return succeeded;
  }

private:
  /// Nothing that depends on timing may change a result, so it never decides between copies of floats and none.
  Outcome choose() {
    const bool is_like_last = count_ / 2 < history_.iterations;
    if (is_like_last && history_.nanoseconds < (has_thread_pool() ? waking_nanoseconds : starting_nanoseconds))
      threads_ = 1;
    const bool may_round_differently =
        std::ranges::any_of(plan_.arrays, [](const SharedArray& array) { return rounds(array.gathering); });
    const bool is_paused = is_like_last && history_.pause_left > 0;
    if (is_paused) --history_.pause_left;
    if (threads_ == 1 && !may_round_differently) return Outcome::too_short;
    if (is_paused && !may_round_differently) return history_.pause_reason;

    // Copies are the first choice where an inspection would be slow and likely to fail, and otherwise the second.
    auto prefers_copy = [](const SharedArray& array) { return array.is_scattered || !array.is_inspected; };
    Outcome outcome = try_copying(prefers_copy);
    if (outcome == Outcome::dear_copies)
      outcome = try_copying([](const SharedArray& array) { return !array.is_inspected; });
    else if (outcome == Outcome::colliding && std::ranges::any_of(plan_.arrays, [&](const SharedArray& array) {
               return array.is_gathered() && !prefers_copy(array);
             }))
      outcome = try_copying([](const SharedArray&) { return true; });
    if (outcome == Outcome::colliding) pause(outcome);
    if (outcome > Outcome::after_inspection) {
      copies_ = {};
      parts_ = wanted_parts_;
    }
    return threads_ == 1 && outcome != Outcome::none ? Outcome::too_short : outcome;
  }

  void pause(Outcome reason) {
    history_.pause_reason = reason;
    history_.pause = std::clamp(history_.pause * 2, 1, longest_pause);
    history_.pause_left = history_.pause.load();
  }

  /// Copies the chosen arrays, if they only gather results, and inspects the others.
  Outcome try_copying(FunctionRef<bool(const SharedArray&)> is_chosen) {
    copies_ = {};
    std::vector<int64_t> limits;
    bool is_scattered = false;
    for (const SharedArray& array : plan_.arrays) {
      const bool is_copied = is_chosen(array) && copies_.add(array, loop_.slots);
      if (!is_copied && !array.is_inspected) return Outcome::dear_copies;
      const auto* owner = reinterpret_cast<const Managed*>(loop_.slots[array.owner_slot]);
      limits.push_back(is_copied ? 0 : std::clamp<int64_t>(owner ? owner->size : 0, 1, most_positions));
      is_scattered |= !is_copied && array.is_scattered;
    }
    parts_ = wanted_parts_;
    if (!copies_.empty()) {
      parts_ =
          std::min(parts_, copies_.affordable_parts(static_cast<double>(count_) * static_cast<double>(loop_.slots[2])));
      if (parts_ > thread_count()) parts_ -= parts_ % thread_count();
      if (parts_ <= 1) return Outcome::dear_copies;
    }
    Outcome outcome = Outcome::on_threads;
    if (std::ranges::count(limits, 0) < std::ssize(limits)) {
      outcome = is_scattered ? Outcome::colliding : inspect(Inspection::spans, limits);
      if (outcome == Outcome::colliding) outcome = inspect(Inspection::items, limits);
      if (outcome != Outcome::after_inspection) return outcome;
    }
    return copies_.empty() ? outcome : copies_.allocate(parts_) ? Outcome::with_copies : Outcome::dear_copies;
  }

  /// `none`, with an error pending, if the inspector cannot be compiled.
  Outcome inspect(Inspection detail, const std::vector<int64_t>& limits) {
    const ParallelLoop::Entry inspector = loop_.inspector(detail);
    if (!inspector) return Outcome::none;
    Footprints footprints(limits);
    const int64_t start = now();
    const bool are_apart = share_out(parts_, threads_, [&](int64_t part) {
      return footprints.add_part([&](uint64_t claims) {
        std::vector<uint64_t> slots(loop_.slots.size());
        fill_slots(part, slots.data());
        slots[2] = claims;
        return inspector(slots.data());
      });
    });
    inspection_nanoseconds_ += now() - start;
    return are_apart ? Outcome::after_inspection : Outcome::colliding;
  }

  [[nodiscard]] bool run_whole() const {
    return share_out(1, 1, [&](int64_t) { return loop_.body(loop_.slots.data()); });
  }

  void fill_slots(int64_t part, uint64_t* slots) const {
    std::ranges::copy(loop_.slots, slots);
    slots[0] = static_cast<uint64_t>(static_cast<__int128>(count_) * part / parts_);
    slots[1] = static_cast<uint64_t>(static_cast<__int128>(count_) * (part + 1) / parts_);
  }

  /// Nothing tells how long a loop's first run takes. So it starts without threads, and a short one never wakes them.
  /// Gives the number of parts that it has run.
  [[nodiscard]] int64_t run_ahead_alone(FunctionRef<bool(int64_t)> run_part) const {
    if (history_.iterations > 0 || !plan_.arrays.empty() || parts_ < dear_parts_per_thread * threads_) return 0;
    const int64_t deadline = now() + waking_nanoseconds;
    int64_t done = 0;
    share_out(parts_, 1, [&](int64_t) { return run_part(done++) && now() < deadline; });
    return done;
  }

  bool run_parts() {
    const size_t width = loop_.slots.size();
    std::vector<uint64_t> slots(parts_ * width);
    std::mutex mutex;
    Ref<Error> first_error;
    int64_t last_part = parts_ - 1;
    auto run_part = [&](int64_t part) {
      uint64_t* own = &slots[part * width];
      fill_slots(part, own);
      copies_.hand_to(part, own);
      if (loop_.body(own)) return true;
      Ref<Error> error = take_error();
      const std::scoped_lock lock(mutex);
      if (part <= last_part) {
        std::swap(first_error, error);
        last_part = part;
      }
      return false;
    };
    const int64_t done = run_ahead_alone(run_part);
    if (done == parts_) outcome_ = Outcome::too_short;
    if (done < parts_ && !first_error)
      share_out(parts_ - done, threads_, [&](int64_t part) { return run_part(done + part); });
    if (!copies_.empty()) {
      const int64_t shares = copies_.items() * last_part < least_items_merged_on_threads ? 1 : threads_;
      share_out(shares, shares, [&](int64_t share) {
        copies_.merge(last_part + 1, share, shares);
        return true;
      });
    }
    if (!first_error) return combine_results(slots);
    set_error(std::move(first_error));
    return false;
  }

  [[nodiscard]] bool combine_results(std::span<const uint64_t> slots) const {
    for (size_t result = 0; result < plan_.results.size(); ++result) {
      const Gatherer gatherer(plan_.results[result]);
      loop_.slots[result] = slots[result];
      for (int64_t part = 1; part < parts_; ++part)
        if (!gatherer.fold(&loop_.slots[result], &slots[(part * loop_.slots.size()) + result], 1)) {
          Ref<Error> error(new Error);
          error->failure = {.name = "OverflowError", .message = "Python int does not fit in 64 bits", .is_limit = true};
          set_error(std::move(error));
          return false;
        }
    }
    return true;
  }

  const ParallelLoop& loop_;
  LoopHistory& history_;
  const LoopPlan plan_;
  const int64_t count_;
  const int64_t wanted_parts_;
  int64_t parts_;
  int64_t threads_ = thread_count();
  Outcome outcome_ = Outcome::none;
  PrivateCopies copies_;
  int64_t inspection_nanoseconds_ = 0;
};

const char* describe(Outcome outcome) {
  switch (outcome) {
  case Outcome::none: return "";
  case Outcome::on_threads: return "used threads";
  case Outcome::with_copies: return "used threads and copies";
  case Outcome::after_inspection: return "used threads, as the inspection allowed";
  case Outcome::one_thread: return "had only one thread";
  case Outcome::nested: return "was inside another parallel loop";
  case Outcome::too_short: return "was too short for threads";
  case Outcome::overlapping: return "was serial, as its arrays overlap or an index wraps round";
  case Outcome::colliding: return "was serial, as two of its parts may use the same item";
  case Outcome::dear_copies: return "was serial, as copies would cost more than threads gain";
  case Outcome::dear_inspection: return "was serial, as the inspection costs more than threads gain";
  }
  return "";
}

} // namespace

bool run_in_parallel(const ParallelLoop& loop) {
  const auto count = static_cast<int64_t>(loop.slots[1]);
  const int64_t threads = thread_count();
  const int64_t chunk_size = thread_settings().chunk_size;
  const int64_t parts = chunk_size > 0
                            ? std::min(count / chunk_size, most_parts)
                            : std::min(loop.is_light ? count / least_light_part : count, threads * parts_per_thread);
  const Outcome reason = parts <= 1           ? Outcome::too_short
                         : threads == 1       ? Outcome::one_thread
                         : is_in_team()       ? Outcome::nested
                         : loop.slots[2] == 0 ? Outcome::overlapping
                                              : Outcome::none;
  if (reason == Outcome::none) return Run(loop, parts).run();
  record(loop.history, reason);
  return loop.body(loop.slots.data());
}

std::string describe(const LoopPlan& plan, uint32_t outcomes) {
  const bool copies = std::ranges::any_of(plan.arrays, &SharedArray::is_gathered);
  const bool inspects = !std::ranges::all_of(plan.arrays, &SharedArray::is_gathered);
  std::string text = copies ? ", with copies of an array where its parts may meet" : "";
  if (inspects) text += ", if an inspection finds that its parts use different items";
  for (; outcomes != 0; outcomes &= outcomes - 1)
    text += cat("\n    a run ", describe(static_cast<Outcome>(std::countr_zero(outcomes))));
  return text;
}

} // namespace jitney::runtime
