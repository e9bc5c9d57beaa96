"""A project's Rune files: where they are, which load which, and what is wrong with them.

The commands and the language server share this package. It runs none of the project's code.
"""
