/** The Message Flow view. */
import assert from "node:assert/strict";
import { type Bench, scenario } from "../bench";
import { activeEditor, cursorIsOn, eventually, stopsAt } from "../workbench";

const RELAY = "pub fn handle(ctx, msg) {\n    ctx.send(ctx.state, msg);\n}\n";

/** Shows the view, with `relay` passing each message on to the adder `sum`. */
async function relayToSum(bench: Bench, ...messages: string[]) {
  const { ui, other } = bench;
  await bench.write("relay", RELAY);
  const sum = await bench.spawnNamed("sum");
  const relay = await bench.spawnNamed("relay", "relay", `{"$actor": "${sum.actor_ref}"}`);
  for (const message of messages) await bench.send(relay, message);
  await other.tick(messages.length + 1);
  await ui.run("runa.filterFlow", sum);
  await ui.flow(".filter").getByText("to and from sum").waitFor();
  return { sum, relay };
}

scenario("Message Flow shows a turn's message and change, and opens its send", async (bench) => {
  const { ui } = bench;
  const { relay } = await relayToSum(bench, "20", '"<b>bold</b>"');
  await ui.notified(/sum .*failed/);
  await eventually(async () => assert.equal(await ui.flow(".message").count(), 2));
  await ui.flow(".message").getByText("20").click();
  await cursorIsOn(/^file:.*\/source\/relay\.rn$/, 2);
  await ui.flow(".change").getByText("state: 0 → 40").waitFor();
  await ui.screenshots("flow");

  await bench.write("relay", `// moved down\n${RELAY}`);
  await eventually(async () => {
    await ui.flow('.message[data-outcome="failed"]').click();
    assert.match((await activeEditor(/relay\.rn$/)).document.uri.scheme, /^runa-execution$/);
  });
  await ui.lens("the source has changed since").waitFor();
  await eventually(async () =>
    assert.equal(await ui.flow(".value").textContent(), '"<b>bold</b>"'),
  );
  await ui.flow(".failure").waitFor();
  await ui.screenshots("flow-failed");

  await ui.flow("button.lane").last().click();
  await activeEditor(/\/sum\.json$/);
  await ui.flow(".filter").getByText("Show All").click();
  await ui.flow(".message[aria-label^='outside → relay: 20']").waitFor();
  await ui.run("runa.filterFlow", relay);
  await ui.flow(".filter").waitFor();
  await ui.run("runa.kill", relay);
  await ui.flow(".filter").waitFor({ state: "hidden" });
});

scenario("Message Flow calls the actors in a value by their names", async (bench) => {
  const { ui, other } = bench;
  await bench.write("keeper", "pub fn handle(ctx, msg) { ctx.state = msg; }");
  const friend = await bench.spawnNamed("friend");
  const keeper = await bench.spawnNamed("keeper", "keeper");
  await bench.send(keeper, `{"$actor": "${friend.actor_ref}"}`);
  await other.tick(1);
  await ui.run("runa.filterFlow", keeper);
  await ui.flow(".filter").getByText("to and from keeper").waitFor();
  await ui.flow(".message").click();
  await ui.flow(".change").getByText("state: 0 → @friend").waitFor();
  await eventually(async () => assert.equal(await ui.flow(".value").textContent(), "@friend"));
  await ui.flow(".filter").getByText("Show All").click();
});

scenario("Message Flow works from the keyboard, as far as debugging a message", async (bench) => {
  const { ui } = bench;
  await relayToSum(bench, "1", "20", "300");
  const { keyboard } = ui.page;
  await ui.run("runa.flow.focus");
  await ui.flow(".rows:focus").waitFor();
  await keyboard.press("End");
  await keyboard.press("ArrowUp");
  await ui.flow(".change").getByText("state: 2 → 42").waitFor();
  await keyboard.press("Enter");
  await cursorIsOn(/relay\.rn$/, 2);

  await keyboard.press("d");
  await stopsAt(ui, 7);
  await ui.run("workbench.view.debug");
  await ui.row("Variables", /msg.*20/).waitFor();
  await ui.screenshots("debug-message");
  await ui.run("workbench.action.debug.stepOver");
  await ui.row("Variables", /amount.*40/).waitFor();
  assert.equal(await ui.run("runa.debugMessage", { message_id: "1" }), undefined);
  await ui.notified(/Debug This Message: .*1/);
});

scenario("Message Flow debugs the failed attempt, and then its sender's turn", async (bench) => {
  const { ui, other } = bench;
  const { sum } = await relayToSum(bench, '"poison"');
  await bench.write("lenient", "pub fn handle(ctx, msg) {}");
  await ui.run("runa.become", sum, "lenient");
  await ui.run("runa.restart", sum);
  await other.tick(1);
  await ui.flow('.message[data-outcome="committed"]').waitFor();
  await ui.flow('.message[data-outcome="failed"]').click();
  await ui.flow(".details").getByText("Debug This Message").click();
  await stopsAt(ui, 7);
  await activeEditor(/adder\.rn$/);

  await ui.run("workbench.view.debug");
  await ui.menu(ui.row("Call Stack", /handle.*relay\.rn/), "Restart Frame");
  await ui.row("Call Stack", /^relay.*earlier message/i).waitFor();
  await cursorIsOn(/relay\.rn$/, 2);
  await ui.row("Variables", /msg.*"poison"/).waitFor();
});

scenario("lanes keep their places in a flood, and a selection holds still", async (bench) => {
  const { ui, other } = bench;
  const ring = `pub fn handle(ctx, msg) {
    ctx.state += 1;
    ctx.send(msg[ctx.state % 3], msg);
  }`;
  await bench.write("ring", ring);
  const actors = [];
  for (const name of ["a", "b", "c"]) actors.push(await bench.spawnNamed(name, "ring"));
  await ui.run("runa.connect", bench.address);
  await ui.run("runa.flow.focus");
  await ui.flow(".note").waitFor({ state: "attached" });
  const everyone = JSON.stringify(actors.map(({ actor_ref }) => ({ $actor: actor_ref })));
  for (const actor of actors) await bench.send(actor, everyone);
  await other.call("set_scheduler", { running: true });

  const places = async () =>
    (await ui.flow(".lane strong").allTextContents()).map((title, index) => `${index} ${title}`);
  await ui.flow(".message[aria-label^='a → b']").first().waitFor();
  await eventually(async () =>
    assert.match((await places()).join(), /^(?=.* a\b)(?=.* b\b).* c\b/),
  );
  const before = await places();
  const newest = () => ui.flow(".message").last().getAttribute("id");
  for (let redraws = 0; redraws < 5; redraws++) {
    const last = await newest();
    await eventually(async () => assert.notEqual(await newest(), last));
    assert.deepEqual(await places(), before);
  }

  await ui.flow(".rows").press("End");
  await ui.flow(".held").waitFor();
  await ui
    .flow(".details")
    .getByText(/state: \d+ → \d+|the journal has no/)
    .waitFor();
  await ui.screenshots("flood");
  const held = await newest();
  await ui.flow(".rows").press("Escape");
  await eventually(async () => assert.notEqual(await newest(), held));
});
