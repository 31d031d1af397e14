#pragma once

#include "runtime/errors.h"

#include <stdexcept>

namespace jitney::frontend {

/// The user's code cannot be compiled. It becomes a TypingError.
class CompileError : public std::runtime_error {
public:
  struct Details {
    /// What to do about it; may be empty.
    std::string advice;
    /// The place in the user's code, then the calls that led there.
    std::vector<runtime::Location> places;
  };

  CompileError(const std::string& problem, Details details)
      : std::runtime_error(problem), details_(std::make_shared<Details>(std::move(details))) {}

  [[nodiscard]] const Details& details() const { return *details_; }

private:
  std::shared_ptr<const Details> details_;
};

} // namespace jitney::frontend
