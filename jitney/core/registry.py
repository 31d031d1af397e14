"""The name under which libraries test for a compiled function."""

from jitney.core.dispatcher import Dispatcher as CPUDispatcher

__all__ = ["CPUDispatcher"]
