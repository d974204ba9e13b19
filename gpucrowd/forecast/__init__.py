"""Foresees where people will queue, and which ways a setting keeps them from, with no run."""

LONG_WAIT = 30.0  # s; a way is missed only by someone who waits this long elsewhere
MOST_FORESEEN = 20_000  # people; with more, `run` leaves the search for unused ways to the report
