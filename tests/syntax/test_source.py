import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runa_core.rune.source import SourceDecodeError, SourceFile, decode_source
from runa_core.rune.syntax import parse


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


def test_decoding_keeps_the_mark_and_the_line_endings():
    assert decode_source(b"\xef\xbb\xbf\xc3\xa9\r\n") == "\ufeffé\r\n"


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("let".encode("utf-16"), "not UTF-16"),
        ("\ufefflet".encode("utf-16-be"), "byte 0xFE on line 1"),
        ("let".encode("utf-32"), "save it as UTF-8"),
        ("a\r\n// é".encode("latin-1"), "byte 0xE9 on line 2"),
    ],
)
def test_other_encodings_are_named(data, cause):
    with pytest.raises(SourceDecodeError, match=cause):
        decode_source(data)


def test_utf_16_without_a_mark_is_named_by_the_parser():
    text = decode_source("let a = 1;".encode("utf-16-le"))
    assert any("UTF-16" in error.message for error in parse(SourceFile("a.rn", text)).errors)
