"""Random numbers without a state. The twin of kernels/rng.cuh."""

import numpy as np
from numpy import float32 as f32
from numpy import uint32 as u32

from gpucrowd.jit import inline


@inline
def scramble(bits: u32) -> u32:
    """The finaliser of MurmurHash3."""
    bits = u32(u32(bits ^ bits >> u32(16)) * u32(0x85EBCA6B))
    bits = u32(u32(bits ^ bits >> u32(13)) * u32(0xC2B2AE35))
    return u32(bits ^ bits >> u32(16))


@inline
def uniform(seed: int, person: int, step: int) -> f32:
    """A random number in [0, 1), hashed from its arguments.

    It depends on no slot, thread or other run, so a seed always gives the same numbers.
    """
    bits = scramble(u32(scramble(u32(seed + person)) + np.int64(step)))
    return f32(bits >> u32(8)) * f32(2**-24)
