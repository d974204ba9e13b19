"""Fruin's levels of service (Pedestrian Planning and Design, 1971)."""

# The least area for each person at the levels A to E, in square feet. With less it is F.
_AREAS = {
    "walkways": (35, 25, 15, 10, 5),
    "stairs": (20, 15, 10, 7, 4),
    "queues": (13, 10, 7, 3, 2),
}
# The people/m² at which the levels B to F begin, in the order of the records' FRUIN_ numbers.
FRUIN = {scale: tuple(1 / (area * 0.3048**2) for area in areas) for scale, areas in _AREAS.items()}
