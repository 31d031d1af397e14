#pragma once

#include "toolkit/errors.h"

#include <llvm/Support/Error.h>

namespace jitney::toolkit {

/// Turns LLVM's returned errors into exceptions.
inline void check(llvm::Error error) {
  if (error) throw Error(llvm::toString(std::move(error)));
}

template <class T>
T check(llvm::Expected<T> result) {
  check(result.takeError());
  return std::forward<T>(*result);
}

} // namespace jitney::toolkit
