"""Commands that make many runs: studies, validation and benchmarks."""
