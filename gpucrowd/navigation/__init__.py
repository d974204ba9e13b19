"""From a plan to what the kernels need: a grid, indexed walls, and a route from everywhere."""

from gpucrowd.navigation.navigation import Navigation

__all__ = ["Navigation"]
