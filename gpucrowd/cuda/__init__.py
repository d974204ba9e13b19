"""A thin layer over CuPy, under the kernels of `grouping` and `engine`."""
