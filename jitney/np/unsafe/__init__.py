"""Helpers that libraries take from `numba.np.unsafe`. Here they are checked like any other code."""
