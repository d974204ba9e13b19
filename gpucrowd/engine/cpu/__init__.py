"""The numba back end. Its files are the twins of those of the same names in `kernels/`."""
