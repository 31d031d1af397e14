"""The symbols that compiled code may use without defining them."""

import os

from jitney._core import llvm_binding as native

__all__ = ["add_symbol", "address_of_symbol", "load_library_permanently"]


def add_symbol(name: str, address: int) -> None:
    """Give a symbol an address, which wins over any earlier one and over the process's own."""
    native.add_symbol(name, address)


def address_of_symbol(name: str) -> int | None:
    """Look among the added symbols, then the loaded libraries, then the process."""
    return native.address_of_symbol(name) or None


def load_library_permanently(filename: str | os.PathLike[str]) -> None:
    """Load a shared library and offer its symbols to compiled code. Raises RuntimeError if that fails."""
    native.load_library_permanently(os.fspath(filename))
