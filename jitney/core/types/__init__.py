"""The types of signatures and of `@overload`. Each wraps one of the compiler's own."""

from jitney.core.types.abstract import (
    Callable,
    ConstSized,
    Container,
    Hashable,
    IterableType,
    MutableSequence,
    Sequence,
    Sized,
)
from jitney.core.types.arrays import Array, ArrayCompatible, Buffer, Bytes, MemoryView, PyArray
from jitney.core.types.base import Dummy, Literal, Opaque, Signature, Type, VarArg, unliteral
from jitney.core.types.classes import (
    ClassInstanceType,
    ClassType,
    DeferredType,
    FunctionType,
    Generator,
    PyObject,
    StructRef,
)
from jitney.core.types.compound import (
    BaseAnonymousTuple,
    BaseNamedTuple,
    BaseTuple,
    Dispatcher,
    DType,
    DTypeSpec,
    EnumMember,
    IntEnumMember,
    NamedTuple,
    NamedUniTuple,
    NoneType,
    NumberClass,
    Omitted,
    Optional,
    RangeType,
    SliceType,
    StarArgTuple,
    StarArgUniTuple,
    StringLiteral,
    Tuple,
    TypeRef,
    UnicodeType,
    UniTuple,
)
from jitney.core.types.containers import (
    DictType,
    FrozenSet,
    List,
    ListType,
    Set,
    SetType,
    Undefined,
)
from jitney.core.types.extension import (
    BoundFunction,
    EphemeralPointer,
    IteratorType,
    MemInfoPointer,
    SimpleIterableType,
    SimpleIteratorType,
)
from jitney.core.types.foreign import CPointer, ExternalFunctionPointer, RawPointer, WrapperAddressProtocol
from jitney.core.types.native import from_dtype, from_native, literal, maybe_literal, typeof
from jitney.core.types.random import NumPyRandomBitGeneratorType, NumPyRandomGeneratorType
from jitney.core.types.records import CharSeq, NestedArray, Record, UnicodeCharSeq
from jitney.core.types.scalars import Boolean, BooleanLiteral, Complex, Float, Integer, IntegerLiteral, Number
from jitney.core.types.times import NPDatetime, NPTimedelta
from jitney.core.types.written_out import LiteralList, LiteralStrKeyDict

boolean = bool_ = b1 = Boolean("bool")
int8 = i1 = char = Integer("int8")
int16 = i2 = short = Integer("int16")
int32 = i4 = intc = Integer("int32")
int64 = i8 = int_ = intp = long_ = longlong = ssize_t = Integer("int64")
uint8 = u1 = byte = uchar = Integer("uint8")
uint16 = u2 = ushort = Integer("uint16")
uint32 = u4 = uintc = Integer("uint32")
uint64 = u8 = uint = uintp = ulong = ulonglong = size_t = Integer("uint64")
float16 = Float("float16")
float32 = f4 = Float("float32")
float64 = f8 = double = Float("float64")
complex64 = c8 = Complex("complex64")
complex128 = c16 = Complex("complex128")
npy_rng = NumPyRandomGeneratorType()
none = void = NoneType()
unicode_type = string = UnicodeType()
optional = Optional
undefined = Undefined()
deferred_type = DeferredType
pyobject = PyObject()
ellipsis = typeof(...)
voidptr = RawPointer()
#: In the pattern of a `lower_builtin`.
Any = Type("any")
slice2_type, slice3_type = typeof(slice(0, 0)), typeof(slice(0, 0, 1))

signed_domain = frozenset({int8, int16, int32, int64})
unsigned_domain = frozenset({uint8, uint16, uint32, uint64})
integer_domain = signed_domain | unsigned_domain
real_domain = frozenset({float32, float64})
complex_domain = frozenset({complex64, complex128})
number_domain = integer_domain | real_domain | complex_domain

#: What a signature that is given as a string may call.
CONSTRUCTORS = frozenset(
    {"Array", "DictType", "List", "ListType", "Set", "SetType", "Omitted", "Optional", "Tuple", "UniTuple", "optional"}
    | {"CPointer", "NPDatetime", "NPTimedelta"}
)
