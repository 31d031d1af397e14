"""Where programs that were written for Numba look for the driver's errors and the class of device arrays."""
