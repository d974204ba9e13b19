"""Pockets: the parts of a plan that have no way out, and in which no generated person stands."""

from gpucrowd.pockets.crowds import Pockets, pockets_of

__all__ = ["Pockets", "pockets_of"]
