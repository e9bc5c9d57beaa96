"""Rune expressions typed into the debugger, and the text of their values."""
