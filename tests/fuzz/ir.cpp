// Any text is refused by the parser or the verifier, or gives IR that reads back as it prints.

#include "ir/text.h"
#include "ir/verifier.h"
#include "support/internal_error.h"

using namespace jitney;

namespace {

void verify_all(const ir::Module& module) {
  for (const ir::Function& function : module.functions) verify(module, function);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ir::Module module;
  try {
    module = ir::parse({reinterpret_cast<const char*>(data), size});
    verify_all(module);
  } catch (const std::invalid_argument&) {
    return 0;
  } catch (const InternalError&) {
    return 0;
  }
  const std::string text = print(module);
  const ir::Module again = ir::parse(text);
  verify_all(again);
  ensure(print(again) == text, "printed IR reads back as other IR");
  return 0;
}
