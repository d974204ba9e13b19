"""Whether two back ends did the same work."""

from typing import Any

import numpy as np

from gpucrowd.ensembles.bench.case import Trace

# The back ends round differently, which now and then sends somebody round the other side of a
# neighbour. So only a SHARE of the people must be within the TOLERANCE.
TOLERANCE = 0.01  # m, after about a second
SHARE = 0.95


def compare(one: Trace, other: Trace) -> dict[str, Any]:
    """How far two traces agree. Someone who has left on both back ends counts as agreeing."""
    near = np.linalg.norm(one.position - other.position, axis=1) <= TOLERANCE
    left = np.isnan(one.position[:, 0]) & np.isnan(other.position[:, 0])
    close, same_groups = float(np.mean(near | left)), one.groups == other.groups
    return {"same_groups": same_groups, "close": close, "agree": same_groups and close >= SHARE}
