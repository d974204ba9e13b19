"""What a run assumed, in words and tables. `section.py` puts the parts together."""
