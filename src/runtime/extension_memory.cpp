// Counted memory for the LLVM IR of extensions, under the names that they call it by. A "meminfo" is a Managed.

#include "runtime/memory.h"
#include "runtime/natives.h"
#include "runtime/strings/string.h"

#include <cstdlib>
#include <new>

namespace jitney::runtime {
namespace {

using Finalizer = void (*)(void* data, int64_t size, void* context);

struct Finalized : ManagedObject<Finalized> {
  Finalized() = default;
  Finalized(const Finalized&) = delete;
  Finalized& operator=(const Finalized&) = delete;
  ~Finalized() {
    if (finalize) finalize(data, size, context);
  }

  Finalizer finalize = nullptr;
  /// What `data` points into, if that is ours.
  Ref<> buffer;
};

// These give null if there is no memory.

Finalized* adopt(void* data, int64_t size, Finalizer finalize, void* context) {
  auto* made = new (std::nothrow) Finalized;
  if (!made) return nullptr;
  made->data = data;
  made->size = size;
  made->finalize = finalize;
  made->context = context;
  return made;
}

Managed* allocate_finalized(int64_t size, Finalizer finalize) {
  Ref<> buffer(allocate_buffer(size));
  Finalized* made = buffer ? adopt(buffer->data, size, finalize, nullptr) : nullptr;
  if (made) made->buffer = std::move(buffer);
  return made;
}

Managed* allocate_aligned(int64_t size, uint32_t alignment) {
  if (alignment <= buffer_offset) return allocate_buffer(size);
  Managed* made = size < 0 || size > max_extent ? nullptr : allocate_buffer(size + alignment);
  if (!made) return nullptr;
  made->data = static_cast<char*>(made->data) + (-reinterpret_cast<uintptr_t>(made->data) % alignment);
  made->size = size;
  return made;
}

void* data_of(const Managed* object) { return object->data; }
int64_t size_of(const Managed* object) { return object->size; }
int64_t references_of(const Managed* object) { return object ? object->references.load() : -1; }

template <class Function>
Native named(const char* name, Function* function) noexcept {
  return {name, reinterpret_cast<const void*>(function)};
}

const Native natives[] = {named("NRT_MemInfo_alloc", allocate_buffer),
                          named("NRT_MemInfo_alloc_safe", allocate_buffer),
                          named("NRT_MemInfo_alloc_aligned", allocate_aligned),
                          named("NRT_MemInfo_alloc_safe_aligned", allocate_aligned),
                          named("NRT_MemInfo_alloc_dtor", allocate_finalized),
                          named("NRT_MemInfo_alloc_dtor_safe", allocate_finalized),
                          named("NRT_MemInfo_new", adopt),
                          named("NRT_MemInfo_data", data_of),
                          named("NRT_MemInfo_data_fast", data_of),
                          named("NRT_MemInfo_size", size_of),
                          named("NRT_MemInfo_refcount", references_of),
                          named("NRT_MemInfo_acquire", retain),
                          named("NRT_MemInfo_release", release),
                          named("NRT_incref", retain),
                          named("NRT_decref", release),
                          named("NRT_Allocate", std::malloc),
                          named("NRT_Reallocate", std::realloc),
                          named("NRT_Free", std::free)};

/// The string that an extension describes by its characters, using up its reference to their `owner`. `origin` is the
/// string that the description began as, if any. Null for no data, and if there is no memory.
String* string_from_parts(String* origin, Managed* owner, const void* data, int64_t size, int64_t width,
                          int64_t is_bytes) {
  if (origin && origin == owner && origin->data == data && origin->size == size && origin->width == width)
    return origin;
  const Ref<> used(owner);
  return data ? make_string({data, size, static_cast<int>(width)}, is_bytes ? Flavour::bytes : Flavour::str) : nullptr;
}
JITNEY_NATIVE(string_from_parts);

} // namespace
} // namespace jitney::runtime
