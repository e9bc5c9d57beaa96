"""Natural and tagged JSON, and the requests that hold it: refused, or kept exactly."""

import json
from contextlib import suppress

from fuzz.json_trees import mutate
from runa_core.errors import ImageError
from runa_core.values import (
    dump_natural,
    from_natural,
    from_tagged,
    load_json,
    parse_natural,
    same,
    to_tagged,
)
from runa_ws.frames import BadFrame, decode_request, encode_answer

__all__ = ["check", "mutate", "seeds"]


def check(data: bytes) -> None:
    text = data.decode(errors="ignore")
    for decode in (from_natural, from_tagged):
        value = None
        with suppress(ImageError):
            value = decode(load_json(text))
        assert same(parse_natural(dump_natural(value).encode().decode()), value)
        assert same(from_tagged(load_json(json.dumps(to_tagged(value)))), value)
    try:
        decode_request(text)
    except BadFrame as refusal:
        assert json.loads(encode_answer(refusal.call_id, refusal.error))["error"]["message"]


def seeds() -> list[bytes]:
    natural = {"a": [1, None, True, "é"], "b": {"$actor": "@" + "a" * 21}, "c": {"$record": {}}}
    natural["d"] = [
        2.5,
        {
            "$hashmap": [
                [{"$tuple": [{"$u64": "1"}, {"$char": "a"}]}, {"$some": {"$bytes": "YQ=="}}]
            ]
        },
        {"$variant": {"name": "A::B", "fields": [{"$range": {"end": {"$float": "inf"}}}]}},
        {"$struct": {"name": "C", "fields": {"a": {"$hashset": [{"$none": None}]}}}},
        {"$deque": [{"$ok": 1}, {"$err": 2}]},
    ]
    tagged = to_tagged(from_natural(natural))
    points = [{"line": 1, "condition": "a"}]
    requests = {
        "spawn_actor": {"path": "a", "state": tagged, "name": "b", "mailbox": 1},
        "set_mailbox": {"actor_ref": "a", "reserved": [], "queued": [tagged]},
        "debug_set_breakpoints": {"session": 1, "kind": "line", "breakpoints": points},
    }
    frames = [{"version": 5, "id": 1, "op": op, "params": each} for op, each in requests.items()]
    return [json.dumps(each).encode() for each in (natural, tagged, *frames)]
