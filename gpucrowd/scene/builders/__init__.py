"""Builds the parts of a `Scene` from its validated tables, and refuses those that do not fit.

`plan.py` builds the plan, with one module for each kind of element. `crowds.py` and `phases.py`
then resolve the people's tables against that plan.
"""
