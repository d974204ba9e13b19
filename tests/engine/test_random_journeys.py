"""In random buildings, everyone is accounted for at every step, and gets to safety."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.engine.audit import audit
from tests.engine.scenes import follow
from tests.engine.venues import random_venue

EXAMPLES = int(os.environ.get("GPUCROWD_EXAMPLES", "8"))
# Seeds of hard venues: busy ticket lanes, places that walls cut into, a pillar in line with a jamb.
CRAMPED = 2, 67, 102, 119, 271, 371, 387, 435, 490, 571, 769, 1161, 1456


def check(seed, backend, seconds):
    document = random_venue(seed)
    track = follow(document, backend, seed, seconds)
    audit(track, document)
    return track.result


@settings(max_examples=EXAMPLES)
@given(st.integers(0, 2**31))
def test_random_journeys_keep_the_rules(backend, seed):
    check(seed, backend, seconds=60 if backend == "cpu" else 30)


@pytest.mark.parametrize("seed", [*range(5, 20), *CRAMPED])
def test_random_journeys_come_to_an_end(seed):
    assert check(seed, "cpu", seconds=600).status == "finished"


@pytest.mark.parametrize("seed", [10, 12, 15])
def test_random_journeys_come_to_an_end_on_a_gpu(device, seed):
    assert check(seed, device, seconds=600).status == "finished"
