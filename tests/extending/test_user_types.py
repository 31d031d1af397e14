import operator
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import numpy as np
import pytest

from jitney import extending, njit, typeof, types
from jitney.core import cgutils
from jitney.core.errors import TypingError
from jitney.core.imputils import impl_ret_borrowed
from jitney.core.typing import signature, templates
from jitney.experimental import jitclass


class Signal:
    def __init__(self, samples, rate):
        self.samples, self.rate = samples, rate


class SignalType(types.Type):
    def __init__(self, dtype):
        super().__init__(f"Signal[{dtype}]")
        self.samples = dtype[:]


@extending.typeof_impl.register(Signal)
def _(value, c):
    return SignalType(typeof(value.samples).dtype)


@extending.register_model(SignalType)
class SignalModel(extending.models.StructModel):
    def __init__(self, dmm, fe_type):
        super().__init__(dmm, fe_type, [("samples", fe_type.samples), ("rate", types.float64)])


extending.make_attribute_wrapper(SignalType, "samples", "samples")
extending.make_attribute_wrapper(SignalType, "rate", "rate")


@extending.type_callable(Signal)
def _(context):
    return lambda samples, rate: SignalType(samples.dtype) if isinstance(samples, types.Array) else None


@extending.lower_builtin(Signal, types.Array, types.Number)
def _(context, builder, sig, args):
    signal = cgutils.create_struct_proxy(sig.return_type)(context, builder)
    signal.samples, signal.rate = args[0], context.cast(builder, args[1], sig.args[1], types.float64)
    return impl_ret_borrowed(context, builder, sig.return_type, signal._getvalue())


@extending.unbox(SignalType)
def _(typ, obj, c):
    signal = c.context.make_helper(c.builder, typ)
    rate = c.pyapi.object_getattr_string(obj, "rate")
    with ExitStack() as stack:
        with cgutils.early_exit_if_null(c.builder, stack, rate):
            pass
        signal.rate = c.pyapi.float_as_double(rate)
        c.pyapi.decref(rate)
        with cgutils.early_exit_if(c.builder, stack, c.pyapi.c_api_error()):
            pass
        samples = c.pyapi.object_getattr_string(obj, "samples")
        signal.samples = c.unbox(typ.samples, samples).value
        c.pyapi.decref(samples)
    return extending.NativeValue(signal._getvalue(), is_error=c.pyapi.c_api_error())


@extending.box(SignalType)
def _(typ, value, c):
    signal = c.context.make_helper(c.builder, typ, value)
    parts = [c.box(typ.samples, signal.samples), c.pyapi.float_from_double(signal.rate)]
    cls = c.pyapi.unserialize(c.pyapi.serialize_object(Signal))
    result = c.pyapi.call_function_objargs(cls, parts)
    for each in (*parts, cls):
        c.pyapi.decref(each)
    return result


@extending.overload_attribute(SignalType, "seconds")
def _(signal):
    return lambda signal: len(signal.samples) / signal.rate


@extending.overload(operator.neg)
def _(signal):
    if isinstance(signal, SignalType):
        return lambda signal: Signal(-signal.samples, signal.rate)


def test_values_cross_both_ways_without_leaks(no_leaks):
    f = njit(lambda s: (-s, s, s.seconds))
    given = Signal(np.arange(6)[::2], 2)
    f(given)
    counts = sys.getrefcount(given.samples), sys.getrefcount(Signal)
    with no_leaks():
        negated, unchanged, seconds = f(given)
        assert (negated.samples.tolist(), negated.rate, seconds) == ([0, -2, -4], 2, 1.5)
        assert np.shares_memory(unchanged.samples, given.samples)
        del negated, unchanged
    after = sys.getrefcount(given.samples), sys.getrefcount(Signal)
    assert after == counts
    assert f(Signal(np.ones(1), 1))[0].samples.dtype == np.float64
    assert typeof(given) == SignalType(types.int64)


def test_loops_lists_and_signatures():
    @njit(types.float64(SignalType(types.float64)))
    def f(s):
        history = [s]
        for k in range(3):
            s = Signal(rate=s.rate * 2, samples=s.samples + k)
            history.append(s)
        return sum([each.samples[0] * each.rate for each in history])

    assert f(Signal(np.ones(2), 1)) == 1 + 2 + 8 + 32


def test_errors_of_an_unboxer_reach_the_caller():
    f = njit(lambda s: s.rate)
    with pytest.raises(TypeError, match="str"):
        f(Signal(np.ones(2), "fast"))
    with pytest.raises(TypeError, match="cannot unbox"):
        f(Signal(np.ones((2, 2)), 1))


def test_constants():
    frozen = Signal(np.arange(3.0), 1)
    assert njit(lambda: frozen.samples.sum())() == 3

    @extending.lower_constant(SignalType(types.int8))
    def _(context, builder, typ, value):
        samples = context.get_constant_generic(builder, typ.samples, value.samples)
        return cgutils.pack_struct(builder, [samples, context.get_constant(types.float64, 99)])

    lowered = Signal(np.arange(3, dtype=np.int8), 1)
    result = njit(lambda: lowered)()
    assert (result.samples.tolist(), result.rate) == ([0, 1, 2], 99)


def test_a_type_without_a_boxer():
    class TokenType(types.Type):
        pass

    @extending.register_model(TokenType)
    class TokenModel(extending.models.StructModel):
        def __init__(self, dmm, fe_type):
            super().__init__(dmm, fe_type, [("code", types.int32)])

    token_type = TokenType("token")
    make = extending.intrinsic(lambda _: (token_type(), lambda c, b, sig, args: c.get_constant_null(token_type)))
    with pytest.raises(TypingError, match="token has no @box"):
        njit(lambda: make())()


def test_casts_and_templates():
    def rate_of(x):
        raise NotImplementedError

    extending.lower_cast(SignalType, types.float64)(
        lambda context, builder, a, b, value: builder.extract_value(value, 1)
    )

    @templates.infer_global(rate_of)
    class OfSignals(templates.AbstractTemplate):
        def generic(self, args, kws):
            return signature(types.float64, *args) if isinstance(args[0], SignalType) else None

    @templates.infer_global(rate_of)
    class OfNumbers(templates.ConcreteTemplate):
        cases = (types.float64(types.int64), types.float64(types.float64))

    @extending.lower_builtin(rate_of, types.VarArg(types.Any))
    def _(context, builder, sig, args):
        return context.cast(builder, args[0], sig.args[0], types.float64)

    @extending.infer_getattr
    class Attributes(templates.AttributeTemplate):
        key = SignalType

        def resolve_count(self, typ):
            return types.intp

    @extending.lower_getattr(SignalType, "count")
    def _(context, builder, typ, value):
        return context.make_helper(builder, typ.samples, builder.extract_value(value, 0)).nitems

    assert njit(lambda s: (rate_of(s), rate_of(2), rate_of(2.5), s.count))(Signal(np.ones(3), 8)) == (8, 2, 2.5, 3)


def test_annotations():
    extending.as_numba_type.register(Signal, SignalType(types.float64))
    assert extending.as_numba_type(tuple[int, Signal]) == types.Tuple([types.int64, SignalType(types.float64)])

    @jitclass
    class Track:
        signal: Signal

        def __init__(self, signal):
            self.signal = signal

    assert Track(Signal(np.ones(2), 3)).signal.rate == 3


def test_a_member_that_has_no_type_is_a_type_error():
    class Box:
        content = object()

    class BoxType(types.Type):
        pass

    @extending.register_model(BoxType)
    class BoxModel(extending.models.StructModel):
        def __init__(self, dmm, fe_type):
            super().__init__(dmm, fe_type, [])

    @extending.unbox(BoxType)
    def _(typ, obj, c):
        content = c.unbox(types.float64, c.pyapi.serialize_object(Box.content))
        return extending.NativeValue(c.context.get_constant_null(typ), content.is_error)

    extending.typeof_impl.register(Box)(lambda value, c: BoxType("box"))
    with pytest.raises(TypeError, match="cannot unbox object as float64"):
        njit(lambda box: 0)(Box())


def test_a_tuple_is_unboxed_by_the_declared_types_of_its_items(no_leaks):
    class Mix:
        def __init__(self, *signals):
            self.signals = signals

    class MixType(types.Type):
        pass

    pair = types.UniTuple(SignalType(types.float64), 2)
    extending.typeof_impl.register(Mix)(lambda value, c: MixType("mix"))

    @extending.register_model(MixType)
    class MixModel(extending.models.StructModel):
        def __init__(self, dmm, fe_type):
            super().__init__(dmm, fe_type, [("signals", pair)])

    extending.make_attribute_wrapper(MixType, "signals", "signals")

    @extending.unbox(MixType)
    def _(typ, obj, c):
        signals = c.pyapi.object_getattr_string(obj, "signals")
        native = c.unbox(pair, signals)
        c.pyapi.decref(signals)
        return extending.NativeValue(cgutils.pack_struct(c.builder, [native.value]), native.is_error)

    f, lookalike = njit(lambda mix: mix.signals[1].rate), SimpleNamespace(samples=np.ones(1), rate=4)
    assert f(Mix(lookalike, lookalike)) == 4
    with no_leaks():
        for wrong in Mix(lookalike), Mix(lookalike, Signal(np.ones(1), "fast")):
            with pytest.raises(TypeError):
                f(wrong)
