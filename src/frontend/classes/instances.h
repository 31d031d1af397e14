#pragma once

// Instances of a jitclass or a structref: references to a runtime::Record that holds their fields.

#include "frontend/family.h"

namespace jitney::frontend {

/// The payload of an instance's type. The fields come after the type exists, as they may refer to it.
struct ClassLayout final : Payload {
  struct Field {
    std::string name;
    Type type;
    /// For each leaf.
    std::vector<int64_t> slots;
    /// The slot that says whether it has been set; nothing if zeros are a value of its type.
    std::optional<int64_t> flag;
  };

  std::vector<Field> fields;
  int64_t references = 0;
  int64_t slots = 0;

  void define(std::span<const std::pair<std::string, Type>> declared);
  /// Null if there is none.
  [[nodiscard]] const Field* find(const std::string& name) const;
  [[nodiscard]] const char* class_name() const override { return "layout"; }
};

/// `object` is the class of a jitclass, for which `parameter` is 1, or the public type of a structref.
const Family& instance_family();

inline bool is_jitclass_instance(const Type& type) { return instance_family().has(type) && type->parameter == 1; }
inline const ClassLayout& layout_of_class(const Type& type) { return static_cast<const ClassLayout&>(*type->payload); }

/// One whose fields are not set yet.
Value make_instance(Emitter& e, const Type& type);

} // namespace jitney::frontend
