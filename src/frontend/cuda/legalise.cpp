#include "frontend/compiler.h"
#include "frontend/cuda/device.h"
#include "ir/analysis.h"
#include "support/text.h"

#include <algorithm>

namespace jitney::frontend::cuda {
namespace {

using ir::Op;
using ir::Rep;

bool runs_on_device(std::string_view native) {
  return std::ranges::any_of(std::array{"llvm.", "cuda.", "__nv_", "snippet:"},
                             [&](const char* prefix) { return native.starts_with(prefix); });
}

Type number_type(Rep rep) {
  return is_float(rep) ? types::floating(bit_width(rep)) : types::integer(bit_width(rep), true);
}

class Legaliser {
public:
  Legaliser(Compiler& compiler, const Device& device, ir::Function& function, ir::DeviceConstants& constants)
      : compiler_(compiler), device_(device), function_(function), constants_(constants),
        sites_(*compiler.module().sites) {}

  void run() {
    for (const ir::Block& block : function_.blocks)
      for (ir::InstructionId id : std::vector(block.instructions)) visit(id);
    // A constant is seldom the cause: what is done with it tells the user more.
    const std::vector<bool> live = ir::live_values(function_);
    for (const ir::Instruction* constant : stranded_)
      if (live[constant->result().id])
        refuse(*constant, "a kernel cannot use this constant", "Use numbers, tuples and arrays.");
  }

private:
  [[noreturn]] void refuse(const ir::Instruction& instruction, const std::string& problem, std::string advice) const {
    std::vector<runtime::Location> places;
    for (uint32_t at = instruction.site == ir::no_site ? runtime::no_location : sites_.sites[instruction.site].location;
         at != runtime::no_location; at = places.back().caller)
      places.push_back(sites_.locations[at]);
    throw CompileError(problem, {std::move(advice), std::move(places)});
  }

  void visit(ir::InstructionId id) {
    ir::Instruction& instruction = function_.instruction(id);
    switch (instruction.op) {
    case Op::allocate:
      refuse(instruction, "a kernel cannot allocate memory",
             "Use cuda.local.array or cuda.shared.array, or pass an array in.");
    case Op::check_stack: refuse(instruction, "a kernel cannot be recursive", "Use a loop.");
    case Op::catch_:
      refuse(instruction, "a kernel cannot handle exceptions", "Take this out of its `try` or `with` block.");
    case Op::constant: return note_constant(instruction);
    case Op::call_native:
      // An @intrinsic is first given its Python objects. One that uses them calls CPython, and fails to link.
      if (instruction.text.starts_with("snippet:")) instruction.operands[0] = function_.constant(Rep::ptr, 0);
      return runs_on_device(instruction.text) ? void() : replace_native(id);
    default: return;
    }
  }

  void note_constant(const ir::Instruction& instruction) {
    const auto found = device_.data.find(
        instruction.immediate < 0 ? nullptr : compiler_.module().constants[instruction.immediate].get());
    if (found != device_.data.end())
      constants_[instruction.immediate] = found->second;
    else
      stranded_.push_back(&instruction);
  }

  void replace_native(ir::InstructionId id) {
    const ir::Instruction& native = function_.instruction(id);
    if (native.text == "set_float_to_int_error") return raise_float_to_int_error(id);
    if (native.text == "call_host")
      refuse(native, "a kernel cannot call back into Python",
             "The arguments of an exception must be one constant string.");
    if (native.text.empty())
      refuse(native, "a kernel cannot call through a pointer", "Call a compiled function by its name.");
    Host& host = compiler_.host();
    const HostRef routine = host.attribute(host.import("jitney.lib.device.NATIVES"), native.text);
    if (!routine)
      refuse(native, cat("this needs the CPU's routine '", native.text, "', which a kernel cannot call"),
             "Kernels work with numbers, tuples and arrays.");
    call_instead(id, host.function(routine));
  }

  /// Appends the instruction just before another one.
  ir::Instruction& insert(ir::InstructionId before, ir::Instruction instruction, std::span<const Rep> results = {}) {
    instruction.block = function_.instruction(before).block;
    std::vector<ir::InstructionId>& list = function_.blocks[instruction.block].instructions;
    const ir::InstructionId made = function_.create(std::move(instruction), results);
    list.insert(std::ranges::find(list, before), made);
    return function_.instruction(made);
  }

  void erase(ir::InstructionId id) { std::erase(function_.blocks[function_.instruction(id).block].instructions, id); }

  void raise_float_to_int_error(ir::InstructionId id) {
    const ir::Instruction& native = function_.instruction(id);
    auto check = [&](ir::Value condition, const char* exception, const char* message) {
      sites_.sites.push_back({{.name = exception, .message = message}, sites_.sites[native.site].location});
      insert(id, {.op = Op::check, .operands = {condition}, .site = static_cast<uint32_t>(sites_.sites.size() - 1)});
    };
    const ir::Value real = native.operands[0];
    check(insert(id, {.op = Op::feq, .operands = {real, real}}, std::array{Rep::i1}).result(), "ValueError",
          "cannot convert float NaN to integer");
    check(function_.constant(Rep::i1, 0), "OverflowError", "cannot convert a float this large to a 64-bit integer");
    erase(id);
  }

  /// A native without a result writes it where its first operand points.
  void call_instead(ir::InstructionId id, const HostFunction& routine) {
    static const Options options{.numpy_errors = true};
    ir::Instruction& native = function_.instruction(id);
    const std::vector<ir::Value> arguments(native.operands.begin() + native.results.empty(), native.operands.end());
    std::vector<Type> parameters;
    parameters.reserve(arguments.size());
    for (ir::Value argument : arguments) parameters.push_back(number_type(function_.rep(argument)));
    const Compiler::Specialization& callee = compiler_.specialize(routine, options, std::move(parameters));
    if (!native.results.empty()) {
      native.op = Op::call;
      native.immediate = callee.index;
      native.text.clear();
      return;
    }
    const ir::Instruction& call =
        insert(id, {.op = Op::call, .operands = arguments, .immediate = callee.index, .site = native.site},
               callee.result->leaves);
    for (int64_t k = 0; ir::Value part : call.results) {
      const ir::Value position = function_.constant(Rep::i64, k++);
      const ir::Value size = function_.constant(Rep::i64, byte_size(function_.rep(part)));
      const ir::Value address =
          insert(id, {.op = Op::offset, .operands = {native.operands[0], position, size}}, std::array{Rep::ptr})
              .result();
      insert(id, {.op = Op::store, .operands = {address, function_.constant(Rep::ref, 0), part}});
    }
    erase(id);
  }

  Compiler& compiler_;
  const Device& device_;
  ir::Function& function_;
  ir::DeviceConstants& constants_;
  runtime::SiteTable& sites_;
  /// The constants that have no copy on a device.
  std::vector<const ir::Instruction*> stranded_;
};

} // namespace

void legalise(Compiler& compiler, const Device& device, ir::Function& function, ir::DeviceConstants& constants) {
  Legaliser(compiler, device, function, constants).run();
}

} // namespace jitney::frontend::cuda
