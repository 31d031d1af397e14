"""Parses, optimises, compiles and runs LLVM IR, with the interface of `llvmlite.binding`."""

# ruff: noqa: F403

from . import ffi as ffi
from .analysis import *
from .config import *
from .context import *
from .dylib import *
from .executionengine import *
from .ffi import ClosedHandleError as ClosedHandleError
from .initfini import *
from .linker import *
from .module import *
from .newpassmanagers import *
from .object_file import *
from .options import *
from .orcjit import *
from .targets import *
from .typeref import *
from .value import *
