#include "runtime/vector_math.h"

#include "runtime/avx2_math.h"
#include "runtime/numpy_math.h"
#include "support/text.h"

#include <algorithm>
#include <dlfcn.h>

namespace jitney::runtime {
namespace {

constexpr std::string_view prefix = "Sleef_";
constexpr std::string_view for_eight_doubles = "d8_u10avx512f";
constexpr std::string_view for_avx2 = "_u10avx2";

struct Function {
  std::string_view name;
  double double_limit = 0;
  double single_limit = 0;
};

// The limits are those past which SLEEF does not promise its accuracy.
constexpr Function functions[] = {
    {"acos"},
    {"asin"},
    {"atan"},
    {"atan2"},
    {"atanh"},
    {"cbrt"},
    {"cos"},
    {"erf"},
    {"exp"},
    {"exp2"},
    {"expm1"},
    {"hypot"},
    {"log"},
    {"log10"},
    {"log2"},
    {"pow"},
    {"sin"},
    {"tan"},
    {"tanh"},
    {"acosh", 1e154, 1e19},
    {"asinh", 1e154, 1e19},
    {"cosh", 709, 88.5},
    {"sinh", 709, 88.5},
    {"log1p", 1e307, 1e38},
};

} // namespace

std::optional<double> vector_math_limit(std::string_view function, bool is_single, unsigned vector_bytes) {
  const Function* found = std::ranges::find(functions, function, &Function::name);
  if (found == std::end(functions) || !find_vector_math(vector_math_symbol(function, is_single, vector_bytes)))
    return std::nullopt;
  return is_single ? found->single_limit : found->double_limit;
}

std::string vector_math_symbol(std::string_view function, bool is_single, unsigned vector_bytes) {
  // Without an instruction set in its name, a function picks one when it is first called.
  return cat(prefix, function, is_single ? "f" : "d", vector_bytes / (is_single ? 4 : 8),
             function == "hypot" ? "_u05" : "_u10",
             vector_bytes == 64   ? "avx512f"
             : vector_bytes == 32 ? "avx2"
                                  : "");
}

const void* find_vector_math(const std::string& symbol) {
  if (!symbol.starts_with(prefix)) return nullptr;
  static void* const library = dlopen("libsleef.so.3", RTLD_LAZY | RTLD_LOCAL);
  const void* found = library ? dlsym(library, symbol.c_str()) : nullptr;
  if (found && symbol.ends_with(for_avx2))
    return with_avx2_math(symbol.substr(prefix.size(), symbol.size() - prefix.size() - for_avx2.size()).c_str(), found);
  if (!found || !symbol.ends_with(for_eight_doubles)) return found;
  return with_numpy_math(symbol.substr(prefix.size(), symbol.size() - prefix.size() - for_eight_doubles.size()), found);
}

} // namespace jitney::runtime
