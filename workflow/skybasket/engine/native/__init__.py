"""Turns kernels into machine code, keeps it, and calls it. Only the process that compiles imports numba."""
