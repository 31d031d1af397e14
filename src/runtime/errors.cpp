#include "runtime/errors.h"

#include "runtime/natives.h"
#include "support/stack.h"

namespace jitney::runtime {
namespace {

constinit thread_local Error* pending_error = nullptr;

void substitute(std::string& message, std::string_view field, int64_t value) {
  if (size_t at = message.find(field); at != std::string::npos)
    message.replace(at, field.size(), std::to_string(value));
}

void fail_at_site(const SiteTable* table, int64_t index, int64_t first, int64_t second) {
  const Site& site = table->sites[index];
  if (!site.failure.name.empty() || site.failure.exception_class) {
    Ref<Error> error(new Error);
    error->failure = site.failure;
    if (!site.failure.exception_class) {
      substitute(error->failure.message, "{0}", first);
      substitute(error->failure.message, "{1}", second);
    }
    set_error(std::move(error));
  }
  if (site.location == no_location) return;
  std::vector<Error::Frame>& traceback = pending_error->traceback;
  if (!traceback.empty() && traceback.back().table.get() == table && traceback.back().location == site.location)
    ++traceback.back().repeats;
  else
    traceback.push_back({table->shared_from_this(), site.location, 1});
}
JITNEY_NATIVE(fail_at_site);

/// Null, with the error still pending, if no handler may see it.
Error* catch_error(Error* being_handled) {
  if (pending_error->failure.is_limit) return nullptr;
  if (!pending_error->while_handling && being_handled) {
    const Error* link = being_handled;
    while (link && link != pending_error) link = link->while_handling.get();
    if (!link) pending_error->while_handling = Ref<Error>::share(being_handled);
  }
  return take_error().take();
}
JITNEY_NATIVE(catch_error);

void reraise_error(Error* error) { set_error(Ref<Error>::share(error)); }
JITNEY_NATIVE(reraise_error);

/// Recursion must stop above this address. The reserve is for native calls, among them compiling deferred code.
const char* stack_limit() {
  constinit thread_local const char* limit = nullptr;
  if (limit) return limit;
  const std::span<const char> stack = thread_stack();
  const size_t size = stack.size();
  // An unlimited stack reports all the address space below it, and filling that would exhaust memory first.
  const size_t usable = std::min<size_t>(size - std::min<size_t>(size / 2, size_t{512} << 10), size_t{1} << 30);
  return limit = stack.data() + size - usable;
}
JITNEY_NATIVE(stack_limit);

} // namespace

void set_error(const char* name, std::string message) {
  Ref<Error> error(new Error);
  error->failure = {.name = name, .message = std::move(message)};
  set_error(std::move(error));
}

void set_error(Ref<Error> error) { release(std::exchange(pending_error, error.take())); }

Ref<Error> take_error() { return Ref<Error>(std::exchange(pending_error, nullptr)); }

} // namespace jitney::runtime
