from hypothesis import given, settings

from runa_core.rune.source import SourceFile
from runa_core.rune.syntax import nodes as n
from runa_core.rune.syntax import parse
from runa_core.rune.syntax.reparse import Reparser
from tests.support.rune_text import PROGRAM, histories


def summary(parsed):
    return repr(parsed.tree), [node.span for node in n.walk(parsed.tree)], parsed.errors


@settings(derandomize=True, max_examples=150, deadline=None)
@given(histories())
def test_patching_gives_what_a_full_parse_gives(history):
    reparser = Reparser()
    for text in history:
        source = SourceFile("a.rn", text)
        assert summary(reparser.parse(source)) == summary(parse(source))


def test_an_edit_in_a_body_keeps_the_other_bodies():
    reparser = Reparser()
    before = reparser.parse(SourceFile("a.rn", PROGRAM)).tree.statements[-1].body
    for edit in ("r * r + 1", "r * r +", "r * r"):
        edited = SourceFile("a.rn", PROGRAM.replace("r * r", edit))
        assert reparser.parse(edited).tree.statements[-1].body is before
