#include "passes/remarks.h"

#include "support/text.h"

#include <algorithm>
#include <set>

namespace jitney::passes {
namespace {

using namespace ir;

constinit thread_local std::vector<Remark>* listening = nullptr;

/// Why the check could not be decided before its loop.
const char* why_it_stays(const LoopAnalysis& loops, uint32_t loop, const Instruction& check) {
  constexpr size_t most_visited = 200;
  const std::optional<CountedLoop>& counted = loops.counted(loop);
  bool is_carried = false;
  std::set<uint32_t> seen;
  for (std::vector<Value> work = check.operands; !work.empty() && seen.size() < most_visited;) {
    const Value value = work.back();
    work.pop_back();
    if (!loops.is_defined_in(value, loop) || !seen.insert(value.id).second) continue;
    const Instruction* made = loops.function.definition(value);
    const BlockId block = loops.function.block_of(value);
    if (made && (made->op == Op::call || made->op == Op::call_native)) return "it depends on the result of a call";
    if (made && (made->effects() & reads)) return "it depends on data that the loop reads";
    if (made)
      work.insert(work.end(), made->operands.begin(), made->operands.end());
    else if (block == loops.loops()[loop].header)
      is_carried |= !counted || value != counted->counter;
    else
      for (const LoopAnalysis::Incoming& edge : loops.incoming(block)) work.push_back(loops.argument(edge, value));
  }
  if (is_carried) return "it depends on earlier iterations";
  return "no test before the loop was found that is worth making in its place";
}

const char* why_on_the_heap(const Function& function, const Instruction& allocation) {
  return function.is_constant(allocation.operands[0]) ? "it is too large for the stack, or is returned or handed on"
                                                      : "its size is known only at run time";
}

void remark_on(const Module& module, const LoopAnalysis& loops, const Instruction& instruction) {
  const Function& function = loops.function;
  const uint32_t loop = loops.forest.loop_of(instruction.block);
  const char* how_often = loop == no_node ? "once" : "in each iteration";
  if (instruction.op == Op::allocate) {
    remark(instruction.site, "allocates", cat("an array, ", how_often, ": ", why_on_the_heap(function, instruction)));
  } else if (instruction.op == Op::call_native) {
    if (instruction.text == "call_host")
      remark(instruction.site, "calls", cat("the interpreter, with the GIL, ", how_often));
    else if ((instruction.effects() & allocates) ||
             (!instruction.results.empty() && function.rep(instruction.result()) == Rep::ref &&
              instruction.text.starts_with("new_")))
      remark(instruction.site, "allocates", cat("in the runtime's ", instruction.text, ", ", how_often));
  } else if (instruction.op == Op::call) {
    if (const Function& callee = module.functions[instruction.immediate]; !callee.is_deferred)
      remark(instruction.site, "calls", cat(callee.name, "(), which is not inlined"));
  } else if (instruction.effects() & raises) {
    const std::string& exception = module.sites->sites[instruction.site].failure.name;
    if (exception.empty() || (instruction.op == Op::check && function.is_constant(instruction.operands[0]))) return;
    remark(instruction.site, "checks",
           cat("for ", exception, ", ", how_often,
               loop == no_node ? "" : cat(": ", why_it_stays(loops, loop, instruction))));
  }
}

} // namespace

Listener::Listener(std::vector<Remark>& remarks) { listening = &remarks; }

Listener::~Listener() { listening = nullptr; }

void remark(uint32_t site, std::string_view outcome, std::string_view detail) {
  if (listening && site != no_site) listening->push_back({site, std::string(outcome), std::string(detail)});
}

void remark(const LoopAnalysis& loops, uint32_t loop, std::string_view outcome, std::string_view detail) {
  if (!listening) return;
  const Loop& about = loops.loops()[loop];
  // A poll has the place of its loop as a whole, where the header of a `while` loop may start with its body.
  for (BlockId block : about.nodes)
    for (InstructionId id : loops.function.blocks[block].instructions)
      if (loops.function.instruction(id).op == Op::poll && loops.forest.loop_of(block) == loop)
        return remark(loops.function.instruction(id).site, outcome, detail);
  remark(loops.function.terminator(about.header).site, outcome, detail);
}

void remark_on_what_remains(const Module& module, const Function& function) {
  if (!listening) return;
  Function copy = function;
  add_preheaders(copy);
  const LoopAnalysis loops(copy);
  for (BlockId block : loops.tree.order())
    for (InstructionId id : copy.blocks[block].instructions) remark_on(module, loops, copy.instruction(id));
}

} // namespace jitney::passes
