#include "ir/text.h"
#include "support/text.h"

#include <charconv>

namespace jitney::ir {
namespace {

class Printer {
public:
  explicit Printer(const Function& function) : function_(function), numbers_(function.value_count(), no_node) {
    uint32_t next = 0;
    for (const Block& block : function.blocks) {
      for (Value parameter : block.parameters) numbers_[parameter.id] = next++;
      for (InstructionId id : block.instructions)
        for (Value result : function.instruction(id).results) numbers_[result.id] = next++;
    }
  }

  std::string run() {
    out_ = cat(function_.is_deferred ? "deferred " : "", "function \"", function_.name, "\" -> (",
               join(function_.results, ", ", rep_name), ") {\n");
    for (BlockId id = 0; id < function_.blocks.size(); ++id) {
      const Block& block = function_.blocks[id];
      out_ += cat("b", id, block.parameters.empty() ? "" : cat("(", definitions(block.parameters), ")"), ":\n");
      for (InstructionId instruction : block.instructions) print(function_.instruction(instruction), block);
    }
    return out_ + "}\n";
  }

private:
  [[nodiscard]] std::string use(Value value) const {
    if (!function_.is_constant(value)) return cat("%", numbers_[value.id]);
    const Rep rep = function_.rep(value);
    std::string number = std::to_string(function_[value].bits);
    if (is_float(rep)) {
      char digits[32];
      number.assign(digits, std::to_chars(digits, std::end(digits), *function_.as_real(value)).ptr);
    }
    return rep == Rep::i64 ? number : cat(number, ":", rep_name(rep));
  }

  [[nodiscard]] std::string uses(const std::vector<Value>& values) const {
    return join(values, ", ", [&](Value value) { return use(value); });
  }

  [[nodiscard]] std::string definitions(const std::vector<Value>& values) const {
    return join(values, ", ", [&](Value value) {
      return cat(use(value), ": ", function_[value].is_extent ? "extent" : rep_name(function_.rep(value)),
                 function_[value].lanes > 1 ? cat(" x", function_[value].lanes) : "");
    });
  }

  void print(const Instruction& instruction, const Block& block) {
    out_ += cat("  ", definitions(instruction.results), instruction.results.empty() ? "" : " = ",
                info(instruction.op).name);
    for (const auto& [flag, name] : flag_names)
      if (instruction.flags & flag) out_ += cat(" ", name);
    if (!instruction.text.empty()) out_ += cat(" \"", instruction.text, "\"");
    if (instruction.immediate != 0) out_ += cat(" #", instruction.immediate);
    if (!instruction.operands.empty()) out_ += " " + uses(instruction.operands);
    // On others, a site only tells debuggers the line.
    if (instruction.site != no_site && (instruction.effects() & (raises | terminates)))
      out_ += cat(" !", instruction.site);
    if (!instruction.cleanup.empty()) out_ += cat(" [", uses(instruction.cleanup), "]");
    if ((instruction.effects() & terminates) && !block.edges.empty())
      out_ += " -> " + join(block.edges, ", ", [&](const Edge& edge) {
                return cat("b", edge.target, edge.arguments.empty() ? "" : cat("(", uses(edge.arguments), ")"));
              });
    out_ += '\n';
  }

  const Function& function_;
  std::vector<uint32_t> numbers_;
  std::string out_;
};

} // namespace

std::string print(const Function& function) { return Printer(function).run(); }

std::string print(const Module& module) {
  return join(module.functions, "\n", [](const Function& function) { return print(function); });
}

} // namespace jitney::ir
