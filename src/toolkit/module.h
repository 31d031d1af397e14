#pragma once

#include "toolkit/context.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace llvm {
class Module;
class Type;
class Value;
} // namespace llvm

namespace jitney::toolkit {

/// A pointer to a value that becomes null when the value is deleted. LLVM's own weak handles do that with a hash table
/// entry each; this is a list node, backed by one of those only while the module is being transformed.
/// All zeroes is a valid, empty state. Use it under the context's lock.
struct TrackedValue {
  llvm::Value* value;
  TrackedValue* next;
  TrackedValue** link;

  void untrack() {
    if (link) *link = next;
    if (next) next->link = link;
    *this = {};
  }
};

/// An LLVM module that keeps its context alive. Every member but `get` and `track` takes the context's lock itself.
class Module {
public:
  static std::unique_ptr<Module> parse_assembly(std::shared_ptr<Context> context, const std::string& text);
  static std::unique_ptr<Module> parse_bitcode(std::shared_ptr<Context> context, std::string_view bitcode);
  /// A module that holds nothing but assembly code.
  static std::unique_ptr<Module> from_native_assembly(std::shared_ptr<Context> context, std::string_view assembly);

  Module(std::shared_ptr<Context> context, std::unique_ptr<llvm::Module> module);
  ~Module();

  [[nodiscard]] Context& context() const { return *context_; }
  /// Throws `ClosedError` once the module was linked into another or lost to a fatal error.
  [[nodiscard]] llvm::Module& get() const;

  void track(TrackedValue& node, llvm::Value* value) {
    node = {.value = value, .next = tracked_, .link = &tracked_};
    if (tracked_) tracked_->link = &node.next;
    tracked_ = &node;
  }

  [[nodiscard]] std::string text() const;
  [[nodiscard]] std::string bitcode() const;
  [[nodiscard]] std::unique_ptr<Module> clone() const;

  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::string source_file() const;
  [[nodiscard]] std::string triple() const;
  [[nodiscard]] std::string data_layout() const;
  void set_name(std::string_view name);
  void set_triple(const std::string& triple);
  void set_data_layout(std::string_view layout);

  /// These three give null for an unknown name.
  [[nodiscard]] llvm::Value* function(std::string_view name) const;
  [[nodiscard]] llvm::Value* global_variable(std::string_view name) const;
  [[nodiscard]] llvm::Type* struct_type(std::string_view name) const;
  [[nodiscard]] std::vector<llvm::Type*> struct_types() const;
  [[nodiscard]] bool defines(std::string_view name) const;

  /// Throws `Error` if the module is malformed. Passes and back ends may crash on such a module, so everything that
  /// hands it to them calls this first; it is free while nothing has changed.
  void verify();
  /// To be called after a change that may make the module malformed.
  void distrust() { verified_ = false; }

  /// Runs work that may delete values, as `Context::run` does. A fatal error loses the module.
  void transform(const std::function<void(llvm::Module&)>& work);
  /// Moves everything out of `source`, which may belong to another context.
  void link_in(Module& source);

private:
  std::unique_ptr<llvm::Module> take();

  std::shared_ptr<Context> context_;
  std::unique_ptr<llvm::Module> module_;
  TrackedValue* tracked_ = nullptr;
  bool verified_ = false;
};

} // namespace jitney::toolkit
