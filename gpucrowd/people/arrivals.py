"""The times at which a source's people arrive. A party is a group or a person alone."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from gpucrowd.limits import check_limit
from gpucrowd.people.cohort import Cohort
from gpucrowd.people.companions import arriving_parties
from gpucrowd.people.population import Population
from gpucrowd.scene.spec import SourceSpec
from gpucrowd.scene.spec.fields import LAST_TIME
from gpucrowd.scene.spec.timetables import times_of, total_of


def schedule(people: Population, cohort: Cohort) -> None:
    """Set the parties of a source and their arrival times, in rising order.

    All members of a party arrive at the same time.
    """
    spec, random = cohort.crowd.spec, cohort.random("arrivals")
    rows = spec.timetable or [(0.0, spec.count)]
    parties = list(arriving_parties(cohort, [count for _, count in rows]))
    with np.errstate(over="ignore"):  # a tiny rate overflows, and is refused below
        due = [t + _times(spec, own, random) for (t, _), own in zip(rows, parties, strict=True)]
    times, sizes = spec.starts_at + np.concatenate(due), np.concatenate(parties)
    if len(rows) > 1:  # a timetable's batch may begin before the previous one has ended
        order = np.argsort(times, kind="stable")
        times, sizes = times[order], sizes[order]
    last = times.max(initial=0)
    check_limit(cohort.crowd.where, last, int(LAST_TIME), "s until its last person comes")
    first = np.cumsum(sizes) - sizes
    cohort.party = np.repeat(np.where(sizes > 1, first, -1), sizes).astype(np.int32)
    people.arrival[cohort.rows] = np.repeat(times, sizes)
    people.group[cohort.rows] = cohort.rows.start + np.repeat(first, sizes)


def _times(spec: SourceSpec, sizes: NDArray[np.int64], random: Generator) -> NDArray[np.float64]:
    """When parties of these sizes arrive, from the start of the source or of their batch."""
    if spec.rate is None or not len(sizes):
        return np.zeros(len(sizes))
    total = total_of(spec.rate) if isinstance(spec.rate, list) else np.inf
    # `ahead` is how many people the rate has brought when each party comes.
    if spec.arrivals == "even":
        ahead = (np.cumsum(sizes) - sizes) * (min(total / sizes.sum(), 1.0))
    elif total < np.inf:  # a Poisson process, given its number of parties
        ahead = np.sort(random.uniform(0, total, len(sizes)))
    else:
        ahead = np.cumsum(random.exponential(sizes.mean(), len(sizes)))
    return times_of(spec.rate, ahead) if isinstance(spec.rate, list) else ahead / spec.rate
