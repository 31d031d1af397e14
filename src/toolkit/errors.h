#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <stdexcept>

namespace jitney::toolkit {

/// LLVM refused the user's input. A value of the wrong kind is a `std::invalid_argument` instead.
class Error : public std::runtime_error {
public:
  using std::runtime_error::runtime_error;
};

/// The module or value behind a handle no longer exists.
class ClosedError : public Error {
public:
  using Error::Error;
};

/// Runs `work`. Where LLVM would end the process with a fatal error, throws `Error` instead.
///
/// LLVM is built without exceptions, so its frames are unwound without running their destructors. Whatever it was
/// working on is left half changed and must be neither used nor destroyed: hold it in a `Fragile`.
void trap_fatal_errors(const std::function<void()>& work);

struct DeleteUnlessUnwinding {
  int outer_exceptions = std::uncaught_exceptions();

  template <class T>
  void operator()(T* object) const {
    if (std::uncaught_exceptions() == outer_exceptions) delete object;
  }
};

/// A local owner that abandons its object when an exception passes.
template <class T>
using Fragile = std::unique_ptr<T, DeleteUnlessUnwinding>;

} // namespace jitney::toolkit
