"""Run files, checkpoints and exports. docs/run-file.md gives their layout."""
