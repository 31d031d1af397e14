"""Modules that programs written for Numba import from `numba.core`."""
