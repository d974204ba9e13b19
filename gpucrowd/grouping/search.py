"""What the PAM control loop and its two back ends share: the state, and the calls between them.

A *candidate* is a person who is not a medoid. A *move* opens a candidate (makes it a medoid),
closes a medoid, or swaps the two. Its *merit* is by how much it lowers the loss, which is the sum
of D from each person to their medoid. Many moves are made in each round. Two moves *clash* if one
would change the other's merit. Each move has a priority, its *ticket*, and of two that clash only
the one with the greater ticket is made. affinity.py defines D, R, affinity and closeness.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

NOBODY = -1
UNBOUNDED = 1 << 60

# The bits of a ticket are [is a swap: 1][merit: 39][scrambled index of the proposer: 23]. Without
# the scrambling, moves of equal merit, as on a lattice, would block each other in long chains.
PERSON_BITS = 23
PERSON_MASK = (1 << PERSON_BITS) - 1
MERIT_MASK = (1 << 39) - 1
SWAP_TICKET = 1 << 62
SCRAMBLE = 5184443
UNSCRAMBLE = pow(SCRAMBLE, -1, 1 << PERSON_BITS)

BEST_GAIN, LEAST_LOSS, MOVE_COUNT = range(3)  # the entries of State.totals


class State(NamedTuple):
    """The working arrays of the search. They have shape (n,), and are indexed as the graph is."""

    is_medoid: NDArray[np.int32]
    nearest: NDArray[np.int32]  # the medoid of highest affinity; NOBODY if all have none
    second: NDArray[np.int32]
    nearest_affinity: NDArray[np.int32]
    second_affinity: NDArray[np.int32]
    announced: NDArray[np.int32]  # second_affinity when `announce` last ran for this person
    # The radius within which this person could be one of a stranger's two nearest medoids.
    span: NDArray[np.int32]
    partner: NDArray[np.int32]  # the medoid whose swap with this candidate gains most
    stale: NDArray[np.int32]  # flag: the two nearest medoids have changed
    touched: NDArray[np.int32]  # flag: this medoid's removal loss has changed
    unscored: NDArray[np.int32]  # flag: gain, partner and swap_gain are out of date
    blocked: NDArray[np.int32]  # flag: this person's move has lost a clash
    gain: NDArray[np.int64]  # of opening this candidate
    swap_gain: NDArray[np.int64]  # of opening it and closing its partner
    removal_loss: NDArray[np.int64]  # of closing this medoid
    ticket: NDArray[np.int64]  # of the move that this person proposes; 0 for none
    attracted_by: NDArray[np.int64]  # the best ticket that would bring this person a nearer medoid
    closed_by: NDArray[np.int64]  # the best ticket that would close this medoid
    moves: NDArray[np.int64]  # (n, 3), in no order: opened or NOBODY, closed or NOBODY, merit
    totals: NDArray[np.int64]  # (3,)


def blank_state(n: int, zeros: Callable[[Any, Any], Any]) -> State:
    """All zeros, in the memory that `zeros(shape, dtype)` gives."""
    small = [zeros(n, np.int32) for _ in range(12)]
    return State._make(small + [zeros(shape, np.int64) for shape in [n] * 6 + [(n, 3), 3]])


class Search(Protocol):
    """A set of medoids on one back end."""

    def toggle(self, people: NDArray[np.int32]) -> None:
        """Open or close each of these, and find the two nearest medoids of whoever it affects."""

    def propose(self, price: int) -> NDArray[np.int64]:
        """Return moves that do not clash, as rows of `State.moves`.

        They are swaps that gain, openings that gain more than the price, and closings that lose
        less than the price. With a price of NOBODY, an opening must gain more than the cheapest
        closing loses, and a closing must lose less than the best opening gains.
        """

    def nearest(self) -> NDArray[np.int32]:
        """Return `State.nearest`."""
