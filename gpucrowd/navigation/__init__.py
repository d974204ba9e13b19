"""From a plan to what the kernels need: a grid, indexed walls, and the ways between its regions."""

from gpucrowd.navigation.navigation import Navigation

__all__ = ["Navigation"]
