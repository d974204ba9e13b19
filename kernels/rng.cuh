// Random numbers without a state. The twin of gpucrowd/engine/cpu/rng.py.

// The finaliser of MurmurHash3.
INLINE unsigned scramble(unsigned bits) {
    bits = (bits ^ bits >> 16) * 0x85EBCA6Bu;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35u;
    return bits ^ bits >> 16;
}

// A random number in [0, 1), hashed from its arguments. It depends on no slot, thread or other run,
// so a seed always gives the same numbers.
INLINE float uniform(unsigned seed, unsigned person, unsigned step) {
    return float(scramble(scramble(seed + person) + step) >> 8) * (1.0f / (1 << 24));
}
