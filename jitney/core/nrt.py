"""`context.nrt`: counted memory for extensions. src/runtime/extension_memory.cpp has the functions that it calls."""

from typing import Any

from jitney.core import cgutils, types
from jitney.core.datamodel import default_manager
from jitney.llvm import ir


def release(builder: Any, reference: Any) -> None:
    cgutils.call_by_name(builder, "NRT_decref", ir.VoidType(), [reference])


class Memory:
    def __init__(self, context: Any) -> None:
        self._context = context

    def incref(self, builder: Any, typ: types.Type, value: Any) -> None:
        for reference in default_manager[typ].references(builder, value):
            cgutils.call_by_name(builder, "NRT_incref", ir.VoidType(), [reference])

    def decref(self, builder: Any, typ: types.Type, value: Any) -> None:
        for reference in default_manager[typ].references(builder, value):
            release(builder, reference)

    def get_meminfos(self, builder: Any, ty: types.Type, val: Any) -> list[tuple[types.Type, Any]]:
        return [(types.MemInfoPointer(types.byte), each) for each in default_manager[ty].references(builder, val)]

    def _allocate(self, builder: Any, name: str, *args: Any) -> Any:
        made = cgutils.call_by_name(builder, name, cgutils.voidptr_t, args)
        with cgutils.if_unlikely(builder, cgutils.is_null(builder, made)):
            self._context.call_conv.return_user_exc(builder, MemoryError, ("an extension could not allocate",))
        return made

    def meminfo_alloc(self, builder: Any, size: Any) -> Any:
        return self._allocate(builder, "NRT_MemInfo_alloc", size)

    def meminfo_alloc_aligned(self, builder: Any, size: Any, align: Any) -> Any:
        alignment = cgutils.int32_t(align) if isinstance(align, int) else align
        return self._allocate(builder, "NRT_MemInfo_alloc_aligned", size, alignment)

    def meminfo_alloc_dtor(self, builder: Any, size: Any, dtor: Any) -> Any:
        """`dtor(data, size, null)` runs before the memory is freed. It lives only as long as the compiled function."""
        return self._allocate(builder, "NRT_MemInfo_alloc_dtor", size, builder.bitcast(dtor, cgutils.voidptr_t))

    def meminfo_data(self, builder: Any, meminfo: Any) -> Any:
        return cgutils.call_by_name(builder, "NRT_MemInfo_data", cgutils.voidptr_t, [meminfo])

    def allocate(self, builder: Any, size: Any) -> Any:
        """Bytes that nothing counts, for `free`."""
        return self._allocate(builder, "NRT_Allocate", size)

    def free(self, builder: Any, ptr: Any) -> None:
        cgutils.call_by_name(builder, "NRT_Free", ir.VoidType(), [ptr])
