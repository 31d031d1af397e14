"""What libraries ask about the interpreter."""

import sys
from inspect import signature as pysignature

__all__ = ["PYVERSION", "pysignature"]

PYVERSION = sys.version_info[:2]
