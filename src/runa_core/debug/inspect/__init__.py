"""What a client sees at a stop, and may change there: frames, scopes and variables."""
