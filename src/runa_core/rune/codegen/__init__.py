"""From a resolved Rune program to a Python `ast`, which CPython compiles and runs.

`program` is the way in. `emitter` writes one function, and the modules that it dispatches to each
lower one family of syntax. `specialising`, `recipes`, `fusion` and `fuel` are the optimiser:
with it off, the code gives the same results and counts the same instructions.
"""
