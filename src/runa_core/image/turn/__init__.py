"""One turn: the data that describes it, the `ctx` through which it runs, and its replay."""
