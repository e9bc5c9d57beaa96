"""The core of Runa: the Rune language, the actor image and its debugger."""

__version__ = "0.1.0"
