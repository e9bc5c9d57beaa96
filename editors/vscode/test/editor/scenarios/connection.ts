import assert from "node:assert/strict";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as vscode from "vscode";
import { tabsOf } from "../../../src/documents/tabs";
import { serve, writeFiles } from "../../support/programs";
import { scenario, secondClient } from "../bench";
import { becomesWritable, eventually, open, shows } from "../workbench";

scenario("a reconnect keeps old documents as they were, and gives new ones", async (bench) => {
  const { ui, other } = bench;
  const target = await bench.spawn("actors/adder", "111");
  await other.call("pause_actor", target);
  const old = await open(await ui.run<vscode.Uri>("runa.inspect", target));
  await becomesWritable(old, true);
  await ui.press("Image Sources", "Disconnect");
  await shows(old, /"connected": false/);
  await becomesWritable(old, false);
  await ui.run("runa.pause", target);
  await ui.notified(/Not connected/);

  await bench.setState(target, "222");
  await ui.run("runa.connect", bench.address);
  const fresh = await open(await ui.run<vscode.Uri>("runa.inspect", target));
  assert.notEqual(fresh.uri.authority, old.uri.authority);
  await shows(fresh, /"connected": true[^]*"222"/);
  await shows(old, /"connected": false[^]*"111"/);

  await open(old.uri);
  await ui.page.locator(".tab [aria-label*='Not live']").waitFor();
  await ui.lens("Not live: its connection has ended").waitFor();
  await ui.screenshots("not-live");
  await ui.followLens("Open the Live File", () => {
    assert.equal(tabsOf(old.uri).length, 0);
    assert.equal(vscode.window.activeTextEditor?.document, fresh);
  });
});

scenario(
  "an address that fails, or another folder's image, leaves the connection",
  async (bench) => {
    const { ui, root, address } = bench;
    const gone = await serve("runa");
    await gone.stop();
    await Promise.all([ui.run("runa.connect"), ui.answer("Connect", gone.address)]);
    await ui.notified(/No Runa image answers/);

    // A server that was killed leaves its address behind, and another folder's may take the port.
    const file = `${root}/.runa/server.json`;
    const advertised = readFileSync(file, "utf8");
    const stranger = await serve("runa", `${root}/../stranger`);
    writeFileSync(file, advertised.replace(address, stranger.address));
    try {
      await Promise.all([ui.run("runa.connect"), ui.choose("serves my prôject")]);
      await ui.notified(/The image there serves .*stranger, not .*my prôject/);
    } finally {
      writeFileSync(file, advertised);
      await stranger.stop();
    }
    await bench.spawnNamed("proof");
    await ui.row("Actors", "proof").waitFor();
  },
);

scenario("attach offers the image that serves the workspace", async ({ ui, address }) => {
  await ui.run("runa.disconnect");
  const starting = ui.run("runa.debugImage");
  await ui.offered("Serve This Project").waitFor();
  await ui.screenshots("connect");
  await Promise.all([starting, ui.choose("serves my prôject")]);
  assert.equal(vscode.debug.activeDebugSession?.configuration.address, address);
});

scenario("Serve This Project starts an image in a terminal, and only one", async ({ ui, root }) => {
  const folder = join(root, "../other");
  writeFiles(folder, { "source/main.rn": "pub fn handle(ctx, msg) {}\n" });
  const serveOther = () => Promise.all([ui.run("runa.serve"), ui.choose(/^other/)]);
  try {
    await serveOther();
    await ui.row("Actors", /^main/).waitFor();
    await ui.screenshots("serve");
    await serveOther();
    await ui.notified(/other is served already/);
    assert.equal(vscode.tasks.taskExecutions.length, 1);
  } finally {
    for (const execution of vscode.tasks.taskExecutions) execution.terminate();
  }
  await ui.notified(/Lost the connection/);
  await eventually(() => assert.equal(vscode.tasks.taskExecutions.length, 0));
  await eventually(() => assert.ok(!existsSync(join(folder, ".runa/server.json"))));
  for (const name of ["source", ".runa"]) rmSync(join(folder, name), { recursive: true });
});

scenario("a prompt does not carry over to another image, and a loss is told", async ({ ui }) => {
  const server = await serve("runa");
  const second = await secondClient(server.address);
  await ui.run("runa.connect", server.address);
  const target = { actor_ref: await second.spawn("actors/counter", 0n) };
  const sending = ui.run("runa.send", target);
  await ui.prompt("Send Message").waitFor();
  await ui.run("runa.connect", server.address);
  await Promise.all([sending, ui.answer("Send Message", "1")]);
  await ui.notified(/that this action began on has ended/);
  assert.deepEqual((await second.actor(target.actor_ref)).queued, []);

  await ui
    .row("Image Sources", "counter.rn")
    .or(ui.row("Image Sources", "actors"))
    .first()
    .waitFor();
  await server.stop();
  await ui.notified(/Lost the connection/);
  await ui.pane("Image Sources").getByText("Connect to Local Image").waitFor();
});
