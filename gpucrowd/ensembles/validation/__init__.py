"""`gpucrowd verify`: experiments and guideline tests, run on the same engine as a user's scene.

A *case* is a function in `cases/`. It gets a `Context`, through which it runs its scenes, and
returns `Findings`. A *trial* is one case with one preset. `suite.py` runs the trials and gathers
them in a `Verification`.
"""
