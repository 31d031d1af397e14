"""The base class of handles, and the hooks that observe LLVM's work."""

import contextlib
from collections.abc import Callable, Iterator

from jitney._core import llvm_binding as native

ObjectRef = native.ObjectRef
ClosedHandleError = native.ClosedHandleError

_observers: list[tuple[Callable[[], object], Callable[[], object]]] = []


def register_lock_callback(acq_fn: Callable[[], object], rel_fn: Callable[[], object]) -> None:
    """Call `acq_fn` before, and `rel_fn` after, each operation that may take long: parsing, optimising, linking..."""
    _observers.append((acq_fn, rel_fn))


def unregister_lock_callback(acq_fn: Callable[[], object], rel_fn: Callable[[], object]) -> None:
    """Undo `register_lock_callback`. Raises ValueError if the pair is not registered."""
    _observers.remove((acq_fn, rel_fn))


@contextlib.contextmanager
def observed() -> Iterator[None]:
    """Tell the registered callbacks about an operation."""
    observers = _observers.copy()
    for before, _ in observers:
        before()
    try:
        yield
    finally:
        for _, after in observers:
            after()
