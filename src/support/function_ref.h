#pragma once

#include <type_traits>
#include <utility>

namespace jitney {

template <class Signature>
class FunctionRef;

/// A borrowed callable, for parameters that are called before the function returns.
template <class Result, class... Parameters>
class FunctionRef<Result(Parameters...)> {
public:
  template <class Callable>
    requires(!std::is_same_v<Callable, FunctionRef> && std::is_invocable_r_v<Result, const Callable&, Parameters...>)
  FunctionRef(const Callable& callable)
      : callable_(&callable), invoke_([](const void* target, Parameters... arguments) -> Result {
          return static_cast<Result>((*static_cast<const Callable*>(target))(std::forward<Parameters>(arguments)...));
        }) {}

  Result operator()(Parameters... arguments) const {
    return invoke_(callable_, std::forward<Parameters>(arguments)...);
  }

private:
  const void* callable_;
  Result (*invoke_)(const void*, Parameters...);
};

} // namespace jitney
