"""`launch` finds a project's sources and host modules as `runa serve` does."""

import pytest

from tests.dap.rig import in_sessions

pytestmark = in_sessions("launch")

FILES = {
    "runa.toml": 'host = ["launched_shop.py"]',
    "launched_shop.py": "from runa_core.host import expose\n@expose\ndef price(): return 7",
    "source/lib/tax.rn": "pub fn on(n) {\n    n + 1\n}",
    "source/ledger.rn": "pub fn handle(ctx, msg) {}",
    "scripts/my tools/util.rn": "pub fn show(n) {\n    dbg(n);\n}",
    "scripts/my tools/report.rn": "mod util;\nutil::show(lib::tax::on(launched_shop::price()));",
}


@pytest.fixture
def root(rig):
    for name, text in FILES.items():
        (rig.root / name).parent.mkdir(parents=True, exist_ok=True)
        (rig.root / name).write_text(text)
    return rig.root


def test_a_script_outside_source_has_lib_its_own_modules_and_the_hosts(rig, root):
    dap, stops = rig.dap, [root / "source/lib/tax.rn", root / "scripts/my tools/util.rn"]
    dap.initialize(adapterID="runa")
    dap.launch(program=str(root / "scripts/my tools/report.rn"))
    for file in stops:
        dap.setBreakpoints(source={"path": str(file)}, breakpoints=[{"line": 2}])
    dap.configurationDone()
    for file, value in zip(stops, ("7", "8"), strict=True):
        stop = dap.stop(reason="breakpoint")
        assert (stop.frames[0]["source"]["path"], stop.value("n")) == (str(file), value)
        assert stop.frames[-1]["source"]["path"] == str(root / "scripts/my tools/report.rn")
        stop.resume()


def test_a_missing_source_names_the_folder_and_the_nearest_match(rig, root):
    rig.start('pub fn handle(ctx, msg) { ctx.spawn("shop/ledger", ()); }')
    rig.run()
    stop = rig.dap.stop(reason="exception")
    expected = f"no source 'shop/ledger' in {root.resolve() / 'source'}; did you mean 'ledger'?"
    assert expected in rig.dap.exceptionInfo(threadId=stop.thread)["description"]
