"""Typing for extensions, under the names that they import."""

from jitney.core.lowering import TypingContext as Context
from jitney.core.types import Signature
from jitney.core.typing import typeof
from jitney.core.typing.templates import signature

__all__ = ["Context", "Signature", "signature", "typeof"]
