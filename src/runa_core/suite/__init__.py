"""Tests on disk: finding them, and running them with real time, host functions and processes."""
