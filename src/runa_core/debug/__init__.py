"""The debugger: sessions, breakpoints, stepping, variables and replay over one target.

`model` holds what clients send and see, and `debugger.Debugger` is the way in. Each package uses
only those before it: `expressions`, `breakpoints`, `history`, `control`, `inspect`. Nothing is
imported here, so that a client which needs only the types does not load the engine.
"""
