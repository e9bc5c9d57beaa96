"""`runa.toml`: who finds it, who runs what it names, and what can be wrong with it."""

import os

import pytest

from runa_core.workspace.manifest import MAX_MANIFEST_CHARACTERS
from tests.support.server import run_runa, serve
from tests.support.wire import Wire

EXPOSE = "from runa_core.host import expose\n"
SHOP = {
    "runa.toml": 'host = ["py/shop.py", "tools.tax"]',
    "py/shop.py": EXPOSE + "open(__file__ + '.ran', 'w')\n@expose\ndef price(item): return 7",
    "tools/tax.py": EXPOSE + "@expose\ndef rate(): return 2",
    "source/till.rn": "pub fn handle(ctx, msg) { ctx.state = shop::price(msg) * tax::rate() }",
    "scripts/show.rn": 'println!("{}", shop::price(1) * tax::rate());',
    "tests/till.rn": """#[test] fn rings(image) {
        let till = image.spawn("till", 0);
        image.send(till, 1);
        image.settle();
        assert_eq!(image.state(till), shop::price(1) * 2);
    }""",
}


def test_checking_runs_none_of_the_project(write):
    root = write(SHOP)
    assert run_runa("check", cwd=root).stdout == "checked 3 files: 0 errors, 0 warnings\n"
    assert not (root / "py/shop.py.ran").exists()


def test_every_command_that_runs_code_finds_it_from_below(write):
    here = write(SHOP) / "scripts"
    assert run_runa("run", "show.rn", cwd=here).stdout == "14\n"
    assert run_runa("run", "show.rn", "--host", "../py/shop.py", cwd=here).stdout == "14\n"
    assert "1 passed, 0 failed" in run_runa("test", "..", cwd=here).stdout
    with serve(cwd=here) as server, Wire(server.address) as wire:
        wire.spawn("till", 0, name="till")
        wire.send("till", 1)
        wire.settle()
        assert wire.state("till") == 14


def test_a_broken_one_stops_a_command_and_names_its_line(write):
    root = write(SHOP | {"runa.toml": '# hosts\nhost = ["absent.py"]'})
    for command in (["run", "scripts/show.rn"], ["test"], ["serve"], ["check"]):
        done = run_runa(*command, cwd=root)
        assert done.returncode == 1 and "runa.toml:2:10" in done.stdout + done.stderr


@pytest.mark.parametrize(
    ("python", "knows_all"),
    [
        ("@expose\ndef price(item): ...", True),
        ("@expose(name='price', catch=KeyError)\nasync def cost(item, more=1): ...", True),
        ("from prices import price", True),
        ("from prices import *", True),
        ("def price(): ...\nprice = expose(price)", False),
        ("for n in 'ab':\n    globals()[n] = expose(len)", False),
        ("if True:\n    @expose\n    def price(): ...", False),
        ("from elsewhere import price", False),
        ("def broken(:", False),
    ],
)
def test_a_name_is_unknown_only_in_a_module_that_was_read_fully(diagnose, python, knows_all):
    files = {
        "a.rn": "use shop::*; shop::price(1); shop::pricee(1); pricee(1);",
        "runa.toml": 'host = ["shop.py"]',
        "shop.py": EXPOSE + python,
        "prices.py": EXPOSE + "@expose\ndef price(item): ...",
    }
    assert [found.code for found in diagnose(files)] == ["unknown-name"] * 2 * knows_all


@pytest.mark.parametrize(
    "saved",
    [
        '\ufeffhost = ["my shop/é.py"]\r\n',
        "# é\r\nhost = [\r\n  './my shop/é.py',  # one\r\n  'my shop/é.py',\r\n]",
    ],
)
def test_it_is_read_as_people_save_it(diagnose, saved):
    python = "\ufeff" + EXPOSE + "@expose(module='shop')\r\ndef price(): '\\d'\r\n"
    files = {"a.rn": "shop::price(); shop::no()", "runa.toml": saved, "my shop/é.py": python}
    assert [found.span.start for found in diagnose(files)] == [21]
    assert diagnose(files, "runa.toml") == []


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        ('hosts = ["a.py"]', "did you mean `host`?"),
        ('[runa]\nhost = ["a.py"]', "it has `host` and `declarations`"),
        ('host = "a.py"', "must be a list of strings"),
        ("host = [a.py]", "not valid TOML"),
        ("host = ['py\\a.py']", "separate folders with /"),
        ('host = ["../a.py"]', "outside the project"),
        ('declarations = ["/etc/a.rn"]', "outside the project"),
        ('declarations = ["*.rn"]', "is no file"),
        ('declarations = ["a\\u0000.rn"]', "not the name of a .rn file"),
        pytest.param('host = ["a.py"]'.encode("utf-16"), "save it as UTF-8", id="UTF-16"),
        pytest.param("host = " + "[" * 30_000, "not valid TOML", id="deep"),
        pytest.param("#" * (MAX_MANIFEST_CHARACTERS + 1), "longer than 65,536", id="long"),
    ],
)
def test_a_fault_is_named(diagnose, saved, words):
    [found] = diagnose({"runa.toml": saved, "a.py": ""})
    assert found.is_error and words in found.message


def test_a_link_does_not_lead_out_of_the_project(diagnose, write):
    root = write({"outside.py": "", "project/runa.toml": 'host = ["link.py"]'})
    (root / "project/link.py").symlink_to(root / "outside.py")
    [found] = diagnose({}, "project/runa.toml")
    assert "outside the project" in found.message


def test_that_of_another_user_is_ignored_with_a_message(diagnose, monkeypatch):
    owner = os.geteuid()
    monkeypatch.setattr(os, "geteuid", lambda: owner + 1)
    [found] = diagnose(SHOP)
    assert not found.is_error and "another user owns it" in found.message
    assert {found.code for found in diagnose(SHOP, "source/till.rn")} == {"unknown-name"}


def test_a_chain_of_imports_is_not_followed_for_ever(diagnose):
    files = {f"m{n}.py": f"from m{n + 1} import *" for n in range(500)}
    files = {"a.rn": "m0::far()", "runa.toml": 'host = ["m0.py"]', **files}
    assert diagnose(files) == []
