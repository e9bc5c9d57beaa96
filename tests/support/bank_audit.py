"""Checking a stored bank against what its server had promised."""

from collections import Counter
from copy import deepcopy

from attrs import Factory, define

from runa_core.image import HostFunction, HostModule
from runa_core.store import Store
from runa_core.values import to_python
from runa_ws import (
    NONE,
    U64,
    Char,
    Err,
    HashMap,
    HashSet,
    Ok,
    Range,
    Some,
    Struct,
    Tuple,
    Variant,
    VecDeque,
)  # fmt: skip

ACCOUNTS = ["a0", "a1", "a2", "a3"]
OPENING_BALANCE = 1000
RESTLESS = -1
"""The id of transfers that go on for ever, so that every kill finds commits in progress."""


@define
class Promises:
    acknowledged: set = Factory(set)
    answered: set = Factory(set)
    editions: set = Factory(set)

    def copy(self):
        return deepcopy(self)


def receipt(number, maker):
    """What `receipt` in account.rn makes."""
    scalars = [None, True, U64(3), number / 4, Char("é"), f"#{number}", b"\x00\xff", maker]
    stamps = [Variant("Stamp::Paid", [number]), Variant("Stamp::Void")]
    rest = {
        "scalars": Tuple(scalars),
        "tables": [HashMap({number: NONE}), HashSet([number])],
        "choices": [Some(number), Ok(number), Err(number), *stamps],
        "queue": VecDeque([Range(0, number, inclusive=True)]),
    }
    return Struct("Receipt", {"id": number, "rest": rest})


def audit(root, promises):
    store = Store.open(root, persist=True)
    image = store.load_image(
        host_modules=[HostModule("outside", [HostFunction("note", tuple("abc"))])]
    )
    store.close()
    actors = [image.actor(name) for name in ACCOUNTS]
    assert [actor.failure for actor in actors] == [None] * len(ACCOUNTS)
    books = [to_python(actor.state) for actor in actors]
    messages = [each for actor in actors for each in [actor.reserved, *actor.queued] if each]
    messages += [message for _, message in image.parts.post.timers.values()]
    messages += [letter.message for letter in image.dead_letters if letter.message.kind != "reply"]
    waiting = [to_python(message.value) for message in messages]

    def done(op):
        return Counter(number for book in books for number in book[op])

    def sent(op):
        return done(op) + Counter(each["id"] for each in waiting if each["op"] == op)

    total = sum(book["balance"] for book in books) + sum(each.get("amount", 0) for each in waiting)
    assert total == OPENING_BALANCE * len(ACCOUNTS)
    assert promises.acknowledged <= set(sent("transfer")), "an acknowledged transfer was lost"
    assert promises.answered <= set(done("transfer")), "a reply left before its commit was stored"
    assert set(sent("transfer").values()) <= {1}, "a transfer was applied twice"
    restless = Counter({RESTLESS: len(ACCOUNTS)})
    assert sent("deposit") == done("transfer") + restless, "a deposit was lost or doubled"
    expected = Counter(number for number in done("transfer") if number % 6 == 0)
    assert sent("lost") == expected, "a dead letter was lost or doubled"

    receipts = [each for book in books for each in book["receipts"].values()]
    for found in receipts + [each["receipt"] for each in waiting if "receipt" in each]:
        maker = found.fields["rest"]["scalars"][-1]
        wanted = receipt(found.fields["id"], image.actor(maker).ref)
        assert repr(found.fields["rest"]["scalars"]) == repr(wanted.fields["rest"]["scalars"])
        assert found == wanted
    for actor, book in zip(actors, books, strict=True):
        coming = [actor.behavior] * bool(actor.upgrading_from) + list(actor.installs)
        editions = book["editions"] + [_edition(each) for each in coming]
        assert editions == sorted(set(editions)), "an upgrade ran twice, or out of order"
        assert promises.editions <= set(editions), "a reload was lost"


def _edition(behavior):
    return int(behavior.code.source.text.rpartition("EDITION = ")[2].partition(";")[0])
