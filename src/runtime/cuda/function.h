#pragma once

#include "runtime/cuda/streams.h"

#include <span>

namespace jitney::runtime::cuda {

struct LaunchShape {
  Extents grid, block;
  int64_t shared_bytes = 0;
};

/// A kernel that has been loaded into a context, which is current whenever this is used.
class Function {
public:
  Function(Context& context, const std::string& ptx, const std::string& symbol, std::shared_ptr<const SiteTable> sites);
  Function(const Function&) = delete;
  Function& operator=(const Function&) = delete;
  ~Function();

  [[nodiscard]] int attribute(int which) const;
  /// The size of block that keeps the most threads at work.
  [[nodiscard]] int best_block_size(int64_t shared_bytes) const;
  /// A null stream is the default one. Each parameter is in the low bytes of a slot, and two more slots follow them for
  /// the launch's own use. Throws std::invalid_argument for a shape that the device or the kernel cannot have.
  void launch(const LaunchShape& shape, const Stream* stream, std::span<uint64_t> slots) const;

private:
  void check(const LaunchShape& shape) const;
  void check_shared(int64_t bytes) const;

  Context& context_;
  std::shared_ptr<const SiteTable> sites_;
  Handle module_ = nullptr;
  Handle handle_ = nullptr;
  int most_threads_ = 0;
  int most_dynamic_bytes_ = 0;
};

} // namespace jitney::runtime::cuda
