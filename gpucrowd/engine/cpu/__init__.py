"""The numba back end. Most of its files have a CUDA twin of the same name in `kernels/`.

engine/state.py defines the terms and the short names that the kernels use.
"""
