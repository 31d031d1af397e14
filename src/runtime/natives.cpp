#include "runtime/natives.h"

#include <unordered_map>
#include <utility>

namespace jitney::runtime {
namespace {
constinit const Native* last_declared = nullptr;
}

Native::Native(const char* name, const void* address) noexcept
    : name_(name), address_(address), next_(std::exchange(last_declared, this)) {}

const void* Native::find(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const void*> table;
    for (const Native* entry = last_declared; entry; entry = entry->next_) table[entry->name_] = entry->address_;
    return table;
  }();
  auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

} // namespace jitney::runtime
