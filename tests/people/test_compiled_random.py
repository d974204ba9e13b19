"""Random numbers in compiled code."""

import numba
import numpy as np

from gpucrowd.people.compiled_random import handle_of, uniform


def test_compiled_code_draws_the_generators_own_numbers_and_advances_it():
    random = np.random.default_rng(7)
    two = numba.njit(lambda draws: (uniform(draws), uniform(draws)))(handle_of(random))
    assert [*two, random.random()] == np.random.default_rng(7).random(3).tolist()
