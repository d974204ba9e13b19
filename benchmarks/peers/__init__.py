"""gpucrowd against other programs: `python -m benchmarks.peers`."""
