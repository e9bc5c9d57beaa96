"""Noticing a misspelt argument of `launch` or `attach`.

Editors add keys of their own, so an unknown one cannot be refused.
"""

from collections.abc import Iterator

import attrs

from runa_dap.framing import Json
from runa_dap.reading import wire_name

# What every configuration has, which is quicker to know than to compare.
_OF_EDITORS = ("type", "request", "name")
_LEAST_LIKENESS = 0.75
_LONGEST_COMPARED = 20


def misspellings(kind: type, given: Json) -> Iterator[str]:
    """At most one warning for each argument that was not given."""
    request, known = kind.__name__.lower(), [wire_name(field.name) for field in attrs.fields(kind)]
    unknown = {
        key.lower(): key
        for key in given
        if key not in (*known, *_OF_EDITORS) and len(key) <= _LONGEST_COMPARED and key.isprintable()
    }
    if not unknown:
        return
    from difflib import get_close_matches

    for name in known:
        if name not in given:
            for close in get_close_matches(name.lower(), unknown, 1, _LEAST_LIKENESS):
                yield f"`{request}` has no argument `{unknown[close]}`; did you mean `{name}`?"
