"""A stand-in for NVIDIA's driver, so that `jitney.cuda` can be tested without a GPU.

It checks the arguments of every call, runs work only when something waits for it, and interprets PTX. It follows
NVIDIA's documentation, and shows nothing about how a real driver or a real GPU behaves.
"""

import ctypes
import subprocess
from pathlib import Path

from mock_cuda.driver import Driver

#: The library calls its handler until the process ends.
_DRIVERS = []


def build(folder):
    """Gives a library for `dlopen`, and the Driver that answers its calls."""
    names = [name for name in vars(Driver) if name.startswith("cu")]
    source, library = Path(folder, "driver.c"), Path(folder, "libmockcuda.so")
    entries = "".join(f"ENTRY({name}, {number})\n" for number, name in enumerate(names))
    source.write_text(Path(__file__).with_name("entries.inc").read_text() + entries)
    subprocess.run(["cc", "-shared", "-fPIC", "-o", library, source], check=True)
    driver = Driver()
    driver.handler = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int, ctypes.POINTER(ctypes.c_uint64))(
        lambda number, arguments: driver.answer(names[number], arguments)
    )
    ctypes.CDLL(library).set_handler(driver.handler)
    _DRIVERS.append(driver)
    return library, driver
