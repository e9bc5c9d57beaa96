"""A served bank loses and doubles nothing, whenever it is killed."""

import os

import pytest

from tests.support.bank import survive_kills

KILLS = int(os.environ.get("KILLS", "100"))


def test_the_bank_survives_a_few_kills(tmp_path):
    assert survive_kills(tmp_path, kills=4)["transfers"] > 0


@pytest.mark.slow
@pytest.mark.timeout(9 * KILLS)
def test_the_bank_survives_many_kills(tmp_path):
    tally = survive_kills(tmp_path, kills=KILLS, seed=1)
    print(dict(tally))
    kinds = ["retries", "repeated calls", "resent dead letters", "reloads", "backups"]
    assert all(tally[kind] for kind in [*kinds, "failed writes", "full disks"]), tally
