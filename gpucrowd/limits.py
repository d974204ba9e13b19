"""The largest inputs that gpucrowd takes. A larger one is refused before memory is allocated."""

from gpucrowd.errors import InputError

MAX_PEOPLE = 5_000_000
MAX_RELATIONS = 50_000_000
MAX_EXTENT = 8_000  # m across; at 4 km from the local origin, float32 resolves 0.25 mm
MAX_AREA = 2_000_000  # m² of walkable area, over all floors
MAX_VERTICES = 1_000_000  # in one file or shape, and in the whole plan
MAX_FLOORS = 4_000  # levels, stairs, ramps, escalators and lifts together
MAX_EXITS = 1_000
MAX_DOORS = 10_000
MAX_LINES = 1_000
MAX_LINE_RECORDS = 200_000_000  # people times measuring lines
MAX_PATHS = 100_000_000  # the triangles of each region of the plan times its ways, summed
MAX_LINKS = 200_000_000  # the ways into each region times those out of it, summed
MAX_COSTS = 500_000_000  # in the cost table: inner ways times goals times kinds of person
MAX_ZONES = 10_000
MAX_PLACES = 1_000
MAX_REFUGES = 1_000
MAX_LIFTS = 200
MAX_LANDINGS = 10_000  # the doors of all lifts
MAX_LEGS = 50_000_000  # the alternatives of all stages, over all parties' journeys
MAX_STAGES = 100  # of a journey
MAX_ALTERNATIVES = 1_000  # at one stage
MAX_TIMETABLE_ROWS = 10_000  # of a source's timetable, or of its rates
MAX_CROWDS = 10_000  # crowds and sources together
MAX_RUNS = 100_000  # in a study, over all its variants
MAX_FILE_BYTES = 1_000_000_000
MAX_PLAN_BYTES = 200_000_000  # a scene or a plan file, which takes many times its size to parse


def check_limit(where: str, amount: float, limit: int, what: str) -> None:
    """Refuses an amount past its limit, as in `hall.toml: 1,200 exits; the limit is 1,000`."""
    if amount > limit:
        raise InputError(f"{where}: {amount:,.0f} {what}; the limit is {limit:,}")
