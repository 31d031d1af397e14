"""Numba's private means of reading and building a str by its code points."""

from typing import Any

import numpy as np

from jitney import extending
from jitney.core import cgutils, types
from jitney.core.datamodel import models

PY_UNICODE_1BYTE_KIND, PY_UNICODE_2BYTE_KIND, PY_UNICODE_4BYTE_KIND = 1, 2, 4
_MAX_UNICODE = 0x10FFFF
bytes_type = types.typeof(b"")
_CODES = types.uint32[::1]


class _UnfinishedType(types.Type):
    """A str never changes, so one that is being filled in has a type of its own. Returning it makes the str."""


_unfinished = _UnfinishedType("unfinished str")


@extending.register_model(_UnfinishedType)
class _UnfinishedModel(models.StructModel):
    def __init__(self, dmm: Any, fe_type: Any) -> None:
        super().__init__(dmm, fe_type, [("codes", _CODES)])


extending.make_attribute_wrapper(_UnfinishedType, "codes", "codes")


@extending.lower_cast(_UnfinishedType, types.UnicodeType)
def _finish(context: Any, builder: Any, fromty: Any, toty: Any, value: Any) -> Any:
    codes = context.make_helper(builder, _CODES, builder.extract_value(value, 0))
    string = context.make_helper(builder, toty)
    string.data, string.length, string.meminfo = codes.data, codes.nitems, codes.meminfo
    string.kind = cgutils.int32_t(PY_UNICODE_4BYTE_KIND)
    return string._getvalue()


@extending.box(_UnfinishedType)
def _box(typ: Any, value: Any, c: Any) -> Any:
    return c.box(types.unicode_type, _finish(c.context, c.builder, typ, types.unicode_type, value))


@extending.intrinsic
def _wrap(_: Any, codes: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        context.nrt.incref(builder, _CODES, args[0])
        return cgutils.pack_struct(builder, args)

    return _unfinished(_CODES), codegen


@extending.register_jitable
def _empty_string(kind: int, length: int, is_ascii: int = 0) -> Any:
    return _wrap(np.zeros(length, np.uint32))


@extending.register_jitable
def _set_code_point(a: Any, i: int, ch: int) -> None:
    _codepoint_to_kind(ch)
    a.codes[i] = ch


@extending.register_jitable
def _get_code_point(a: str, i: int) -> Any:
    return np.uint32(ord(a[i]))


@extending.register_jitable
def _codepoint_to_kind(ch: int) -> int:
    if not 0 <= ch <= _MAX_UNICODE:
        raise ValueError("not a Unicode code point")
    return PY_UNICODE_1BYTE_KIND if ch < 0x100 else PY_UNICODE_2BYTE_KIND if ch < 0x10000 else PY_UNICODE_4BYTE_KIND


@extending.overload_attribute(types.UnicodeType, "_is_ascii")
def _is_ascii(string: Any) -> Any:
    return lambda string: np.uint32(string.isascii())


@extending.overload_attribute(types.UnicodeType, "_kind")
def _kind(string: Any) -> Any:
    return lambda string: np.int32(_codepoint_to_kind(ord(max(string)) if string else 0))
