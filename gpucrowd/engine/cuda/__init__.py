"""The engine on a GPU. Its kernels are in `kernels/`."""
