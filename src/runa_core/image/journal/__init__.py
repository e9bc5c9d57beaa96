"""What the image remembers of its past: turns, failures, events and dead letters."""
