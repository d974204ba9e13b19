"""Turns a run's result into metrics, a verdict against the scene's limits, and a report.

A run's *figures* are the dict that `report --json` prints, whose keys docs/metrics.md lists.
`metrics.py` works them out, `report.py` adds the verdict and the warnings, and `run_page.py` makes
the page. The pages of `study` and `verify` are built from the same `page.py`, `pictures.py`,
`tables.py` and `templates/`.
"""
