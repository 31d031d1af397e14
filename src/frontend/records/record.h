#pragma once

// Structured dtypes. A record is a view, as NumPy's `void` is: its leaves are an owner and an address.

#include "frontend/arrays/array.h"
#include "frontend/family.h"

namespace jitney::frontend {

struct Field {
  std::string name;
  int64_t offset = 0;
  Type dtype;
  /// Of a nested array; empty for one item.
  std::vector<int64_t> shape;
};

const Family& record_family();
inline bool is_record(const Type& type) { return record_family().has(type); }

/// `dtype` is NumPy's, and is the same object for equal layouts.
Type record_type(HostRef dtype, std::span<const Field> fields, int64_t size);
std::vector<Field> fields_of(const Type& record);
/// A dtype is writable; the item of a read-only array is not.
Type record_with_access(const Type& record, bool is_writable);

/// The view of one field in all the records of an array.
Array field_view(Emitter& e, Array records, const Field& field);

/// A temporary record, to be stored at once: from a tuple or another record by position, or with one value in all
/// fields.
Value make_record(Emitter& e, const Type& dtype, const Value& source);

} // namespace jitney::frontend
