"""An object from JSON, whose fields are boxed late, cannot be told from one that was written."""

import json

import pytest

from tests.support.images import deliver, image_of, start, state
from tests.support.rune import compiled, finished

DATA = {"n": 1, "s": "a", "v": [1, "b", [{"k": "c"}]], "o": {"k": "d"}}
PARSED = f"json::from_string({json.dumps(json.dumps(DATA))}).unwrap()"
WRITTEN = '#{ n: 1, s: "a", v: [1, "b", [#{ k: "c" }]], o: #{ k: "d" } }'


@pytest.mark.parametrize(
    "code",
    [
        "dbg!(x.n, x.s, x.v[2][0].k, x.o.k);",
        "dbg!(x.missing);",
        'let s = x.s; s += "!"; x.v.push(2); x.o.k += "!";',
        "x.n += 1; x.new = 2;",
        'dbg!(x["s"], x.get("o"), x.len(), x.remove("v"));',
        f"dbg!(x == {WRITTEN}, {WRITTEN} == x, x is Object);",
        "for (key, value) in x { dbg!(key, value); }",
        "if let #{ s, o: #{ k }, .. } = x { dbg!(s, k); }",
        'let y = x.clone(); y.s += "!"; y.n = 5;',
        "dbg!(json::to_string(x));",
        "drop(x.o); dbg!(x.o.k);",
        "let y = x; let f = move || y.n; dbg!(f()); dbg!(x.n);",
    ],
)
def test_it_behaves_as_a_written_object(code):
    def outcome(value):
        # Twice, since the first read of a field settles its object.
        text = f"fn use_it(x) {{ {code} dbg!(x); }} for _ in 0..2 {{ use_it({value}); }}"
        run = finished(compiled(text))
        return run.host.text, run.error and run.error.message, run.steps

    assert outcome(PARSED) == outcome(WRITTEN)


def test_it_can_be_stored():
    image = image_of()
    actor = start(image, f"ctx.state = [{PARSED}, {PARSED}.o];")
    deliver(image, actor, 0)
    assert state(actor) == [DATA, DATA["o"]]
