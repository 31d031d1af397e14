// Any bytecode, of any version, is refused or gives a flow graph that keeps all its promises.

#include "bytecode/decode.h"
#include "bytecode/flow_graph.h"
#include "bytecode/print.h"
#include "bytecode/verify.h"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace {

using namespace jitney::bytecode;

/// An input starts with this, as seeds.py writes it. The instructions, the exception table and the line table follow.
struct Header {
  uint8_t version, is_generator, is_async;
  uint8_t parameters, locals, captured_locals, cells, free_variables, names, constants;
  uint8_t units, exception_table_size;
};

/// What CPython checks when it makes a code object holds here too: every count fits the tables.
Code declare(const Header& header) {
  Code code{.minor_version = 10 + header.version % 6,
            .positional_count = std::min(header.parameters, header.locals),
            .is_generator = header.is_generator != 0,
            .is_async = header.is_async != 0,
            .variables = std::vector<Variable>(header.locals),
            .names = std::vector<std::string>(header.names),
            .constant_count = header.constants};
  for (uint32_t k = 0; k < std::min<uint32_t>(header.locals, 8); ++k)
    if (header.captured_locals >> k & 1) {
      code.variables[k].storage = Variable::Storage::cell;
      code.cells.push_back(k);
    }
  for (int k = 0; k < header.cells + header.free_variables; ++k) {
    code.cells.push_back(code.variables.size());
    code.variables.push_back({"", k < header.cells ? Variable::Storage::cell : Variable::Storage::free});
  }
  return code;
}

std::vector<uint8_t> take(std::span<const uint8_t>& input, size_t size) {
  const auto taken = input.first(std::min(size, input.size()));
  input = input.subspan(taken.size());
  return {taken.begin(), taken.end()};
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Header header{};
  if (size < sizeof header) return -1;
  std::memcpy(&header, data, sizeof header);
  std::span rest(data + sizeof header, size - sizeof header);
  Code code = declare(header);
  code.bytes = take(rest, 2 * std::min<size_t>(header.units, rest.size() / 2));
  code.exception_table = take(rest, code.minor_version > 10 ? header.exception_table_size : 0);

  FlowGraph graph;
  try {
    code.positions = decode_positions(rest, code);
    graph = analyse_flow(code);
  } catch (const std::invalid_argument&) {
    return 0;
  }
  verify(graph, code);
  for (const Block& block : graph.blocks)
    for (const Instruction& instruction : block.instructions) print_argument(instruction, code);
  return 0;
}
