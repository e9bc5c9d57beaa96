"""Noticing a misspelt argument of `launch` or `attach`.

Editors add keys of their own, so an unknown one cannot be refused.
"""

from collections.abc import Iterator

from runa_dap.arguments import Arguments

_SHARED = ("cwd", "stopAll", "freezeClock")
ARGUMENT_NAMES = {
    "launch": (
        "program",
        "state",
        "messages",
        "root",
        "host",
        "listen",
        "stopOnEntry",
        "noDebug",
        *_SHARED,
    ),
    "attach": ("address", "actorRef", "scope", *_SHARED),
}

# What every configuration has, which is quicker to know than to compare.
_OF_EDITORS = ("type", "request", "name")
_LEAST_LIKENESS = 0.75
_LONGEST_COMPARED = 20


def misspellings(request: str, arguments: Arguments) -> Iterator[str]:
    """At most one warning for each argument that was not given."""
    known = ARGUMENT_NAMES[request]
    unknown = {
        key.lower(): key
        for key in arguments.fields
        if key not in (*known, *_OF_EDITORS) and len(key) <= _LONGEST_COMPARED and key.isprintable()
    }
    if not unknown:
        return
    from difflib import get_close_matches

    for name in known:
        if name not in arguments.fields:
            for close in get_close_matches(name.lower(), unknown, 1, _LEAST_LIKENESS):
                yield f"`{request}` has no argument `{unknown[close]}`; did you mean `{name}`?"
