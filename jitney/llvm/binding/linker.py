"""Linking of modules."""

from .module import ModuleRef

__all__ = ["link_modules"]


def link_modules(dst: ModuleRef, src: ModuleRef) -> None:
    """Move the contents of `src` into `dst`, and close `src`."""
    dst.link_in(src)
