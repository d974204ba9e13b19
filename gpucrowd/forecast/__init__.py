"""Forecasts, without a run, where people will queue and which ways a setting leaves unused."""

LONG_WAIT = 30.0  # s; an unused way is reported only if someone waits this long elsewhere
MOST_FORESEEN = 20_000  # people; with more, `run` leaves the search for unused ways to the report
