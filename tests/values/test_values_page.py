"""docs/values.md is true."""

import re
from pathlib import Path

import pytest

import runa_ws
from runa_core.values import Struct, Tuple, Variant, dump_natural, from_python, parse_natural
from runa_core.values.codecs import MARKERS
from tests.support.images import deliver, image_of, refused, spawn, start, state
from tests.support.values import assert_identical

PAGE = (Path(__file__).parents[2] / "docs" / "values.md").read_text(encoding="utf-8")
STOCK, SHELF, NEW_SHELF = re.findall(r"```rune\n(.*?)```", PAGE, re.DOTALL)
ROWS = re.findall(r"^\| `([^|]+)` \| `([^|]+)` \| `([^|]+)` \|$", PAGE, re.MULTILINE)
ITEMS = "use std::collections::*; struct Point { x } enum Shape { Dot, Circle(r) }"


@pytest.mark.parametrize(("rune", "natural", "python"), ROWS)
def test_a_row_is_one_value_in_three_forms(rune, natural, python):
    value = eval(python, {name: getattr(runa_ws, name) for name in runa_ws.__all__})
    assert dump_natural(from_python(value)) == natural
    image = image_of()
    actor = start(image, f"assert_eq!(msg, {rune}); ctx.state = {rune};", ITEMS)
    image.mail.send(actor, parse_natural(natural))
    image.settle()
    assert (actor.failure, type(state(actor)), state(actor)) == (None, type(value), value)


def test_it_lists_every_marker():
    assert set(re.findall(r'\| `\{"(\$\w+)"', PAGE)) == MARKERS


def test_its_numbers_are_taken_or_refused():
    taken, others = re.search(
        r"given, as with (.*?`)\. (.*?) are refused", PAGE, re.DOTALL
    ).groups()
    for text in re.findall("`(.*?)`", taken):
        assert_identical(parse_natural(text), float(text))
    for text in re.findall("`(.*?)`", others):
        with refused("invalid_value"):
            parse_natural(text)


def test_its_upgrade_converts_the_state_once():
    image = image_of(shelf=SHELF, **{"lib/stock": STOCK})
    shelf, replies = spawn(image, "shelf"), []
    deliver(image, shelf, Variant("Command::Add", {"name": "tea", "price": 2.5}))
    for text in NEW_SHELF, NEW_SHELF.replace("EUR", "USD"):
        image.sources.save("shelf", text)
        image.code.reload(shelf)
        image.mail.ask(shelf, from_python(Variant("Command::Total")), replies.append)
        assert image.settle()
    assert [ask.reply for ask in replies] == [from_python(Tuple([2.5, "EUR"]))] * 2
    assert state(shelf) == Struct("Shelf", {"prices": {"tea": 2.5}, "currency": "EUR"})
