import assert from "node:assert/strict";
import * as vscode from "vscode";
import { serve } from "../../support/programs";
import { ADDER, scenario } from "../bench";
import { activeEditor, breakAt, edit, eventually, open, sessionEnds, stopsAt } from "../workbench";

function becomesVerified(breakpoint: vscode.Breakpoint, verified: boolean): Promise<void> {
  return eventually(async () => {
    const status = await vscode.debug.activeDebugSession?.getDebugProtocolBreakpoint(breakpoint);
    assert.equal(status && "verified" in status ? status.verified : undefined, verified);
  });
}

scenario("Debug Actor stops in the loaded source, steps on and steps back", async (bench) => {
  const { ui, actor } = bench;
  const unsaved = await open(await bench.write("unsaved", "// saved"));
  await edit(unsaved, "saved", "edited");
  const target = await bench.spawn();
  assert.equal(await ui.run("runa.debugActor", target), true);
  const loaded = (await activeEditor(/adder\.rn/)).document;
  assert.deepEqual([loaded.getText(), unsaved.isDirty], [ADDER, true]);
  await bench.becomes(target, "paused");
  assert.equal(await ui.run("runa.debugActor", target), false);
  await ui.notified(/has a debug session already/);

  await becomesVerified(breakAt(loaded.uri, 5), false);
  await becomesVerified(breakAt(loaded.uri, 7), true);
  await ui.run("runa.send", target, "21");
  await ui.run("workbench.action.debug.continue");
  await bench.becomes(target, "idle");
  await ui.run("runa.tick", 1);
  await stopsAt(ui, 7);
  assert.equal(vscode.window.activeTextEditor?.document, loaded);
  await ui.run("workbench.action.debug.stepOver");
  await stopsAt(ui, 8);
  await ui.row("Variables", /amount.*42/).waitFor();
  await ui.page.getByRole("button", { name: "Step Back" }).click();
  await stopsAt(ui, 7);
  await ui.row("Variables", /amount.*42/).waitFor({ state: "detached" });

  assert.equal(String(await ui.run("runa.inspectExecution", target, 0)), String(loaded.uri));

  await ui.run("runa.disconnect");
  await sessionEnds();
  await ui.run("workbench.panel.repl.view.focus");
  await ui.page.locator(".repl").getByText("since the editor disconnected").waitFor();
  const { state, details } = await actor(target);
  assert.deepEqual([state, details.status], [0n, "paused"]);
  assert.deepEqual((await bench.other.call("inspect_execution", target)).breakpoints, [7]);
});

scenario("attach offers the whole image, and an edited buffer binds nothing", async (bench) => {
  const { ui, other } = bench;
  const target = await bench.spawn();
  const document = await open(bench.source("actors/adder"));
  const attach = { type: "runa", request: "attach", name: "Attach to Runa Actor" };
  await Promise.all([vscode.debug.startDebugging(undefined, attach), ui.choose("Whole image")]);
  const breakpoint = breakAt(document.uri, 2);
  await becomesVerified(breakpoint, true);
  const editor = await vscode.window.showTextDocument(document);
  await editor.edit((builder) => builder.insert(new vscode.Position(10, 0), "// more"));
  await becomesVerified(breakpoint, false);
  await ui.run("workbench.action.files.revert");
  await becomesVerified(breakpoint, true);

  await bench.send(target, "1");
  await other.call("set_scheduler", { running: true });
  await stopsAt(ui, 2);
  assert.equal(vscode.window.activeTextEditor?.document, document);
  await vscode.debug.stopDebugging();
  await bench.becomes(target, "idle");

  await bench.send(target, '"poison"');
  await bench.becomes(target, "failed");
  assert.equal(
    await vscode.debug.startDebugging(undefined, { ...attach, actorRef: target.actor_ref }),
    false,
  );
  await ui.notified(/The actor has failed/);
  assert.equal(await ui.run("runa.debugImage"), true);
  await ui.page.locator(".exception-widget").waitFor();
});

scenario("attach offers each actor, and the session ends with it", async (bench) => {
  const { ui, other } = bench;
  const target = await bench.spawn();
  const attach = { type: "runa", request: "attach", name: "Attach to Runa Actor" };
  await Promise.all([vscode.debug.startDebugging(undefined, attach), ui.choose(target.actor_ref)]);
  await bench.becomes(target, "paused");
  await other.call("kill_actor", target);
  await sessionEnds();
  await ui.run("workbench.panel.repl.view.focus");
  await ui.page
    .locator(".repl")
    .getByText(/removed|killed/)
    .first()
    .waitFor();
});

scenario("the manual's steps for a served image reach a first breakpoint", async ({ ui }) => {
  const server = await serve("runa");
  await ui.run("runa.connect", server.address);
  await ui.row("Image Sources", /^bank$/).waitFor();
  const folder = ui.row("Image Sources", /^actors$/);
  if ((await folder.getAttribute("aria-expanded")) === "false") await folder.click();
  const counter = ui.row("Image Sources", "counter.rn");
  await ui.menu(counter, "Spawn");
  await counter.click({ position: { x: 60, y: 10 } });
  const document = await open((await activeEditor(/counter\.rn$/)).document.uri);
  const line = document.positionAt(document.getText().indexOf("ctx.state += 1")).line + 1;
  const breakpoint = breakAt(document.uri, line);
  await ui.page.keyboard.press("F5");
  await becomesVerified(breakpoint, true);
  await ui.consoleSays(/The scheduler is manual/);
  await ui.run("runa.actors.focus");
  await ui.menu(ui.row("Actors", "actors/counter"), "Send Message...");
  await ui.answer("Send Message", '{"op": "inc"}');
  await ui.clickStatus("Manual");
  await stopsAt(ui, line);

  await server.stop();
  await sessionEnds();
});

scenario("F5 debugs the open file with no launch.json", async ({ ui, root }) => {
  const uri = vscode.Uri.file(`${root}/scrïpt one.rn`);
  await vscode.workspace.fs.writeFile(
    uri,
    Buffer.from("let a = 1;\r\nlet b = a + 1;\r\ndbg!(b);\r\n"),
  );
  await open(uri);
  breakAt(uri, 3);
  await ui.page.keyboard.press("F5");
  await stopsAt(ui, 3);
  await ui.row("Variables", /b.*2/).waitFor();
  await ui.run("workbench.action.debug.continue");
  await sessionEnds();

  const rounded = {
    type: "runa",
    request: "launch",
    name: "Big",
    program: uri.fsPath,
    state: [2 ** 60],
  };
  assert.equal(await vscode.debug.startDebugging(undefined, rounded), false);
  await ui.notified(/cannot hold an integer/);
});

scenario("the welcome view reaches a first breakpoint in one click", async ({ ui }) => {
  await ui.run("runa.disconnect");
  await ui.press("Actors", "Debug an Example Actor");
  await stopsAt(ui, 5);
  await ui.run("workbench.action.debug.stepOver");
  await ui.row("Variables", /amount.*10/).waitFor();
  const expression = ':send piggy_bank {"deposit": 7}';
  await vscode.debug.activeDebugSession?.customRequest("evaluate", { expression, context: "repl" });
});
