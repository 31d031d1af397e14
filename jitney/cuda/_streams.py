"""Streams and events."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from jitney.cuda._driver import native

#: The handles that name the default streams, for the driver, the array interface and DLPack alike.
LEGACY, PER_THREAD = 1, 2


class Stream(native.Stream):
    """A queue of work for one GPU."""

    #: Another library's object that a borrowed stream lives as long as.
    _lender: Any = None

    @contextlib.contextmanager
    def auto_synchronize(self) -> Iterator[Stream]:
        yield self
        self.synchronize()

    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, self.handle

    def __bool__(self) -> bool:
        return self.handle != 0

    def __repr__(self) -> str:
        return f"<CUDA stream {self.handle:#x} on device {self.device}>"


def stream() -> Stream:
    """A new stream. Its work and that of the default stream wait for each other."""
    return Stream()


def external_stream(ptr: int) -> Stream:
    """A stream that another library owns, and keeps alive."""
    return Stream(native.current_device(), ptr)


def default_stream() -> Stream:
    return external_stream(0)


def legacy_default_stream() -> Stream:
    return external_stream(LEGACY)


def per_thread_default_stream() -> Stream:
    return external_stream(PER_THREAD)


def as_stream(given: Any) -> Stream:
    """From ours, from 0 or None for the default one, or from an object with `__cuda_stream__`."""
    if isinstance(given, Stream):
        return given
    if given is None or (isinstance(given, int) and given == 0):
        return default_stream()
    if not hasattr(given, "__cuda_stream__"):
        raise TypeError(f"expected a stream or 0, not {given!r}; cuda.external_stream() takes a handle")
    borrowed = external_stream(given.__cuda_stream__()[1])
    borrowed._lender = given
    return borrowed


class Event(native.Event):
    """A point in a stream's work."""

    def record(self, stream: Any = 0) -> None:
        self._record(as_stream(stream))

    def wait(self, stream: Any = 0) -> None:
        """Have the stream's later work wait for this."""
        self._hold_up(as_stream(stream))


def event(timing: bool = True) -> Event:
    return Event(bool(timing))


def event_elapsed_time(evtstart: Event, evtend: Event) -> float:
    """In milliseconds."""
    return evtstart.elapsed_time(evtend)
