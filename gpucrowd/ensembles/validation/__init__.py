"""Experiments and guideline tests, run through the public engine."""
