"""Breakpoints: what a client asks for, where that is in the code, and when it stops a turn."""
