import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runa_core.rune.source import SourceDecodeError, SourceFile, Span, decode_source


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("", [""]),
        ("a\nb\n", ["a", "b", ""]),
        ("a\r\nb\rc\n\r", ["a", "b", "c", "", ""]),
        ("\ufeffa\nb", ["a", "b"]),
        ("a\x0c\x85\u2028b", ["a\x0c\x85\u2028b"]),
    ],
)
def test_lines(text, lines):
    source = SourceFile("a", text)
    assert [source.line_text(line) for line in range(source.line_count)] == lines


@pytest.mark.parametrize(("encoding", "column"), [("utf-32", 2), ("utf-16", 3), ("utf-8", 6)])
def test_columns_count_units(encoding, column):
    source = SourceFile("a", "\ufeffé😀x\r\né😀x")
    assert source.position(3, encoding) == (0, column)
    assert source.position(8, encoding) == (1, column)
    assert source.offset(1, column, encoding) == 8


@pytest.mark.parametrize(
    ("line", "column", "offset"), [(0, 99, 2), (0, 2, 1), (0, -1, 0), (9, 0, 5), (-1, 0, 0)]
)
def test_positions_outside_the_text_are_clamped(line, column, offset):
    assert SourceFile("a", "a😀\r\nb").offset(line, column, "utf-16") == offset


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.text("aé😀\n\ud800"), st.sampled_from(["utf-8", "utf-16", "utf-32"]))
def test_offsets_survive_a_round_trip(text, encoding):
    source = SourceFile("a", text)
    for offset in range(len(text) + 1):
        assert source.offset(*source.position(offset, encoding), encoding) == offset


def test_edits_keep_the_lines_right():
    chance, source = random.Random(0), SourceFile("a", "")
    for _ in range(3000):
        start = chance.randint(0, len(source.text))
        end = min(start + chance.randrange(len(source.text) // 8 + 1), len(source.text))
        added = "".join(chance.choices("a\r\n\ufeff", k=chance.randrange(4)))
        fresh = SourceFile("a", source.text[:start] + added + source.text[end:])
        source = source.edited(Span(start, end), added)
        assert (source.text, source.line_starts) == (fresh.text, fresh.line_starts)
        offsets = range(len(fresh.text) + 1)
        assert [*map(source.position, offsets)] == [*map(fresh.position, offsets)]


def test_decoding_keeps_the_mark_and_the_line_endings():
    assert decode_source(b"\xef\xbb\xbf\xc3\xa9\r\n") == "\ufeffé\r\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("let".encode("utf-16"), "is UTF-16"),
        ("\ufefflet".encode("utf-16-be"), "is UTF-16"),
        ("let".encode("utf-16-le"), "UTF-16 or binary"),
        ("let".encode("utf-32"), "is UTF-32"),
        ("a\r\n// é".encode("latin-1"), "byte 0xE9 on line 2"),
    ],
)
def test_other_encodings_are_named(data, cause):
    with pytest.raises(SourceDecodeError, match=cause):
        decode_source(data)
