"""Classic races. Each file has one, and a constant that mends it."""

import json
from pathlib import Path

import pytest

RACES = sorted(Path(__file__).with_name("races").glob("*.rn"))
each_race = pytest.mark.parametrize("race", RACES, ids=[race.stem for race in RACES])


def result(runa_test, race, text, *arguments):
    _, output = runa_test({race.name: text}, "--format", "json", *arguments)
    (test,) = json.loads(output)["tests"]
    return test


@each_race
def test_the_search_finds_it_and_its_token_repeats_it(runa_test, race):
    text = race.read_text(encoding="utf-8")
    assert result(runa_test, race, text, "--explore", "1")["status"] == "passed"
    found = result(runa_test, race, text, "--explore", "1000")
    assert found["status"] == "failed"
    again = result(runa_test, race, text, "--replay", found["replay"])
    assert again["failure"]["message"] == found["failure"]["message"]
    assert found["failure"]["report"].startswith(again["failure"]["report"])


@each_race
def test_its_mended_twin_passes(runa_test, race):
    text = race.read_text(encoding="utf-8").replace("MENDED = false", "MENDED = true")
    assert result(runa_test, race, text, "--explore", "150")["status"] == "passed"
