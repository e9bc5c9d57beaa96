"""The past: turns from the journal, run again up to any moment."""
