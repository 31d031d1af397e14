"""What `jit` returns. Calling it is C++; this is what can be asked of it."""

from __future__ import annotations

import functools
import os
from types import GenericAlias

from jitney import _core
from jitney.core import config
from jitney.core.options import Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from types import CodeType, FunctionType
    from typing import IO, Any, Concatenate, Generic, overload

    from typing_extensions import ParamSpec, TypeVar

    from jitney.core.explanation import Explanation
    from jitney.core.types import Signature, Type

    P = ParamSpec("P", default=...)
    Q = ParamSpec("Q")
    R = TypeVar("R", default=Any)

    class _Function(Generic[P, R]):
        """What the C++ class is to a type checker: it is called, and binds, as the undecorated function does."""

        __name__: str
        __qualname__: str
        __wrapped__: Callable[P, R]

        def __call__(self, *args: P.args, **kwargs: P.kwargs) -> R: ...

        @overload
        def __get__(self, instance: None, owner: type) -> Dispatcher[P, R]: ...
        @overload
        def __get__(self: _Function[Concatenate[Any, Q], R], instance: object, owner: type) -> Callable[Q, R]: ...
        def __get__(self, instance: object, owner: type) -> Any: ...
else:
    # At run time, `typing` would double the cost of importing Jitney.
    P = R = object

    class _Function(_core.Dispatcher):
        def __class_getitem__(cls, parameters: object) -> object:
            return GenericAlias(cls, parameters)


_core.set_processor(config.CPU_NAME or "", config.CPU_FEATURES or "")
_core.set_numba_scalars(bool(config.NUMBA_SCALARS))
_core.set_thread_limit(config.NUM_THREADS)
_core.configure_cache(os.fsencode(config.CACHE_DIR if config.CACHE_MEGABYTES else ""), config.CACHE_MEGABYTES << 20)
if config.ENABLE_PROFILING:
    _core.enable_profiling()


class Dispatcher(_Function[P, R]):
    """A function that compiles itself for the types of its arguments."""

    def __init__(self, py_func: FunctionType, targetoptions: Mapping[str, Any]) -> None:
        functools.update_wrapper(self, py_func)
        # The function may wrap another compiled one, whose attributes have then come along.
        for inherited in ("_adapters", "_frozen", "_profiled_frame"):
            vars(self).pop(inherited, None)
        self.py_func = py_func
        self.__code__ = self.func_code = py_func.__code__
        self.__defaults__ = py_func.__defaults__
        self.targetoptions = {"nopython": True, **targetoptions}
        self._options = Options(targetoptions)
        #: Pairs of a result, or None, and parameters, as the compiler's types. If any, no others are accepted.
        self._declared: list[tuple[Any, list[Any]]] = []
        _core.initialise_dispatcher(self, py_func, self._options.nogil)

    def __repr__(self) -> str:
        return f"<compiled function {self.py_func.__qualname__}>"

    def declare(self, signatures: Iterable[Any]) -> None:
        """Accept only these signatures. Errors in the function are reported now; machine code waits for a call."""
        from jitney.core.signatures import as_signature

        self._declared = [as_signature(signature).native for signature in signatures]
        if not self._declared:
            return
        self._freeze()
        if _awaits_own_name(self.py_func):
            return
        for _, parameters in self._declared:
            _core.result_type(self, parameters)

    def _freeze(self) -> None:
        """From now on, every compilation of this function, also into a caller, sees the present globals."""
        from jitney.core.freezing import frozen

        own_name = self.py_func.__code__.co_name if _awaits_own_name(self.py_func) else None
        self._frozen = frozen(self.py_func, own_name)

    def compile(self, signature: Any) -> Dispatcher:
        """Add a signature."""
        from jitney.core.signatures import as_signature

        native = as_signature(signature).native
        if self._declared:
            self._declared.append(native)
        _core.result_type(self, native[1])
        return self

    def disable_compile(self, val: bool = True) -> None:
        """Accept only the signatures compiled so far, or with False, any again."""
        self._declared = [signature.native for signature in self.nopython_signatures] if val else []

    def recompile(self) -> None:
        """Compile all signatures again, so that they see the present globals and `targetoptions`."""
        self._options = Options(self.targetoptions)
        compiled = _core.specializations(self)
        _core.forget_specializations(self)
        self.__dict__.pop("_adapters", None)
        if hasattr(self, "_frozen"):
            self._freeze()
        for _, parameters in compiled:
            _core.result_type(self, parameters)

    @property
    def nopython_signatures(self) -> list[Signature]:
        from jitney.core.types import Signature, from_native

        pairs = [(_core.result_type(self, parameters), parameters) for _, parameters in self._declared]
        found = (
            Signature(from_native(result), map(from_native, parameters))
            for result, parameters in pairs or _core.specializations(self)
        )
        return list({signature.args: signature for signature in found}.values())

    @property
    def signatures(self) -> list[tuple[Type, ...]]:
        return [signature.args for signature in self.nopython_signatures]

    @property
    def overloads(self) -> dict[tuple[Type, ...], Any]:
        """By argument types, the `signature` and an `entry_point` to call, which is the function itself."""
        from types import SimpleNamespace

        return {
            each.args: SimpleNamespace(signature=each, entry_point=self, objectmode=False)
            for each in self.nopython_signatures
        }

    def enable_caching(self) -> None:
        """Undo `cache=False` for what is compiled from now on."""
        self._options.cache = self.targetoptions["cache"] = True

    @property
    def stats(self) -> Any:
        """`cache_hits` and `cache_misses` count, by signature, where machine code came from."""
        from collections import Counter
        from types import SimpleNamespace

        from jitney.core.types import from_native

        counts: dict[bool | None, Counter[Any]] = {True: Counter(), False: Counter(), None: Counter()}
        for _, parameters in _core.specializations(self):
            counts[_core.was_cached(self, parameters)][tuple(map(from_native, parameters))] += 1
        return SimpleNamespace(cache_path=config.CACHE_DIR, cache_hits=counts[True], cache_misses=counts[False])

    def _inspect(self, show: Callable[..., Any], signature: Any) -> Any:
        from jitney.core.signatures import as_signature
        from jitney.core.types import from_native

        # A Python int and an int64 look alike in a signature, so prefer what was really compiled.
        compiled = {tuple(map(from_native, parameters)): parameters for _, parameters in _core.specializations(self)}
        if signature is None:
            return {args: show(self, compiled[args]) for args in self.signatures}
        wanted = as_signature(signature)
        return show(self, compiled.get(wanted.args, wanted.native[1]))

    def inspect_ir(self, signature: Any = None) -> Any:
        """Jitney's optimised IR for one signature, or a dict of it for all."""
        return self._inspect(_core.show_ir, signature)

    def inspect_llvm(self, signature: Any = None) -> Any:
        """LLVM's optimised IR for one signature, or a dict of it for all."""
        return self._inspect(_core.show_llvm, signature)

    def inspect_asm(self, signature: Any = None) -> Any:
        """The assembly for one signature, or a dict of it for all."""
        return self._inspect(_core.show_assembly, signature)

    def inspect_cfg(self, signature: Any = None, **_: object) -> Any:
        """The control-flow graph of LLVM's optimised IR for one signature, or a dict of them for all."""
        from jitney.core.machine_flow import MachineFlow

        return self._inspect(lambda *compiled: MachineFlow(_core.show_llvm(*compiled)), signature)

    def parallel_diagnostics(self, signature: Any = None, level: int = 1) -> None:
        """Print for each loop that asked for threads whether it gets them, on what terms, and if not, why."""
        for args in self.signatures if signature is None else [signature]:
            print(f"{self.py_func.__qualname__}{args}")
            notes = dict.fromkeys(self._inspect(_core.parallel_notes, args))
            terms = self._inspect(_core.parallel_terms, args)
            for function, line, obstacle in notes:
                verdict = f"serial, as {obstacle}" if obstacle else "parallel" + terms.get((function, line), "")
                print(f"  {function}, line {line}: {verdict}")

    def explain(self, signature: Any = None) -> Explanation:
        """The source with its types, and what became of each loop, check and allocation.

        It covers one signature, or all that have been compiled. Print it, or let a notebook show it.
        """
        from jitney.core.explanation import Explanation

        wanted = self.signatures if signature is None else [signature]
        return Explanation(self.py_func, [self._inspect(Explanation.listen, each) for each in wanted])

    def inspect_types(self, file: IO[str] | None = None, signature: Any = None) -> None:
        """Print the source, with the type of each variable where it is assigned."""
        print(self.explain(signature).text(remarks=False), file=file)

    @functools.cached_property
    def _profiled_frame(self) -> Callable[[Dispatcher, list[object]], Any]:
        """Runs the compiled code under the undecorated function's name, file and line, which a profiler records."""
        own = self.__code__
        place = {"co_filename": own.co_filename, "co_firstlineno": own.co_firstlineno, "co_name": own.co_name}
        if hasattr(own, "co_qualname"):
            place["co_qualname"] = own.co_qualname
        frame = lambda function, bound: _core.run_bound(function, bound)  # noqa: E731 - It must have one line.
        frame.__code__ = frame.__code__.replace(**place)  # type: ignore[arg-type]
        return frame

    def __reduce__(self) -> Any:
        from jitney.core.pickling import reduce_decorated

        return reduce_decorated(self)

    def __copy__(self) -> Dispatcher:
        return self

    def __deepcopy__(self, memo: object) -> Dispatcher:
        return self

    def _call_unbound(self, /, *args: object, **kwargs: object) -> Any:
        """For arguments that do not fit the named parameters: pass on those for `**kwargs`, or say what is wrong."""
        import inspect

        from jitney.core.adapters import with_keywords

        if (len(args), *kwargs) not in self.__dict__.setdefault("_fitting_calls", set()):
            try:
                inspect.signature(self.py_func, follow_wrapped=False).bind(*args, **kwargs)
            except TypeError as error:
                raise TypeError(f"{self.py_func.__qualname__}(): {error}") from None
            self.__dict__["_fitting_calls"].add((len(args), *kwargs))
        return with_keywords(self, tuple(kwargs))(args, tuple(kwargs.values()))


def _awaits_own_name(function: FunctionType) -> bool:
    """Whether it is recursive. While its decorator runs, its name means nothing yet, or an earlier definition."""
    name = function.__code__.co_name

    def loads_global(code: CodeType) -> bool:
        if name in code.co_names:
            from dis import get_instructions

            if any(each.opname == "LOAD_GLOBAL" and each.argval == name for each in get_instructions(code)):
                return True
        return any(loads_global(each) for each in code.co_consts if isinstance(each, type(code)))

    return name in function.__code__.co_freevars or loads_global(function.__code__)


def is_jitted(function: object) -> bool:
    """Whether `jit` made this."""
    return isinstance(function, Dispatcher)
