"""Actors, and the parts that keep their names, mail, waits and lives."""
