"""Moves people over a plan: the state, its schedule, and the kernels of both back ends."""

from gpucrowd.engine.engine import Engine

__all__ = ["Engine"]
