"""What the checker and the editor know about actors: their hooks, states and messages."""
