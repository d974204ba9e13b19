"""Foresees where people will queue, and which ways a setting keeps them from, with no run."""

LONG_WAIT = 30.0  # s; a way is missed only by someone who waits this long elsewhere
