"""What a run's results come to: metrics, the verdict against the scene's limits, the report."""
