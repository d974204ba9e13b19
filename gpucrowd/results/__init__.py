"""What a run leaves behind: its file, and the figures and reports that are made from it."""
