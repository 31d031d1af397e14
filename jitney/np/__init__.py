"""The modules that Numba keeps under `numba.np`."""
