"""LLVM's command-line options."""

import warnings

from jitney._core import llvm_binding as native

__all__ = ["set_option"]


def set_option(name: str, option: str) -> None:
    """Set an option such as "-debug-pass=Structure" for the whole process, Jitney's own compiler included.

    `name` stands for the program's name in messages. Which options exist depends on how LLVM was built, so one that
    it refuses gives a RuntimeWarning.
    """
    if complaint := native.set_option(name, option):
        warnings.warn(f"LLVM refused {option!r}: {complaint.splitlines()[0]}", RuntimeWarning, stacklevel=2)
