"""Stopping actors and moving them: pins, steps, and journeys through the past."""
