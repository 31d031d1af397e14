"""Jitney: a JIT compiler for numerical Python."""
