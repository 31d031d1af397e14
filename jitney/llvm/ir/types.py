"""LLVM's types."""

from jitney._core.llvm_ir import (
    Aggregate,
    ArrayType,
    BaseStructType,
    DoubleType,
    FloatType,
    FunctionType,
    HalfType,
    IdentifiedStructType,
    IntType,
    LabelType,
    LiteralStructType,
    MetaDataType,
    PointerType,
    Type,
    VectorType,
    VoidType,
    _BaseFloatType,
    _Repeat,
    _TypedPointerType,
)
