// `jitney._core.flow`: hands the compiler's flow analysis to `jitney.flow`.

#include "bytecode/decode.h"
#include "bytecode/print.h"
#include "bytecode/verify.h"
#include "python/code_object.h"
#include "python/exclusion.h"
#include "python/flow/dominance.h"
#include "python/submodules.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <unordered_map>

namespace nb = nanobind;

namespace jitney::python {
namespace {

using namespace bytecode;

nb::object checked(PyObject* result) {
  if (!result) throw nb::python_error();
  return nb::steal(result);
}

template <class Range, class Convert>
nb::object tuple_of(const Range& items, const Convert& convert) {
  nb::object tuple = checked(PyTuple_New(std::ssize(items)));
  for (Py_ssize_t k = 0; const auto& item : items) PyTuple_SET_ITEM(tuple.ptr(), k++, convert(item).release().ptr());
  return tuple;
}

/// The string for a name in one of our static tables. It is made once and lives as long as the process.
nb::handle literal(const char* text) {
  const Exclusive exclusive{};
  static std::unordered_map<const char*, nb::handle> strings;
  nb::handle& string = strings[text];
  if (!string.is_valid()) string = checked(PyUnicode_InternFromString(text)).release();
  return string;
}

nb::object unless_negative(int32_t value) { return value < 0 ? nb::none() : nb::object(nb::int_(value)); }

/// Makes the named tuples of `jitney.flow`, without the cost of their Python constructors.
class Exporter {
public:
  Exporter(const Code& code, size_t value_count, nb::tuple constants, nb::handle records)
      : code_(code), constants_(std::move(constants)), block_type_(records.attr("Block")),
        edge_type_(records.attr("Edge")), instruction_type_(records.attr("Instruction")),
        special_constants_(records.attr("SPECIAL_CONSTANTS")), singles_(value_count) {
    for (const Variable& variable : code.variables) variables_.push_back(nb::cast(variable.name));
  }

  nb::object block(const Block& block) {
    nb::list live;
    for (size_t k = 0; k < block.live.size(); ++k)
      if (block.live[k]) live.append(variables_[k]);
    return record(block_type_, block.offset, numbers(block.phis),
                  tuple_of(block.instructions, [&](const Instruction& each) { return instruction(each); }),
                  tuple_of(block.successors, [&](const Edge& each) { return edge(each); }),
                  block.handler ? edge(*block.handler) : nb::none(), nb::tuple(live));
  }

private:
  template <class... Fields>
  static nb::object record(nb::handle type, const Fields&... fields) {
    const nb::tuple arguments = nb::make_tuple(nb::make_tuple(fields...));
    return checked(PyTuple_Type.tp_new(reinterpret_cast<PyTypeObject*>(type.ptr()), arguments.ptr(), nullptr));
  }

  nb::object edge(const Edge& edge) { return record(edge_type_, edge.target, numbers(edge.arguments)); }

  // How a constant is encoded depends on the version, so all three kinds show as `load_const`.
  nb::object instruction(const Instruction& source) {
    const Op op = source.op == Op::load_int || source.op == Op::load_special ? Op::load_const : source.op;
    return record(instruction_type_, literal(name_of(op)), argument(source), numbers(source.inputs),
                  numbers(source.outputs), source.offset, literal(source.opname), unless_negative(source.position.line),
                  unless_negative(source.position.column));
  }

  nb::object argument(const Instruction& source) {
    switch (source.op) {
    case Op::load_const: return constants_[source.argument];
    case Op::load_special: return special_constants_[print_argument(source, code_).c_str()];
    case Op::load_variable:
    case Op::store_variable: return variables_[source.argument];
    case Op::load_int:
    case Op::unpack_starred:
    case Op::make_function:
    case Op::match_class: return nb::int_(source.argument);
    default: const std::string text = print_argument(source, code_); return text.empty() ? nb::none() : nb::cast(text);
    }
  }

  /// Most stack values are one instruction's only output and another's only input, so those share a tuple.
  nb::object numbers(const std::vector<StackValue>& values) {
    const auto make = [&] { return tuple_of(values, [](StackValue value) { return nb::int_(value); }); };
    if (values.size() != 1) return make();
    nb::object& single = singles_[values[0]];
    if (!single.is_valid()) single = make();
    return single;
  }

  const Code& code_;
  nb::tuple constants_;
  nb::object block_type_, edge_type_, instruction_type_, special_constants_;
  std::vector<nb::object> variables_, singles_;
};

struct Analysis {
  explicit Analysis(nb::handle code_object) : code(read_code(code_object)), graph(analyse_flow(code)) {}

  [[nodiscard]] nb::object blocks(const nb::tuple& constants, nb::handle records) const {
    if (constants.size() != code.constant_count) throw nb::value_error("these are another code object's constants");
    Exporter exporter(code, graph.stack_value_count, constants, records);
    return tuple_of(graph.blocks, [&](const Block& block) { return exporter.block(block); });
  }

  Code code;
  FlowGraph graph;
};

/// The offset, argument, line and jump target of each of CPython's own instructions.
nb::object raw_instructions(nb::handle code_object) {
  const Code code = read_code(code_object);
  const std::vector<RawInstruction> all = decode(code, dialect_of(code.minor_version)).instructions;
  return tuple_of(all, [&](const RawInstruction& raw) {
    return nb::make_tuple(raw.offset, raw.argument, unless_negative(code.positions[raw.offset / 2].line),
                          unless_negative(raw.target == no_node ? -1 : static_cast<int32_t>(all[raw.target].offset)));
  });
}

/// Takes the instructions and the exception table apart from the code object, as CPython cannot hold malformed ones.
void verify_code(nb::handle code_object, const nb::bytes& instructions, const nb::bytes& exception_table) {
  Code code = read_code(code_object);
  code.bytes.assign(instructions.c_str(), instructions.c_str() + instructions.size());
  code.exception_table.assign(exception_table.c_str(), exception_table.c_str() + exception_table.size());
  verify(analyse_flow(code), code);
}

void fill(nb::module_& module) {
  nb::class_<Analysis>(module, "Analysis")
      .def(nb::init<nb::handle>())
      .def("blocks", &Analysis::blocks)
      .def("successors", [](const Analysis& analysis) { return adjacency(analysis.graph); });
  module.def("raw_instructions", raw_instructions);
  module.def("verify", verify_code);
  bind_dominance(module);
}

const LazySubmodule submodule("flow", fill);

} // namespace
} // namespace jitney::python
