#pragma once

#include "codegen/cuda/unit.h"

#include <stdexcept>

namespace jitney::jit::cuda {

struct Target {
  /// As in "sm_75". Code is made for the newest architecture that LLVM knows and that is no newer.
  int capability = 0;
  /// The path of libdevice's bitcode; empty if there is none.
  std::string libdevice;
};

/// The unit calls a function that libdevice would have. The message is its name.
class MissingLibdevice : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

struct Ptx {
  std::string text;
  bool was_cached = false;
};

/// Any number of threads may call these at once.
Ptx compile(const codegen::cuda::Unit& unit, const Target& target, bool uses_cache);
std::string show_llvm(const codegen::cuda::Unit& unit, const Target& target);

} // namespace jitney::jit::cuda
