"""The range within which the fuel stays, so that generated code can look up `fuel - price`.

Subtracting allocates an integer each time, which is 4% of a program's time.
"""

from functools import cache

MAX_FUEL = 4_000
"""The most that is handed out at a time; a larger budget is spent in parts."""
LEAST_FUEL = -1_000
"""A greater debt is kept on the invocation's books."""
HIGHEST_PRICE = 64
"""Between two safepoints, code may pay or get back this much without looking at the fuel."""

_SLACK = 2 * HIGHEST_PRICE
_AMOUNTS = [*range(MAX_FUEL + _SLACK), *range(LEAST_FUEL - 2 * _SLACK, 0)]


@cache
def after_paying(price: int) -> list[int]:
    """By the fuel before. A negative one counts from the end, as Python's indexes do."""
    return _AMOUNTS[-price:] + _AMOUNTS[:-price]
