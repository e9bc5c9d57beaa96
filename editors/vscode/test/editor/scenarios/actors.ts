import assert from "node:assert/strict";
import * as vscode from "vscode";
import { printDocument } from "../../../src/values/json";
import { ADDER, scenario } from "../bench";
import { activeEditor, becomesWritable, edit, eventually, open, shows } from "../workbench";

const BIG = "9007199254740993";

function fileOf(snapshot: vscode.Uri, name: string): vscode.Uri {
  return snapshot.with({ path: snapshot.path.replace(/\.json$/, `/${name}`) });
}

scenario("spawn, send and tick by mouse; only a tick runs a message", async ({ ui, actor }) => {
  await ui.menu(ui.row("Image Sources", "adder.rn"), "Spawn with State...");
  await ui.answer("with State", BIG);
  const row = ui.row("Actors", "idle · 0 queued");
  await ui.menu(row, "Copy Actor Reference");
  const actor_ref = await eventually(async () => {
    const copied = await vscode.env.clipboard.readText();
    assert.match(copied, /^@.{21}$/);
    return copied;
  });
  await ui.menu(row, "Send Message...");
  await ui.answer("Send Message", "1");
  await ui.row("Actors", "1 queued").click({ position: { x: 60, y: 10 } });
  await ui.row("Actors", "state.json").click();
  const { document } = await activeEditor(/^runa-actor:.*state\.json$/);
  await shows(document, `${BIG}\n`);

  await ui.press("Actors", "Advance Scheduler");
  await ui.answer("Advance Scheduler", "1");
  await shows(document, "9007199254740995\n");
  assert.equal((await actor({ actor_ref })).details.status, "idle");
  await ui.row("Actors", "actor.log").click();
  const log = (await activeEditor(/actor\.log$/)).document;
  assert.equal(log.languageId, "log");
  await shows(
    log,
    new RegExp(`^<134>1 \\S+Z - runa ${actor_ref} \\d+ - \\[INFO\\] added\\\\n2\\n$`),
  );
  await ui.run("runa.kill", { actor_ref });
  assert.match(String(await vscode.workspace.fs.readFile(log.uri)), /added/);
});

scenario("system messages and edits, as automation gives them", async (bench) => {
  const { ui, actor, other } = bench;
  const target = {
    actor_ref: await ui.run<string>("runa.spawn", { path: "actors/adder", state: "5" }),
  };
  await ui.run("runa.send", target, "1e400");
  await ui.notified(/Send Message: .*no float equals/);
  await ui.run("runa.editState", target, "1");
  await ui.notified(/Only a paused or failed actor/);

  await ui.run("runa.send", target, '"poison"');
  await ui.run("runa.tick", 1);
  await ui.row("Actors", "failed · 0 queued, 1 reserved").waitFor();
  await ui.run("runa.restart", target);
  await ui.run("runa.tick", 1);
  assert.equal((await actor(target)).details.status, "failed");
  await ui.run("runa.skip", target);
  await ui.run("runa.pause", target);

  const editing = ui.run("runa.editState");
  await ui.choose(target.actor_ref);
  assert.equal(await ui.prompt("Edit Actor State").inputValue(), "5");
  await ui.answer("Edit Actor State", BIG);
  await editing;
  await ui.run("runa.editMailbox", target, '{"reserved":[],"queued":[1,2]}');
  await Promise.all([ui.run("runa.setLogLevel", target), ui.choose("warn")]);
  await Promise.all([ui.run("runa.send", target), ui.prompt("Send Message").press("Escape")]);
  const { state, queued, details } = await actor(target);
  assert.deepEqual(
    [state, queued, details.log_level, details.status],
    [BigInt(BIG), [1n, 2n], "warn", "paused"],
  );

  await ui.run("runa.resume", target);
  await bench.write("actors/echo", "pub fn handle(ctx, msg) { ctx.state = msg; }");
  await ui.run("runa.become", target, "actors/echo");
  await ui.run("runa.tick", 3);
  assert.equal((await actor(target)).state, 2n);
  await ui.run("runa.stop", target);
  await ui.run("runa.tick", 1);
  assert.deepEqual(await other.allActors(), []);
});

scenario("an actor's files follow a second client, and save when they may", async (bench) => {
  const { ui, other, actor } = bench;
  const target = await bench.spawn();
  const snapshot = await ui.run<vscode.Uri>("runa.inspect", target);
  const [meta, config, mailbox, state] = [
    await open(fileOf(snapshot, "meta.json")),
    await open(fileOf(snapshot, "config.json")),
    await open(fileOf(snapshot, "mailbox.json")),
    await open(fileOf(snapshot, "state.json")),
  ];
  await shows(meta, /"behavior_path": "actors\/adder"/);
  await becomesWritable(state, false);
  await edit(config, "info", "debug");
  assert.ok(await config.save());
  assert.equal((await actor(target)).details.log_level, "debug");

  await bench.send(target, "7");
  await other.call("pause_actor", target);
  await shows(mailbox, '{\n  "reserved": [],\n  "queued": [\n    7\n  ]\n}\n');
  await edit(mailbox, "7", "7, 8");
  await bench.send(target, "9");
  assert.ok(await mailbox.save());
  await shows(mailbox, /7,\n {4}8,\n {4}9/);

  await edit(state, "0", BIG);
  await bench.setState(target, "123");
  await other.call("resume_actor", target);
  await shows(meta, /"status": "(running|idle)"/);
  assert.equal(state.getText(), `${BIG}\n`);
  assert.equal(await state.save(), false);
  await other.call("pause_actor", target);
  await becomesWritable(state, true);
  assert.equal(await state.save(), false);
  await ui.notified(/The state has changed in the image/);
  assert.equal((await actor(target)).state, 123n);
  await ui.run("workbench.action.files.revert");
  await shows(state, "123\n");
  await edit(state, "123", BIG);
  assert.ok(await state.save());
  const saved = await actor(target);
  assert.deepEqual(
    [saved.state, saved.queued, saved.details.status],
    [BigInt(BIG), [7n, 8n, 9n], "paused"],
  );

  await ui.run("runa.kill", target);
  await becomesWritable(state, false);
  assert.equal(state.getText(), `${BIG}\n`);
  await shows(await open(snapshot), /"removed": true[^]*"value": "9007199254740993"/);
});

scenario("state.json shows every portable type, and a handler can use an edit", async (bench) => {
  const { ui, other } = bench;
  const text = `use std::collections::HashMap;
    struct Till { price, kind, sums }
    enum Kind { Sale(cut), Plain }
    pub fn handle(ctx, msg) {
        ctx.state = match ctx.state {
            Till { price, kind: Kind::Sale(cut), sums } => (price * cut, sums["eur"]),
            _ => Till { price: 1.0, kind: Kind::Sale(0.5), sums: HashMap::from_iter([("eur", Some('€'))]) },
        };
    }`;
  await bench.write("till", text);
  const target = await bench.spawn("till");
  await bench.send(target, "null");
  await other.tick(1);
  await other.call("pause_actor", target);
  const state = await open(fileOf(await ui.run<vscode.Uri>("runa.inspect", target), "state.json"));
  await shows(
    state,
    /"\$struct"[^]*"price": 1\.0,[^]*"Kind::Sale"[^]*"\$hashmap"[^]*"\$char": "€"/,
  );
  await edit(state, "1.0", "9007199254740993.0");
  assert.equal(await state.save(), false);
  await ui.notified(/At \$\.price: no float equals/);
  await edit(state, "9007199254740993.0", "8.0");
  assert.ok(await state.save());
  await other.call("resume_actor", target);
  await bench.send(target, "null");
  await other.tick(1);
  await shows(state, /"\$tuple": \[\s*4\.0,\s*\{\s*"\$some"/);
});

scenario("Auto Save applies no state, mailbox or behavior", async (bench) => {
  const { ui, other, actor } = bench;
  const target = await bench.spawn();
  await bench.send(target, "7");
  await other.call("pause_actor", target);
  const snapshot = await ui.run<vscode.Uri>("runa.inspect", target);
  const edits = [
    ["behavior", "* 2", "* 3"],
    ["mailbox.json", "7", ""],
    ["state.json", "0", "1"],
  ] as const;
  await bench.configure("files.autoSaveDelay", 50);
  await bench.configure("files.autoSave", "afterDelay");
  for (const [name, from, to] of edits) {
    await edit(await open(fileOf(snapshot, name)), from, to);
    await ui.notified(new RegExp(`Failed to save '${name}'.*Auto Save never changes an actor`));
  }
  const { state, queued, details } = await actor(target);
  assert.deepEqual([state, queued, details.temporary_behavior], [0n, [7n], false]);

  await ui.run("workbench.action.files.save");
  await eventually(async () => assert.equal((await actor(target)).state, 1n));
});

scenario("a read-only file says why, and offers the way to edit it", async (bench) => {
  const { ui } = bench;
  const friend = await bench.spawnNamed("friend");
  const target = await bench.spawnNamed(
    "tally",
    "actors/adder",
    `{"$actor":"${friend.actor_ref}"}`,
  );
  const state = await open(fileOf(await ui.run<vscode.Uri>("runa.inspect", target), "state.json"));
  await ui.page.locator(".view-line", { hasText: /"@.{21}".*friend/ }).waitFor();
  await ui.lens("Read-only while tally can take messages").waitFor();
  await ui.screenshots("read-only");
  await ui.followLens("Pause It to Edit", async () => {
    assert.equal((await bench.actor(target)).details.status, "paused");
  });
  await becomesWritable(state, true);
});

scenario("Kill and Stop, picked from a menu, ask first", async (bench) => {
  const { ui, other } = bench;
  await bench.spawnNamed("tally");
  await ui.menu(ui.row("Actors", "tally"), "Stop Actor");
  await ui.dialog(/Stop tally\?/, "Cancel");
  await Promise.all([ui.run("runa.kill"), ui.choose("tally"), ui.dialog(/Kill tally/, "Cancel")]);
  assert.equal((await bench.actor({ actor_ref: "tally" })).details.status, "idle");
  await ui.menu(ui.row("Actors", "tally"), "Kill Actor");
  await ui.dialog(/Kill tally\?/, "Kill");
  await eventually(async () => {
    assert.equal((await other.call("describe_image", {})).actor_count, 0);
  });
  await ui.row("Actors", "tally").waitFor({ state: "detached" });
});

scenario("a held or suspended actor says what it waits for", async (bench) => {
  const { ui, other } = bench;
  const burst = "pub fn handle(ctx, msg) { for n in 0..100 { ctx.send(msg, n); } }";
  await bench.write("burst", burst);
  await bench.write("napper", "pub async fn handle(ctx, msg) { ctx.sleep(60000).await; }");
  const slow = await bench.spawnNamed("slow");
  await other.call("pause_actor", slow);
  await bench.send(await bench.spawnNamed("eager", "burst"), `{"$actor": "${slow.actor_ref}"}`);
  await bench.send(await bench.spawnNamed("drowsy", "napper"), "0");
  await other.tick(20);
  await ui.row("Actors", /eager.*waiting for room in the mailbox of slow/).waitFor();
  await ui.row("Actors", /drowsy.*waiting for .*sleep/).waitFor();
});

scenario("a snapshot saves its changed writable fields, and no others", async (bench) => {
  const { ui, other, actor } = bench;
  const target = await bench.spawn("actors/adder", "41");
  const snapshot = await open(await ui.run<vscode.Uri>("runa.inspect", target));
  await bench.send(target, '"poison"');
  await other.tick(1);
  await shows(snapshot, /"status": "failed"/);

  await edit(snapshot, '"value": "41"', '"value": 4.2');
  assert.equal(await snapshot.save(), false);
  await ui.notified(/actor\.state: the type integer takes/);
  await edit(snapshot, "4.2", `"${BIG}"`);
  await edit(snapshot, '"failed"', '"idle"');
  await bench.send(target, '"meanwhile"');
  assert.ok(await snapshot.save());
  await ui.notified(/discarded: actor\.status\./);
  await shows(snapshot, /"status": "failed"[^]*"meanwhile"/);
  const { state, queued, reserved } = await actor(target);
  assert.deepEqual([state, reserved, queued], [BigInt(BIG), ["poison"], ["meanwhile"]]);
});

scenario("edits outlast their actor and their connection, and reach no other", async (bench) => {
  const { ui, other, actor } = bench;
  const editedState = async () => {
    const target = await bench.spawn();
    await other.call("pause_actor", target);
    const snapshot = await ui.run<vscode.Uri>("runa.inspect", target);
    const document = await open(fileOf(snapshot, "state.json"));
    await edit(document, "0", "5");
    return { target, document };
  };
  const [killed, kept] = [await editedState(), await editedState()];
  const behavior = await open(await ui.run<vscode.Uri>("runa.editBehavior", killed.target));
  await other.call("kill_actor", killed.target);
  await becomesWritable(behavior, false);
  assert.equal(behavior.getText(), ADDER);
  assert.equal(await killed.document.save(), false);

  await ui.run("runa.connect", bench.address);
  assert.equal(await kept.document.save(), false);
  assert.deepEqual([killed.document.getText(), kept.document.getText()], ["5\n", "5\n"]);
  assert.equal((await actor(kept.target)).state, 0n);
});

scenario("users' text is no link or icon in a notification, prompt or picker", async (bench) => {
  const { ui, other } = bench;
  const link = "[here](command:runa.disconnect)";
  await bench.write("$(bug)/thrower", 'pub fn handle(ctx, msg) {\n    panic!("{}", msg);\n}\n');
  const target = await bench.spawn("$(bug)/thrower");
  await other.call("set_breakpoints", { ...target, lines: [2] });
  await bench.send(target, `"${link}"`);
  await other.tick(1);
  assert.equal(await ui.run("runa.stepOut", target), "failed");
  await ui.notified(/\[here\].?\(command:runa\.disconnect\)/);

  await Promise.all([ui.run("runa.inspect"), ui.choose(/\$.?\(bug\)/)]);
  const folder = vscode.Uri.joinPath(bench.source(`$(bug)/${link}/a`), "..");
  const creating = ui.run("runa.newSource", folder);
  const prompt = ui.page.locator(".quick-input-message");
  await prompt.getByText(/\$.?\(bug\)\/\[here\].?\(command/).waitFor();
  await Promise.all([creating, ui.prompt("New Source File").press("Escape")]);
  await other.call("delete_source", { path: "$(bug)/thrower" });
});

scenario("the status bar switches the scheduler, and follows others", async (bench) => {
  const { ui, other } = bench;
  const target = await bench.spawn();
  await bench.send(target, "1");
  await ui.clickStatus("Manual");
  await eventually(async () => assert.equal((await bench.actor(target)).state, 2n));
  await ui.press("Actors", "Switch Scheduler to Manual");
  await ui.press("Actors", "Run Scheduler");
  await ui.page.locator(".statusbar-item", { hasText: "Running" }).waitFor();
  await other.call("set_scheduler", { running: false });
  await ui.page.locator(".statusbar-item", { hasText: "Manual" }).waitFor();
});

scenario("a busy actor's state is followed, and its menu still works", async (bench) => {
  const { ui, other } = bench;
  await bench.write("busy", "pub fn handle(ctx, msg) { ctx.state += 1; ctx.send(ctx.me, msg); }");
  const target = await bench.spawn("busy");
  const state = await open(fileOf(await ui.run<vscode.Uri>("runa.inspect", target), "state.json"));
  await bench.send(target, "null");
  await other.call("set_scheduler", { running: true });
  await shows(state, /^\d{4}/);
  await ui.menu(ui.row("Actors", target.actor_ref), "Pause Actor");
  await bench.becomes(target, "paused");
  await shows(state, printDocument((await bench.actor(target)).state));
});

scenario("the tree keeps up with an image that never rests", async (bench) => {
  const text =
    'pub fn handle(ctx, msg) { ctx.spawn("breeder", 0); ctx.send_after(40, ctx.me, msg); }';
  await bench.write("breeder", text);
  await bench.send(await bench.spawn("breeder"), "null");
  await bench.other.call("set_scheduler", { running: true });
  await eventually(async () => {
    const siblings = await bench.ui.row("Actors", "breeder").getAttribute("aria-setsize");
    assert.ok(Number(siblings) > 30);
  });
});

scenario("10,000 actors are shown in pages, and one is found by its name", async (bench) => {
  const { ui, other } = bench;
  await bench.write(
    "crowd",
    'pub fn handle(ctx, msg) { for _ in 0..msg { ctx.spawn("actors/adder", 0); } }',
  );
  const crowd = await bench.spawn("crowd");
  for (let round = 0; round < 11; round++) await bench.send(crowd, "909");
  await other.call("set_scheduler", { running: true });
  await ui.pane("Actors").getByText("10,000 actors").waitFor();

  await ui.pane("Actors").locator('.monaco-list-row[aria-setsize="50"]').first().waitFor();
  await ui.row("Actors", "201 – 400").click();
  const [first] = (await other.call("list_actors", { offset: 200, limit: 1 })).actors;
  assert.ok(first);
  const row = ui.row("Actors", first.actor_ref);
  await ui.menu(row, "Pause Actor");
  await row.getByText("paused").waitFor();
  await other.call("kill_actor", { actor_ref: first.actor_ref });
  await row.waitFor({ state: "detached" });

  const needle = await bench.spawnNamed("needle");
  await bench.send(needle, "21");
  const picking = ui.run("runa.openLog");
  await ui.prompt("Choose an actor").fill("needle");
  await Promise.all([picking, ui.choose("needle")]);
  await shows((await activeEditor(/needle\/actor\.log$/)).document, /needle .*added\\n42/);
  await ui.run("runa.revealActor", { actor_ref: "needle" });
  await ui.pane("Actors").locator(".monaco-list-row.selected", { hasText: "needle" }).waitFor();

  await bench.send(needle, '"poison"');
  for (const [words, found] of [
    ["NEED", "needle"],
    ["crowd", "crowd"],
    ["adder failed", "needle"],
  ] as const) {
    await ui.run("runa.filterActors", words);
    await ui.pane("Actors").getByText(`Filtered by: ${words}`).waitFor();
    await ui.pane("Actors").getByText("1 of 10,000 actors").waitFor();
    await ui.row("Actors", found).waitFor();
  }
  await ui.screenshots("filtered");
  await ui.run("runa.filterActors", "nobody");
  await ui.pane("Actors").getByText("No actor matches: nobody").waitFor();
  await ui.press("Actors", "Clear Actor Filter");
  await ui.row("Actors", "1 – 200").waitFor();
});
