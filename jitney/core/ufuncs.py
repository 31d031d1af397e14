"""`vectorize` and `guvectorize`."""

from __future__ import annotations

import copyreg
import functools
import re
import threading
from types import FunctionType
from typing import Any

import numpy as np

from jitney import _core
from jitney._core import ufuncs as _native
from jitney.core import config, types
from jitney.core.dispatcher import Dispatcher
from jitney.core.signatures import as_signature
from jitney.core.ufunc_drivers import Operand, make_driver
from jitney.lib.interpreted import kernel_for

#: A thread that finds a loop in `loops` must find it in NumPy too.
_ADDING_A_LOOP = threading.Lock()


class _Definition:
    """What stands behind a ufunc. It does not refer to the ufunc, which owns it."""

    def __init__(self, function: Any, target: str, options: dict[str, Any]) -> None:
        self.function = function.py_func if isinstance(function, Dispatcher) else function
        if not isinstance(self.function, FunctionType):
            raise TypeError(f"only a Python function can become a ufunc, not {type(function).__name__!r}")
        if target not in ("cpu", "parallel"):
            raise ValueError(f"target must be 'cpu' or 'parallel', not {target!r}")
        inherited = function.targetoptions if isinstance(function, Dispatcher) else {}
        body = kernel_for(self.function) if options.get("forceobj") else self.function
        self.kernel = Dispatcher(body, {"error_model": "numpy", "inline": "always", **inherited, **options})
        self._options = {"target": target, **inherited, **options}
        self.is_parallel = target == "parallel"
        self.is_reorderable = False
        self.arity = self.function.__code__.co_argcount
        #: By the dtypes of all operands: the maker of the loop's drivers.
        self.loops: dict[tuple[Any, ...], Any] = {}

    def remember(self, decorator: str, *args: Any, **options: Any) -> None:
        """Note how it was made, for pickling."""
        self._recipe = decorator, args, {**options, **self._options}, self.function

    def make_ufunc(self, outputs: int, layout: str | None, identity: Any) -> Any:
        self.is_reorderable = identity is not None
        if isinstance(identity, str) and identity == "reorderable":
            identity = None
        if not (identity is None or isinstance(identity, int | float | complex | np.number | np.bool_)):
            raise ValueError(f"identity must be a number, 'reorderable' or None, not {identity!r}")
        inputs = self.arity - (outputs if layout else 0)
        if inputs < 1:
            raise TypeError(f"{self.function.__name__}() needs at least one input to become a ufunc")
        name, documentation = self.function.__name__, self.function.__doc__ or ""
        ufunc = _native.make(self, name, documentation, inputs, outputs, layout, identity, self.is_reorderable)
        # Ufuncs take attributes since NumPy 2.2.
        if hasattr(ufunc, "__dict__"):
            for attribute in ("__module__", "__qualname__", "__doc__"):
                vars(ufunc)[attribute] = getattr(self.function, attribute)
            vars(ufunc).update(__wrapped__=self.function, py_func=self.function, ufunc=ufunc)
        return ufunc

    def add_loop(self, ufunc: Any, operands: list[Operand]) -> tuple[Any, ...]:
        for operand in operands:
            if not isinstance(operand.item, types.Number | types.Boolean):
                raise TypeError(f"the operands of {ufunc.__name__}() must be numbers, not {operand.item}")
        dtypes = tuple(operand.item.numpy_dtype for operand in operands)
        drivers = functools.partial(make_driver, self.kernel, operands, isinstance(self, _Elementwise))
        with _ADDING_A_LOOP:
            if self.loops.setdefault(dtypes, drivers) is drivers:
                _native.add_loop(ufunc, "".join(chr(dtype.num) for dtype in dtypes), drivers, self.is_parallel)
        return dtypes


class _Elementwise(_Definition):
    def __init__(self, function: Any, signatures: list[Any], identity: Any, target: str, options: Any) -> None:
        super().__init__(function, target, options)
        self.signatures, self.identity = list(map(as_signature, signatures)), identity
        self._watched: set[type] = set()
        self._is_frozen = False

    def build(self) -> Any:
        self.remember("vectorize", self.signatures, identity=self.identity)
        ufunc = self.make_ufunc(1, None, self.identity)
        self.kernel.declare(self.signatures)
        for signature in self.signatures:
            self._add(ufunc, signature.args)
        if not self.signatures:
            _native.add_promoter(ufunc, (None,) * ufunc.nargs)
            if hasattr(ufunc, "__dict__"):
                vars(ufunc).update(add=functools.partial(self.add, ufunc), disable_compile=self.disable_compile)
                # A private name of Numba's, which datashader calls.
                vars(ufunc)["_compile_for_argtys"] = functools.partial(self._add, ufunc)
        return ufunc

    def add(self, ufunc: Any, signature: Any) -> None:
        """Compile a loop now."""
        declared = as_signature(signature)
        self._add(ufunc, declared.args, declared.return_type)

    def disable_compile(self) -> None:
        """Have calls take the first of the present loops that their arguments can safely be cast to."""
        self._is_frozen = True

    def _add(self, ufunc: Any, items: Any, result: Any = None) -> tuple[Any, ...]:
        if self._is_frozen:
            for dtypes in self.loops:
                if all(map(np.can_cast, [item.numpy_dtype for item in items], dtypes)):
                    return dtypes
            raise TypeError(f"{ufunc.__name__}() has no loop for {tuple(items)}, and compiling is disabled")
        result = result or types.from_native(_core.result_type(self.kernel, [item.native for item in items]))
        if isinstance(result, types.IntEnumMember):
            result = result.dtype
        operands = [Operand(item, 0, False, False) for item in items] + [Operand(result, 0, False, True)]
        return self.add_loop(ufunc, operands)

    def promote(self, ufunc: Any, classes: list[Any]) -> tuple[Any, ...]:
        """The dtypes of the loop for operands of these scalar classes.

        The first is None for a reduction, and the last unless the call has `dtype=`.
        """
        given = [each or classes[1] for each in classes[: ufunc.nin]]
        try:
            items = [types.from_dtype(each) for each in given]
        except ValueError as error:
            raise TypeError(f"{ufunc.__name__}(): {error}") from None
        dtypes = self._add(ufunc, items)
        if classes[-1] is not None and dtypes[-1] != classes[-1]:
            dtypes = self._add(ufunc, [types.from_dtype(classes[-1])] * ufunc.nin)
        elif classes[0] is None and dtypes[2] != dtypes[0]:
            dtypes = self._add(ufunc, [types.from_dtype(dtypes[2])] * 2)
        if ufunc.nin == 2 and (second := type(dtypes[1])) not in self._watched:
            # NumPy would take any loop with this second input for a reduction, and so make the result depend on the
            # calls that came before. A promoter that fits as well makes it ask.
            self._watched.add(second)
            _native.add_promoter(ufunc, (None, second, None))
        return dtypes


class _Generalized(_Definition):
    def __init__(self, function: Any, layout: str, writable: Any, target: str, options: Any) -> None:
        super().__init__(function, target, options)
        self.layout = "".join(layout.split())
        core = r"\((?:\w+(?:,\w+)*)?\)"
        if not re.fullmatch(f"{core}(,{core})*(->{core}(,{core})*)?", self.layout):
            raise ValueError(f"a layout is like '(m,n),(n)->(m)', not {layout!r}")
        #: The names of each operand's core dimensions.
        self.cores = tuple(tuple(re.findall(r"\w+", each)) for each in re.findall(core, self.layout))
        self.inputs = self.layout.partition("->")[0].count("(")
        if len(self.cores) != self.arity:
            raise TypeError(f"the layout has {len(self.cores)} operands, but the function has {self.arity} parameters")
        names = self.function.__code__.co_varnames[: self.inputs]
        if unknown := [each for each in writable if each not in names and each not in range(self.inputs)]:
            raise ValueError(f"writable_args must name inputs, not {unknown}")
        self.writable = {names.index(each) if isinstance(each, str) else each for each in writable}

    def build(self, signatures: list[Any], identity: Any) -> Any:
        self.remember("guvectorize", signatures, self.layout, identity=identity, writable_args=sorted(self.writable))
        ufunc = self.make_ufunc(self.arity - self.inputs, self.layout, identity)
        if signatures:
            self.kernel._freeze()
        for position in self.writable:
            _native.allow_writing(ufunc, position)
        for signature in map(as_signature, signatures):
            if signature.return_type not in (None, types.void) or len(signature.args) != self.arity:
                raise TypeError(f"the signature {signature} must list all {self.arity} operands, and return nothing")
            self.add(ufunc, signature.args)
        return ufunc

    def _written_inputs(self, ufunc: Any, declared: Any) -> set[int]:
        """Without outputs, changing its inputs is all that it can be for, so those that it assigns to are writable."""
        if self.writable or self.inputs < self.arity:
            return self.writable

        def is_written(position: int) -> bool:
            parameters = [each.copy(readonly=True) if k == position else each for k, each in enumerate(declared)]
            return bool(_native.needs_more_than_reading(self.kernel, [each.native for each in parameters]))

        written = {k for k, each in enumerate(declared) if isinstance(each, types.Array) and is_written(k)}
        for position in written:
            _native.allow_writing(ufunc, position)
        return written

    def add(self, ufunc: Any, declared: Any) -> tuple[Any, ...]:
        operands, parameters, written = [], [], self._written_inputs(ufunc, declared)
        for k, (each, core) in enumerate(zip(declared, self.cores, strict=True)):
            is_array = isinstance(each, types.Array)
            if (each.ndim if is_array else 0) not in ([len(core)] if core else [1] if k >= self.inputs else [0, 1]):
                raise TypeError(f"{each} does not fit operand {k} of {self.layout}; an output is always an array")
            is_writable = k >= self.inputs or k in written
            operands.append(Operand(each.dtype if is_array else each, len(core), is_array, is_writable))
            parameters.append((each.copy(layout="C", readonly=not is_writable) if is_array else each).native)
        _core.result_type(self.kernel, parameters)
        return self.add_loop(ufunc, operands)


class GUFunc:
    """A generalized ufunc without signatures. Only its outputs can tell their dtypes, so each call passes them."""

    is_dynamic = True

    def __init__(self, definition: _Generalized, ufunc: Any) -> None:
        functools.update_wrapper(self, definition.function)
        self._definition, self.ufunc = definition, ufunc

    def __call__(self, *args: Any, **options: Any) -> Any:
        out = options.get("out", ())
        operands = (*args, *(out if isinstance(out, tuple) else (out,)))
        dtypes = tuple(
            (each if hasattr(each, "dtype") else np.asarray(each)).dtype for each in operands if each is not None
        )
        return self.ufunc(*args, signature=tuple(map(type, self.loop_for(dtypes))), **options)

    def loop_for(self, dtypes: tuple[Any, ...]) -> tuple[Any, ...]:
        definition = self._definition
        if dtypes in definition.loops:
            return dtypes
        if sum(each is not None for each in dtypes) != self.ufunc.nargs:
            raise TypeError(f"{self.ufunc.__name__}() has no signatures, so it needs all its inputs and outputs")
        declared = []
        for k, (dtype, core) in enumerate(zip(dtypes, definition.cores, strict=True)):
            item = types.from_dtype(dtype.newbyteorder("="))
            declared.append(types.Array(item, len(core) or 1, "A") if core or k >= definition.inputs else item)
        return definition.add(self.ufunc, declared)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.ufunc, name)

    def __reduce__(self) -> Any:
        from jitney.core.pickling import reduce_remade

        return reduce_remade(self, self._definition)


def _reduce_ufunc(ufunc: Any, numpys_way: Any = copyreg.dispatch_table[np.ufunc]) -> Any:
    """NumPy pickles only a ufunc's name, and its class cannot be derived from."""
    if (definition := _native.definition_of(ufunc)) is None:
        return numpys_way(ufunc)
    from jitney.core.pickling import reduce_remade

    return reduce_remade(ufunc, definition)


copyreg.pickle(np.ufunc, _reduce_ufunc)


def _as_list(signatures: Any) -> list[Any]:
    is_one = isinstance(signatures, str | types.Signature) or (
        isinstance(signatures, tuple) and signatures and isinstance(signatures[0], types.Type)
    )
    return [signatures] if is_one else list(signatures or ())


def vectorize(ftylist_or_function: Any = (), *, identity: Any = None, target: str = "cpu", **options: Any) -> Any:
    """Make a NumPy ufunc of a function of numbers.

    With signatures, a call takes the first one that its arguments can safely be cast to. Without, a loop is compiled
    for each new combination of dtypes. `identity` is a number, or "reorderable", and lets `reduce` take several axes.
    The other options are those of `jit`.
    """
    is_bare = isinstance(ftylist_or_function, FunctionType | Dispatcher)
    signatures = [] if is_bare else _as_list(ftylist_or_function)

    def decorate(function: Any) -> Any:
        if config.DISABLE_JIT:
            from jitney.core.without_jit import Elementwise

            return Elementwise(function, signatures, identity)
        if target == "cuda":
            from jitney.cuda._ufunc import DeviceUFunc

            return DeviceUFunc(function, signatures, identity, options)
        return _Elementwise(function, signatures, identity, target, options).build()

    return decorate(ftylist_or_function) if is_bare else decorate


def guvectorize(*args: Any, identity: Any = None, target: str = "cpu", writable_args: Any = (), **options: Any) -> Any:
    """Make a generalized NumPy ufunc of a function that fills its output arrays.

    It takes signatures and a layout such as "(n),()->(n)", or the layout alone. The inputs are read-only, but for
    those that `writable_args` lists by name or position. The other options are those of `jit`.
    """
    if len(args) not in (1, 2) or not isinstance(args[-1], str):
        raise TypeError("guvectorize() takes signatures and a layout, or a layout alone")
    signatures = _as_list(args[0]) if len(args) == 2 else []

    def decorate(function: Any) -> Any:
        if config.DISABLE_JIT:
            from jitney.core.without_jit import generalized

            return generalized(function, signatures, args[-1])
        definition = _Generalized(function, args[-1], writable_args, target, options)
        ufunc = definition.build(signatures, identity)
        return ufunc if signatures else GUFunc(definition, ufunc)

    return decorate


def plan_call(callee: Any, dtypes: tuple[Any, ...]) -> tuple[Any, ...]:
    """For the compiler: a generalized ufunc's kernel, then how it takes each operand. An absent output is None."""
    if isinstance(callee, GUFunc):
        definition, chosen = callee._definition, callee.loop_for(dtypes)
    else:
        definition, chosen = _native.definition_of(callee), callee.resolve_dtypes(dtypes)
    operands = zip(chosen, definition.cores, definition.loops[chosen].args[1], strict=True)
    return definition.kernel, *((dtype, core, each.is_array, each.is_writable) for dtype, core, each in operands)
