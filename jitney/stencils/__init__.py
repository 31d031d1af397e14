"""`stencil`, at the path that it has in Numba."""
