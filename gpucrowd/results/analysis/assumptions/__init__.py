"""What a run took for granted, in words and tables. `section.py` puts the parts together."""

from gpucrowd.results.analysis.assumptions.drawn import drawn_crowds

__all__ = ["drawn_crowds"]
