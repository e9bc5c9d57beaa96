"""Drafts, commits and stored patches, against a model that copies everything."""

import json
import random

import pytest

from runa_core.rune.vm.errors import RuneError
from runa_core.rune.vm.values import ABSENT, Obj, Str, Vec
from runa_core.values import from_python, to_python
from runa_core.values.drafts import thaw
from runa_core.values.freezing import Freezer
from runa_core.values.stored import ValueReader, ValueWriter


class Text:
    """A mutable string, as Rune's are."""

    def __init__(self, text):
        self.text = text


def modelled(plain):
    if isinstance(plain, dict):
        return {key: modelled(item) for key, item in plain.items()}
    if isinstance(plain, list):
        return [modelled(item) for item in plain]
    return Text(plain) if isinstance(plain, str) else plain


def committed(model):
    if isinstance(model, dict):
        return {key: committed(item) for key, item in model.items()}
    if isinstance(model, list):
        return [committed(item) for item in model]
    return model.text if isinstance(model, Text) else model


def alike(left, right):
    """In the order of keys too, and with `true` unlike `1`."""
    return json.dumps(left) == json.dumps(right)


def generate(rng, levels):
    if levels == 0 or rng.random() < 0.3:
        return rng.choice([None, True, 0, 1, 2**40, "", "text", "é" * 200])
    wide = levels > 1 and rng.random() < 0.3
    count = rng.randrange(60, 300) if wide else rng.randrange(4)
    items = [generate(rng, int(rng.random() < 0.1) if wide else levels - 1) for _ in range(count)]
    return items if rng.random() < 0.5 else {f"k{at}": item for at, item in enumerate(items)}


def wander(rng, draft, model):
    """Some container in both, and the model's containers on the way there."""
    trail = [model]
    while model and rng.random() < 0.6:
        key = rng.choice(list(model)) if isinstance(model, dict) else rng.randrange(len(model))
        child = draft.lookup(key) if isinstance(model, dict) else draft.at(key)
        if isinstance(child, Str) and rng.random() < 0.3:
            child.append("!")
            model[key].text += "!"
        if not isinstance(child, Obj | Vec):
            break
        draft, model = child, model[key]
        trail.append(model)
    return draft, model, trail


def reaches(model, target):
    children = model.values() if isinstance(model, dict) else model
    return model is target or any(
        reaches(child, target) for child in children if isinstance(child, dict | list)
    )


def change(rng, root, root_model):
    draft, model, _ = wander(rng, root, root_model)
    value, value_model, _ = wander(rng, root, root_model)
    if rng.random() < 0.7 or reaches(value_model, model):
        plain = generate(rng, 2)
        value, value_model = thaw(from_python(plain)), modelled(plain)
    assert draft.length() == len(model)
    change_one = change_record if isinstance(model, dict) else change_array
    change_one(rng, draft, model, value, value_model)


def change_record(rng, draft, model, value, value_model):
    key, action = f"k{rng.randrange(len(model) + 3)}", rng.randrange(12)
    assert draft.has(key) == (key in model)
    if action < 3:
        assert (draft.remove(key) is ABSENT) == (model.pop(key, ABSENT) is ABSENT)
    if 1 < action < 8:
        draft.put(key, value)
        model[key] = value_model
    elif action == 8:
        assert list(draft.entries) == list(model)
    elif action == 9:
        assert [key for key, _ in draft.parts()] == list(model)
    elif action == 10:
        for key in rng.sample(list(model), len(model) * 4 // 5):
            draft.remove(key)
            del model[key]
    elif action == 11:
        for _ in range(rng.randrange(200)):
            key = f"new{rng.randrange(10_000)}"
            draft.put(key, 7)
            model[key] = 7


def change_array(rng, draft, model, value, value_model):
    at, action = rng.randrange(len(model) + 1), rng.randrange(9)
    if action == 0:
        draft.push(value)
        model.append(value_model)
    elif action == 1:
        draft.insert(at, value)
        model.insert(at, value_model)
    elif action == 2:
        assert (draft.pop() is ABSENT) == (not model)
        del model[-1:]
    elif action == 3:
        assert len(draft.items) == len(model)
    elif action == 4:
        for item, expected in zip(draft.each(0), model, strict=True):
            assert isinstance(expected, dict | list | Text) or item == expected
    elif action == 5:
        for number in range(rng.randrange(200)):
            draft.push(number)
            model.append(number)
    elif action == 6 and at < len(model):
        draft.put(at, value)
        model[at] = value_model
    else:
        for _ in range(min(rng.choice([1, 100]), len(model) - at)):
            draft.remove(at)
            del model[at]


@pytest.mark.parametrize("seed", range(25))
def test_drafts_behave_like_deep_copies(seed):
    rng = random.Random(seed)
    plain = {"a": generate(rng, 3), "b": generate(rng, 3), "c": generate(rng, 2)}
    value, stored = from_python(plain), from_python(plain)
    for _ in range(25):
        draft, model = thaw(value), modelled(plain)
        for _ in range(rng.randrange(6)):
            change(rng, draft, model)
        new = Freezer().freeze(draft, "state", value)
        assert alike(to_python(value), plain), "a commit changed an old value"
        plain = committed(model)
        assert alike(to_python(new), plain)
        rebuilt = from_python(plain)
        assert (new.nodes, new.size) == (rebuilt.nodes, rebuilt.size)
        assert new.depth >= rebuilt.depth
        writer = ValueWriter()
        patch, table = json.loads(json.dumps([writer.write(new, value), writer.table]))
        stored = ValueReader(table).read(patch, stored)
        assert alike(to_python(stored), plain)
        assert stored.weight == rebuilt.weight
        value = new


def test_reading_everything_commits_the_very_same_value():
    value = from_python({"rows": [{"n": n, "s": f"row {n}"} for n in range(200)], "t": "text"})
    draft = thaw(value)
    assert [row.entries["n"] for row in draft.entries["rows"].items] == list(range(200))
    assert Freezer().freeze(draft, "state", value) is value


@pytest.mark.parametrize("wide", [list(range(10_000)), {str(n): n for n in range(10_000)}])
def test_changing_one_entry_shares_and_stores_only_that(wide):
    value = from_python({"wide": wide})
    draft = thaw(value)
    draft.lookup("wide").put(5000 if isinstance(wide, list) else "5000", -1)
    new = Freezer().freeze(draft, "state", value)
    pairs = zip(value["wide"].chunks, new["wide"].chunks, strict=True)
    assert sum(before is not after for before, after in pairs) == 1
    writer = ValueWriter()
    assert len(json.dumps([writer.write(new, value), writer.table])) < 150


def test_a_moved_subtree_is_stored_by_its_old_path():
    value = from_python({"from": list(range(10_000))})
    draft = thaw(value)
    draft.put("to", Vec([draft.remove("from")]))
    patch = ValueWriter().write(Freezer().freeze(draft, "state", value), value)
    assert patch == ["keys", ["from"], {"to": ["array", [["old", ["from"]]]]}]


def test_depth_counts_what_is_there_now_and_not_what_was():
    value = from_python({"deep": json.loads("[" * 63 + "]" * 63)})
    with pytest.raises(RuneError, match="at most 64 levels"):
        Freezer().freeze(Vec([thaw(value)]), "state")
    draft = thaw(value)
    draft.remove("deep")
    shallow = Freezer().freeze(draft, "state")
    assert to_python(Freezer().freeze(Vec([thaw(shallow)]), "state")) == [{}]
