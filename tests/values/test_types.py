"""Structs and variants that pass between programs, and between versions of one."""

import pytest

from runa_core.values import HashMap, Struct, Tuple, Variant
from tests.support.images import deliver, handler, image_of, spawn, start, state

POINT = Struct("Point", {"x": 1, "y": 2}, "lib/shapes")
ADD = Variant("Command::Add", [1], "lib/shapes")
MATCH = "ctx.state = match msg { Point { x, .. } => x, _ => 0 };"


def outcome(body, items, message, **sources):
    image = image_of(**sources)
    actor = start(image, body, items)
    deliver(image, actor, message)
    return actor.failure.text if actor.failure else state(actor)


def test_a_type_is_kept_as_its_file_and_its_path_there():
    body = "ctx.state = [lib::shapes::flat::Dot, near::Side::Left(1), inline::Own {}];"
    files = {"lib/shapes": "pub mod flat { pub struct Dot; }", "near": "pub enum Side { Left(a) }"}
    made = outcome(body, "mod near; mod inline { pub struct Own {} }", None, **files)
    assert [(each.source, each.name) for each in made[:2]] == [
        ("lib/shapes", "flat::Dot"),
        ("near", "Side::Left"),
    ]
    assert made[2] == Struct("inline::Own", {})


@pytest.mark.parametrize(
    "items",
    [
        "struct Point { x, y }",
        "struct Point { y, x }",
        "mod moved { pub struct Point { x, y } } use moved::Point;",
        "use lib::shapes::Point; mod other { pub struct Point { x, y } }",
    ],
)
def test_a_value_fits_its_own_type_or_the_only_one_like_it(items):
    assert outcome(MATCH, items, POINT, **{"lib/shapes": "pub struct Point { x, y }"}) == 1


@pytest.mark.parametrize(
    ("body", "items", "message", "ours"),
    [
        (MATCH, "struct Point { x, y, z }", POINT, "`Point { x, y, z }` of actor"),
        (MATCH, "struct Point { x, y } mod m { pub struct Point { x, y } }", POINT, "`Point {"),
        ("if let Point(x) = msg {}", "struct Point(x);", POINT, "`Point(_)` of actor"),
        ("msg == Point { x: 1 }", "struct Point { x }", POINT, "`Point { x }` of actor"),
        ("Point { x: 1 } == msg", "struct Point { x }", POINT, "`Point { x }` of actor"),
        ("if let [Command::Get] = [msg] {}", "enum Command { Get, Add }", ADD, "`Command::Add` of"),
        ("if let Command::Get = msg {}", "enum Command { Get }", ADD, "`Command`, which has no"),
    ],
)
def test_a_misfit_fails_and_names_both_types(body, items, message, ours):
    theirs = "Point { x, y }" if message is POINT else "Command::Add(_)"
    expected = f"this `{theirs}` of lib/shapes does not fit the program's {ours}"
    assert expected in outcome(body, items, message)


def test_a_foreign_value_has_no_methods():
    assert "no method `area`, since it fits no type" in outcome("msg.area()", "", POINT)


def test_variants_fit_one_by_one():
    body = "ctx.state = match msg { Command::New => 0, Command::Add(n) => n };"
    assert outcome(body, "enum Command { New, Add(n) }", ADD) == 1


def test_a_foreign_value_stays_whole_and_can_be_read():
    body = """let (point, add) = msg;
        point.x += 10;
        let names = [point, add, Other, Some(1), 1].iter().map(runa::type_name).collect::<Vec>();
        let is_other = if let Other = point { true } else { point is Point };
        ctx.state = [point, add.0, add == add, format!("{:?}", point), names, is_other];"""
    found = outcome(body, "struct Other; struct Point;", Tuple([POINT, ADD]))
    names = ["Point", "Command::Add", "Other", "Option", "i64"]
    assert found == [
        Struct("Point", {"x": 11, "y": 2}),
        1,
        True,
        "Point {x: 11, y: 2}",
        names,
        False,
    ]
    assert found[0].source == "lib/shapes"


def test_a_field_may_hold_another_type_than_the_program_ever_gives_it():
    body = "let own = Point { x: 1, y: 2 }; if let Point { x, y } = msg { ctx.state = x + y; }"
    assert outcome(body, "struct Point { x, y }", Struct("Point", {"x": "a", "y": "b"})) == "ab"


def test_a_map_finds_keys_whose_type_has_moved():
    body = "msg[Point { x: 1, y: 2 }] += 1; ctx.state = msg.values().collect::<Vec>();"
    assert outcome(body, "struct Point { y, x }", HashMap([(POINT, 1)])) == [2]


def test_a_reply_fits_the_askers_types():
    image = image_of(teller=handler("ctx.reply(Point { x: 7, y: 0 })", "struct Point { x, y }"))
    spawn(image, "teller", name="teller")
    body = f'let msg = ctx.ask("teller", (), 100).await?; {MATCH}'
    actor = start(image, body, "struct Point { x, y }")
    deliver(image, actor, None)
    assert state(actor) == 7


@pytest.mark.parametrize(
    ("body", "failure"),
    [
        (
            "ctx.state.a = 1;\nctx.state.f = || 1; // here\nctx.state.b = 2;",
            "ctx.state.f: `Function`",
        ),
        (
            "for n in 0..99 { ctx.state.all.push(n); }\nctx.state.all[7] = [ctx]; // here",
            ".all[7][0]",
        ),
        ("ctx.state.all.push(made()); // here\nctx.state.all.insert(0, 1);", "ctx.state.all[1]"),
        ("let all = ctx.state.all;\nlet n = keep(all);\nn", "ctx.state.all[0].0: `Function`"),
        ("ctx.state = Some(Own { f: made() }); // here\nctx.sleep(0).await;", "ctx.state.0.f: "),
        ("ctx.state.a = 1;\nctx.state.all.push(ctx.state); // here\n1", "may not contain itself"),
        ("drop(ctx.state.all); // here\nctx.state.a = 1;", "this `Vec` was dropped"),
        ("let m = #{ f: made() };\nctx.send(ctx.me, m); // here", "msg.f: `Iter` is not"),
    ],
)
def test_what_is_not_portable_fails_with_its_path_and_its_line(body, failure):
    mark = "" if "// here" in body else "// here"
    items = f"""struct Own {{ f }}
        fn made() {{\n [].iter() \n}}
        fn keep(all) {{\n all.push((|| 1,)) {mark} \n}}"""
    image = image_of(main=(text := handler(body, items)))
    actor = spawn(image, "main", {"all": []})
    deliver(image, actor, None)
    image.tick()
    assert failure in actor.failure.text
    line = text[: text.index("// here")].count("\n") + 1
    assert actor.failure.location.startswith(f"main.rn:{line}:")
