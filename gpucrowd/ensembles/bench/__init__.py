"""`gpucrowd bench`: the same crowds, timed on each back end."""
