// The calls that set and ask how parallel loops run.

#include "frontend/conversion.h"
#include "frontend/library.h"

namespace jitney::frontend {
namespace {

using ir::Rep;

Value ask(Emitter& e, const char* native, std::vector<ir::Value> arguments = {}, uint8_t effects = ir::reads) {
  return int_value(e.call_native(native, Rep::i64, std::move(arguments), effects));
}

const LibraryPart threads([](Library& library) {
  library.add("jitney.get_num_threads", "", [](Emitter& e, Args) { return ask(e, "thread_count"); });
  library.add("jitney.get_thread_id", "", [](Emitter& e, Args) { return ask(e, "thread_id"); });
  library.add("jitney.set_num_threads", "n", [](Emitter& e, Args args) {
    e.check_native(e.call_native("set_thread_count", Rep::i1, {as_index(e, args[0], "the number of threads")}));
    return none_value();
  });
  library.add("jitney.get_parallel_chunksize", "",
              [](Emitter& e, Args) { return ask(e, "exchange_chunk_size", {e.i64(-1)}); });
  library.add("jitney.set_parallel_chunksize", "n", [](Emitter& e, Args args) {
    const ir::Value size = as_index(e, args[0], "the chunk size");
    e.check(e.at_most(e.i64(0), size), "ValueError", "the chunk size must not be negative");
    return ask(e, "exchange_chunk_size", {size}, ir::reads | ir::writes);
  });
});

} // namespace
} // namespace jitney::frontend
