"""What is there for speed gives the answers of the plain way."""

import random
from functools import cache
from itertools import product

from runa_core.rune.analysis.globs import GlobIndex
from runa_core.rune.analysis.suggest import _distance_from
from tests.support.marked import analyzed

MODULES = ["a", "b", "c", "d", "a::inner", "b::inner"]


def tangle(chance):
    """Modules that import from each other, in cycles too, and disagree on what a name means."""

    def contents(*inner):
        def visibility():
            return chance.choice(["", "", "pub ", "pub ", "pub(super) "])

        sources = [*(f"crate::{module}" for module in MODULES), "crate", "crate::E", "Option", "d"]
        lines = [
            f"{visibility()}use {chance.choice(sources)}::*;" for _ in range(chance.randrange(8))
        ]
        lines += [f"{visibility()}fn {name}() {{}}" for name in "wxyz" if chance.random() < 0.15]
        lines += [f"pub mod {name} {{ {contents()} }}" for name in inner]
        lines.append(f"fn test() {{ w; x; y; V; made; Some; crate::{chance.choice(MODULES)}::z }}")
        return "\n".join(lines)

    modules = "".join(f"pub mod {name} {{ {contents('inner')} }}\n" for name in "abcd")
    return f"pub enum E {{ V }} impl E {{ pub fn made() {{}} }}\n{modules}{contents()}"


def resolution(text):
    analysis = analyzed(text)
    targets = {node.span: target.path for node, target in analysis.targets.items()}
    return targets, [(found.span, found.message) for found in analysis.diagnostics]


def test_the_index_of_globs_misses_none(monkeypatch):
    texts = [tangle(random.Random(seed)) for seed in range(60)]
    indexed = [resolution(text) for text in texts]
    monkeypatch.setattr(GlobIndex, "candidates", lambda _self, scope, *_more: scope.globs)
    assert indexed == [resolution(text) for text in texts]


@cache
def edits_between(left, right):
    if not (left and right):
        return len(left + right)
    ways = [
        edits_between(left[1:], right) + 1,
        edits_between(left, right[1:]) + 1,
        edits_between(left[1:], right[1:]) + (left[0] != right[0]),
    ]
    if len(left) > 1 and left[:2] == right[:2][::-1]:
        ways.append(edits_between(left[2:], right[2:]) + 1)
    return min(ways)


def test_the_distance_between_words():
    words = ["".join(letters) for size in range(5) for letters in product("abc", repeat=size)]
    for left in words:
        distance_to = _distance_from(left)
        assert [*map(distance_to, words)] == [edits_between(left, right) for right in words]


def test_a_long_list_of_missing_fields_is_cut():
    fields = ", ".join(f"f{number}" for number in range(30))
    (error,) = analyzed(f"struct S {{ {fields} }} S {{ f0: 1 }}").errors
    assert error.message.startswith("`S` is missing 29 fields: `f1`, ")
    assert error.message.endswith("`f20`, ...")
