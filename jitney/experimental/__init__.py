"""Classes whose instances live in compiled code."""

from jitney.experimental._jitclass import jitclass

__all__ = ["jitclass"]
