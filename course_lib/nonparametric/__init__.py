"""Models whose number of parameters grows with the data."""
