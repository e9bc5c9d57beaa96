"""A shop that has failed in a served image, which was then killed."""

import shutil

import pytest

import runa_ws
from tests.dap.conftest import adapter_port, dap  # noqa: F401
from tests.support.server import project, serve

SHOP = {
    "till": """
pub async fn handle(ctx, order) {
    let price = ctx.ask("prices", order.item, 1000).await?;
    let total = price * order.count;
    ctx.send("ledger", #{ total, currency: order.currency });
}
""",
    "prices": """
pub fn handle(ctx, item) {
    let price = if item == "refund" { -300 } else { 100 };
    ctx.reply(price);
}
""",
    "ledger": """
fn plus(a, b) {
    a + b
}
pub fn handle(ctx, sale) {
    let cents = sale.total;
    assert!(cents > 0, "a sale of {}", cents);
    ctx.state.totals[sale.currency] = plus(ctx.state.totals[sale.currency], cents);
    ctx.state.count += 1;
}
""",
}
ORDERS = [("tea", 2, "eur"), ("tea", 1, "usd"), ("refund", 1, "eur")]


def run_shop(image):
    """The last order fails the ledger."""
    image.spawn("prices", name="prices"), image.spawn("till", name="till")
    image.spawn("ledger", {"totals": {"eur": 0, "usd": 0, "gbp": 0}, "count": 0}, name="ledger")
    for item, count, currency in ORDERS:
        image.send("till", {"item": item, "count": count, "currency": currency})
    image.settle()


@pytest.fixture(scope="session")
def crashed(tmp_path_factory):
    """The project's folder, with `failure.runa` and `ledger.runa` beside its sources."""
    root = project(tmp_path_factory.mktemp("shop").resolve(), SHOP)
    with serve(root) as server, runa_ws.connect(server.address) as image:
        run_shop(image)
        [failure] = server.json("failures")["failures"]
        for subject, name in [(failure["id"], "failure"), ("ledger", "ledger")]:
            assert server.runa("record", subject, "--output", root / f"{name}.runa").returncode == 0
        image.send("prices", "an acknowledgement, so that all is on disk")
        server.process.kill()
    return root


@pytest.fixture
def shop(crashed, tmp_path):
    return shutil.copytree(crashed, tmp_path / "a shöp")
