"""Looking for a run that fails, and making it small."""
