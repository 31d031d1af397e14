#include "ir/verifier.h"

#include "ir/text.h"
#include "support/internal_error.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::ir {
namespace {

[[noreturn]] void reject(const Function& function, BlockId block, std::string_view problem) {
  throw InternalError(cat("invalid IR in b", block, ": ", problem, "\n", print(function)));
}

size_t edge_count(Op op) { return op == Op::jump ? 1 : op == Op::branch || op == Op::loop || op == Op::catch_ ? 2 : 0; }

class Verifier {
public:
  Verifier(const Module& module, const Function& function) : module_(module), function_(function) {}

  void run() {
    for (block_ = 0; block_ < function_.blocks.size(); ++block_) check_structure();
    const DominatorTree tree(function_.successors(), 0);
    defined_.resize(function_.value_count());
    for (BlockId block : tree.order()) {
      block_ = block;
      check_block(tree);
    }
  }

private:
  void require(bool condition, std::string_view problem) const {
    if (!condition) reject(function_, block_, problem);
  }

  [[nodiscard]] std::vector<Rep> reps(const std::vector<Value>& values) const {
    std::vector<Rep> found(values.size());
    std::ranges::transform(values, found.begin(), [&](Value value) { return function_.rep(value); });
    return found;
  }

  void check_structure() const {
    for (const Edge& edge : function_.blocks[block_].edges)
      require(edge.target != 0 && edge.target < function_.blocks.size(), "an edge leads to the entry or to no block");
  }

  void check_use(Value value, const DominatorTree& tree) const {
    require(function_.is_constant(value) || (defined_[value.id] && tree.dominates(function_.block_of(value), block_)),
            "a definition does not dominate its use");
  }

  void check_block(const DominatorTree& tree) {
    const Block& block = function_.blocks[block_];
    require(!block.instructions.empty(), "the block is empty");
    for (Value parameter : block.parameters) defined_[parameter.id] = true;
    for (InstructionId id : block.instructions) {
      const Instruction& instruction = function_.instruction(id);
      require(instruction.block == block_, "an instruction names another block as its own");
      require(((instruction.effects() & terminates) != 0) == (id == block.instructions.back()),
              "a block must end with its only terminator");
      for (Value operand : instruction.operands) check_use(operand, tree);
      for (Value reference : instruction.cleanup) check_use(reference, tree);
      check_signature(instruction);
      check_references(instruction);
      for (Value result : instruction.results) defined_[result.id] = true;
    }
    require(block.edges.size() == edge_count(function_.terminator(block_).op), "the terminator has the wrong edges");
    for (const Edge& edge : block.edges) {
      for (Value argument : edge.arguments) check_use(argument, tree);
      require(reps(edge.arguments) == reps(function_.blocks[edge.target].parameters),
              "an edge's arguments do not match its target's parameters");
      for (size_t k = 0; Value parameter : function_.blocks[edge.target].parameters)
        require(function_[edge.arguments[k++]].lanes <= function_[parameter].lanes, "a vector is passed for a scalar");
    }
  }

  static bool matches(char letter, Rep rep, std::optional<Rep>& shared) {
    switch (letter) {
    case 'b': return rep == Rep::i1;
    case 'l': return rep == Rep::i64;
    case 'p': return rep == Rep::ptr;
    case 'r': return rep == Rep::ref;
    case 'x': return true;
    default:
      if (!shared) shared = rep;
      return rep == *shared && (letter != 'i' || is_integer(rep)) && (letter != 'f' || is_float(rep));
    }
  }

  void check_signature(const Instruction& instruction) const {
    const OpInfo& about = info(instruction.op);
    const bool variadic = about.operands.ends_with('*');
    const size_t fixed = about.operands.size() - variadic;
    bool valid = variadic ? instruction.operands.size() >= fixed : instruction.operands.size() == fixed;
    std::optional<Rep> shared;
    for (size_t k = 0; valid && k < fixed; ++k)
      valid = matches(about.operands[k], function_.rep(instruction.operands[k]), shared);
    if (about.result == '-')
      valid &= instruction.results.empty();
    else if (about.operands != "*")
      valid = valid && instruction.results.size() == 1 &&
              matches(about.result, function_.rep(instruction.result()), shared);
    if (!valid) reject(function_, block_, cat(about.name, " has the wrong operands or results"));
  }

  void check_references(const Instruction& instruction) const {
    if (instruction.effects() & raises)
      require(instruction.site < module_.sites->sites.size(), "an instruction that can raise has no site");
    if (instruction.op == Op::return_)
      require(reps(instruction.operands) == function_.results, "wrong values returned");
    if (instruction.op != Op::call) return;
    require(static_cast<size_t>(instruction.immediate) < module_.functions.size(), "a call names no function");
    const Function& callee = module_.functions[instruction.immediate];
    require(reps(instruction.results) == callee.results &&
                std::ranges::equal(reps(instruction.operands), callee.blocks[0].parameters, {}, {},
                                   [&](Value parameter) { return callee.rep(parameter); }),
            "a call does not match its callee");
  }

  const Module& module_;
  const Function& function_;
  BlockId block_ = 0;
  std::vector<bool> defined_;
};

} // namespace

void verify(const Module& module, const Function& function) { Verifier(module, function).run(); }

} // namespace jitney::ir
