"""Finding the name that a misspelt one was meant to be."""

from collections.abc import Callable, Iterable

MAX_SUGGESTED_LENGTH = 64
"""Longer names get no suggestion."""


def closest(name: str, candidates: Iterable[str]) -> str | None:
    """The first of the nearest candidates, if it is within one edit for each three characters."""
    if len(name) > MAX_SUGGESTED_LENGTH:
        return None
    wanted = name.lower()
    letters, distance_to = set(wanted), _distance_from(wanted)
    best, limit = None, max(len(name), 3) // 3 if len(name) > 1 else 0
    for candidate in sorted(candidates, key=lambda c: c[:1].isupper() != name[:1].isupper()):
        if candidate == name or abs(len(candidate) - len(name)) > limit:
            continue
        lowered = candidate.lower()
        if len(letters.difference(lowered)) > limit:
            continue
        if (distance := distance_to(lowered)) <= limit:
            best, limit = candidate, distance - 1
    return best


def closest_path(path: str, candidates: Iterable[str]) -> str | None:
    """As `closest`; or else a path to a file of that name, or nearly, in another folder."""
    paths, name = list(candidates), path.rpartition("/")[2]
    by_name = {other.rpartition("/")[2]: other for other in reversed(paths) if other != path}
    return closest(path, paths) or by_name.get(name) or by_name.get(closest(name, by_name) or "")


def _distance_from(word: str) -> Callable[[str], int]:
    """Insertions, deletions, replacements and swaps of neighbours each count as one.

    This is Hyyrö's method: a column of the usual table is kept as the bits of two integers, which
    say where it rises and where it falls.
    """
    places: dict[str, int] = {}
    for index, letter in enumerate(word):
        places[letter] = places.get(letter, 0) | 1 << index
    column = (1 << len(word)) - 1

    def distance(other: str) -> int:
        rises, falls, free, matched_before = column, 0, 0, 0
        for letter in other:
            matched = places.get(letter, 0)
            swapped = (~free & matched) << 1 & matched_before
            free = ((matched & rises) + rises ^ rises) | matched | falls | swapped
            grows, shrinks = (falls | ~(free | rises)) << 1 | 1, (free & rises) << 1
            rises, falls = (shrinks | ~(free | grows)) & column, free & grows & column
            matched_before = matched
        return len(other) + rises.bit_count() - falls.bit_count()

    return distance
