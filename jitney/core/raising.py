"""What compiled code calls to raise an exception that has run-time arguments."""

from jitney import _core

throw = _core.throw_exception
