"""Finds a scene's faults without running it."""

from gpucrowd.checking.checks import check

__all__ = ["check"]
