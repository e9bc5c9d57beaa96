"""`launch {program, test}`: a test as a thread beside its actors."""

import json
import subprocess
import sys

import pytest

ACTOR = """\
pub async fn handle(ctx, msg) {
    match msg {
        #{ to, n, work } => {
            let sum = 0;
            for i in 0..work {
                sum += i;
            }
            ctx.send(to, n);
        }
        "boom" => panic!("boom"),
        n => ctx.state.push(n),
    }
}
"""
TESTS = """\
#[test]
fn in_order(image) {
    let sink = image.spawn("prog", []);
    image.send(sink, 0);
    image.settle();
    let first = image.spawn("prog", ());
    image.send(first, #{ to: sink, n: 1, work: 0 });
    image.send(image.spawn("prog", ()), #{ to: sink, n: 2, work: 0 });
    image.settle();
    assert_eq!(image.state(sink), [0, 1, 2]);
}

#[test]
fn shows_the_order(image) {
    let sink = image.spawn("prog", []);
    for (n, work) in [(1, 40), (2, 33), (3, 14), (4, 15), (5, 16)] {
        image.send(image.spawn("prog", ()), #{ to: sink, n, work });
    }
    image.settle();
    println!("order {:?}", image.state(sink));
}

#[test]
fn breaks_an_actor(image) {
    let actor = image.spawn("prog", ());
    image.send(actor, "boom");
    image.settle();
}
"""


class Project:
    def __init__(self, rig):
        self.rig, self.dap, self.file = rig, rig.dap, rig.root / "tests" / "all.rn"
        rig.write(ACTOR)
        self.file.parent.mkdir()
        self.file.write_text(TESTS, encoding="utf-8")
        self.dap.initialize(adapterID="runa")

    def launch(self, test, **options):
        self.dap.launch(program=str(self.file), test=test, **options)

    def break_in_test(self, snippet):
        line = next(n for n, text in enumerate(TESTS.split("\n"), 1) if snippet in text)
        return self.dap.setBreakpoints(
            source={"path": str(self.file)}, breakpoints=[{"line": line}]
        )

    def runa_test(self, name, *options):
        command = ["-m", "runa_cli", "test", f"{self.file}::{name}", "--format", "json", *options]
        done = subprocess.run([sys.executable, *command], capture_output=True, check=False)
        return json.loads(done.stdout)["tests"][0]


@pytest.fixture
def project(rig):
    return Project(rig)


def test_it_stops_in_the_test_and_in_its_actors(project):
    dap = project.dap
    project.launch("in_order")
    assert project.break_in_test("let first")["breakpoints"][0]["verified"]
    project.rig.break_at("ctx.send(to, n)")
    dap.configurationDone()

    stop = dap.stop(reason="breakpoint")
    assert stop.frames[0]["source"]["path"] == str(project.file)
    assert stop.value("image.state(sink)") == "[0]"
    assert any("test in_order" in thread["name"] for thread in dap.threads()["threads"])
    stop.resume()

    stop = dap.stop(reason="breakpoint")
    assert stop.value("n") == "1"
    assert "image.send(first" in stop.code_of(len(stop.frames) - 1)
    project.rig.break_at()
    stop.resume()
    assert dap.event("exited")["exitCode"] == 0


def test_a_replay_stops_at_the_failure_and_steps_back(project):
    dap = project.dap
    project.launch("in_order", replay=project.runa_test("in_order", "--explore", "9")["replay"])
    dap.configurationDone()
    stop = dap.stop(reason="exception")
    assert "assert_eq!" in stop.code
    assert stop.value("image.state(sink)") == "[0, 2, 1]"

    while "image.settle" not in stop.code:
        stop = stop.go("stepBack")
    assert stop.value("image.state(sink)") == "[0]"
    assert "may only look" in dap.refusal(
        "evaluate", expression="image.kill(sink)", context="watch", frameId=stop.frame
    )
    stop.resume()
    dap.stop(reason="exception").resume()
    assert dap.event("exited")["exitCode"] == 1


@pytest.mark.parametrize("motion", ["continue", "next"])
def test_stops_and_steps_do_not_change_the_order(project, motion):
    dap = project.dap
    (expected,) = project.runa_test("shows_the_order")["output"]
    assert expected != "order [1, 2, 3, 4, 5]"
    project.launch("shows_the_order")
    project.rig.break_at("sum += i")
    project.break_in_test("println!")
    dap.configurationDone()
    while "println!" not in (stop := dap.stop()).code:
        at_rest = "completed" in stop.body.get("description", "")
        dap.request("continue" if at_rest else motion, threadId=stop.body["threadId"])
    assert f"order {stop.value('image.state(sink)')}" == expected


def test_an_actors_failure_comes_first_with_the_test_as_its_sender(project):
    dap = project.dap
    project.launch("breaks_an_actor")
    dap.configurationDone()
    stop = dap.stop(reason="exception")
    assert 'panic!("boom")' in stop.code
    assert stop.names[-1] == "breaks_an_actor"
    assert "start the test again" in dap.refusal("evaluate", expression=":retry", context="repl")
    stop.resume()
    stop = dap.stop(reason="exception")
    assert "never asked about" in stop.body["text"]
    stop.resume()
    assert dap.event("exited")["exitCode"] == 1


def test_with_no_debugging_it_only_runs(project):
    project.launch("breaks_an_actor", noDebug=True)
    project.dap.configurationDone()
    assert project.dap.event("exited")["exitCode"] == 1


def test_the_host_modules_of_the_project_are_imported_once(project):
    root = project.rig.root
    (root / "runa.toml").write_text('host = ["tools.py"]')
    (root / "tools.py").write_text(
        "from runa_core.host import expose\nprint('imported')\n"
        "@expose\ndef double(n):\n    return 2 * n\n"
    )
    project.file.write_text('#[test] fn t(image) { println!("got {}", tools::double(4)); }')
    project.launch("t")
    project.dap.configurationDone()
    assert project.dap.event("exited")["exitCode"] == 0
    printed = "".join(each["output"] for each in project.dap.pending("output"))
    assert (printed.count("imported"), printed.count("got 8")) == (1, 1)


def test_a_recording_of_a_failing_test_opens_with_no_sources(project, tmp_path):
    dap = project.dap
    result = project.runa_test("in_order", "--explore", "9", "--record", str(tmp_path / "kept"))
    project.file.unlink()
    project.rig.file().unlink()
    dap.launch(recording=result["recording"])
    dap.configurationDone()
    stop = dap.stop(reason="exception")
    assert stop.names == ["in_order"]
    assert stop.value("image.state(sink)") == "[0, 2, 1]"
    assert stop.go("stepBack").names == ["in_order"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"test": "in_ordr"}, "did you mean 'in_order'?"),
        ({"test": "in_order", "replay": "r1abc"}, "is not a replay token"),
        ({"replay": "r1abc"}, "`replay` needs `test`"),
        ({"test": "in_order", "state": 1}, "takes no `state`"),
    ],
)
def test_what_cannot_be_launched_says_why(project, arguments, words):
    assert words in project.dap.refusal("launch", program=str(project.file), **arguments)


def test_it_can_stop_on_entry_be_paused_and_be_restarted(project):
    dap = project.dap
    project.file.write_text(
        "#[test]\nfn t(image) {\n"
        '    image.send(image.spawn("prog", ()), #{ to: "x", n: 1, work: 40000000 });\n'
        '    println!("begun");\n    image.settle();\n}\n'
    )
    project.launch("t", stopOnEntry=True)
    dap.configurationDone()
    stop = dap.stop(reason="entry")
    assert "image.send" in stop.code
    stop.resume()
    dap.output("begun")
    dap.pause(threadId=stop.body["threadId"])
    assert dap.stop(reason="pause").names == ["t"]
    dap.restart()
    assert "image.send" in dap.stop(reason="entry").code


def test_a_broken_invariant_stops_the_test_while_the_states_still_show_it(project):
    project.file.write_text(
        TESTS.replace(
            "    let first",
            '    image.invariant("no gap", || image.state(sink) != [0, 2]);\n    let first',
        )
    )
    project.launch("in_order", replay=project.runa_test("in_order", "--explore", "9")["replay"])
    project.dap.configurationDone()
    stop = project.dap.stop(reason="exception")
    assert "`no gap` does not hold" in stop.body["text"]
    assert stop.value("image.state(sink)") == "[0, 2]"
    assert stop.go("stepBack").names[-1] == "in_order"
