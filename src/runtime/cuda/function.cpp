#include "runtime/cuda/function.h"

#include "support/text.h"

#include <alloca.h>

namespace jitney::runtime::cuda {
namespace {

Handle load_module(const std::string& ptx) {
  char log[2048]{};
  int options[] = {option_error_log, option_error_log_size};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log - 1)};
  Handle module = nullptr;
  const auto& load = driver().load_module;
  if (const int status = load.address(&module, ptx.c_str(), std::size(options), options, values); status != success)
    throw_driver_error(load.name, status, log);
  return module;
}

void check_extents(const char* what, const Extents& extents, const Extents& largest) {
  for (size_t axis = 0; axis < extents.size(); ++axis)
    if (extents[axis] < 1 || extents[axis] > largest[axis])
      throw std::invalid_argument(
          cat(what, " along ", "xyz"[axis], " must be from 1 to ", largest[axis], ", not ", extents[axis]));
}

} // namespace

Function::Function(Context& context, const std::string& ptx, const std::string& symbol,
                   std::shared_ptr<const SiteTable> sites)
    : context_(context), sites_(std::move(sites)), module_(load_module(ptx)) {
  try {
    driver().get_function(&handle_, module_, symbol.c_str());
    most_threads_ = attribute(function_most_threads);
    // Without this, a block could have only 48 KiB.
    most_dynamic_bytes_ = context.most_shared_bytes - attribute(function_shared_bytes);
    driver().set_function_attribute(handle_, function_most_dynamic_bytes, most_dynamic_bytes_);
  } catch (const DriverError&) {
    context.clean_up([&] { driver().unload_module(module_); });
    throw;
  }
}

Function::~Function() {
  context_.clean_up([&] {
    driver().synchronise_context();
    context_.failures().collect();
    driver().unload_module(module_);
  });
}

int Function::attribute(int which) const {
  int value = 0;
  driver().function_attribute(&value, which, handle_);
  return value;
}

int Function::best_block_size(int64_t shared_bytes) const {
  check_shared(shared_bytes);
  int blocks = 0;
  int threads = 0;
  driver().best_block_size(&blocks, &threads, handle_, nullptr, shared_bytes, most_threads_);
  return threads;
}

void Function::check_shared(int64_t bytes) const {
  if (bytes < 0 || bytes > most_dynamic_bytes_)
    throw std::invalid_argument(
        cat("this kernel can be given from 0 to ", most_dynamic_bytes_, " bytes of shared memory, not ", bytes));
}

void Function::check(const LaunchShape& shape) const {
  check_extents("the threads of a block", shape.block, context_.largest_block);
  check_extents("the blocks of a grid", shape.grid, context_.largest_grid);
  if (const int64_t threads = shape.block[0] * shape.block[1] * shape.block[2]; threads > most_threads_)
    throw std::invalid_argument(
        cat("a block of this kernel can have at most ", most_threads_, " threads, not ", threads));
  check_shared(shape.shared_bytes);
}

void Function::launch(const LaunchShape& shape, const Stream* stream, std::span<uint64_t> slots) const {
  check(shape);
  slots.end()[-2] = context_.failures().record(stream ? stream->slot() : 0);
  slots.end()[-1] = reinterpret_cast<uint64_t>(sites_.get());
  auto** parameters = static_cast<void**>(alloca(slots.size() * sizeof(void*)));
  for (size_t k = 0; k < slots.size(); ++k) parameters[k] = &slots[k];
  const auto& [grid, block, shared_bytes] = shape;
  driver().launch(handle_, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared_bytes,
                  stream ? stream->handle() : nullptr, parameters, nullptr);
}

} // namespace jitney::runtime::cuda
